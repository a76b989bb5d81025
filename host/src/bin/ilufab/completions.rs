//! `ilufab completions`.

use clap_complete::Shell;
use ilufab::Result;

use crate::outcome::Outcome;

const EXAMPLES: &str = "\
Examples:
  source <(ilufab completions bash)
  ilufab completions fish > ~/.config/fish/completions/ilufab.fish";

/// Print a shell's completion script
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The shell
    shell: Shell,
}

pub fn run(args: &Args, mut command: clap::Command) -> Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "ilufab", &mut script);
    let script = String::from_utf8_lossy(&script);
    let mut outcome = Outcome::default();
    outcome.text(&script);
    outcome.field("script", script);
    Ok(outcome)
}
