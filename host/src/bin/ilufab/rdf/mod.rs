//! `ilufab rdf`.

mod apply;
mod dump;
mod encode;
mod schedule;

use ilufab::Result;
pub use schedule::describe_schedule;

use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  ilufab rdf encode A.mtx --layout opm -o A.rdf
  ilufab rdf dump A.rdf
  ilufab rdf apply A.rdf b.mtx --verify -o z.mtx";

/// Write, show and run RDF files: factorised matrices as the hardware takes them
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Encode(encode::Args),
    Dump(dump::Args),
    Apply(apply::Args),
}

pub fn run(args: &Args) -> Result<Outcome> {
    match &args.command {
        Command::Encode(args) => encode::run(args),
        Command::Dump(args) => dump::run(args),
        Command::Apply(args) => apply::run(args),
    }
}
