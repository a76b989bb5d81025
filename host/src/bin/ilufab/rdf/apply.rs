//! `ilufab rdf apply`.

use std::path::PathBuf;

use ilufab::backend::Target;
use ilufab::matrix::norm;
use ilufab::rdf::RdfFile;
use ilufab::{BackendKind, Options, Precision, Result, mtx};

use super::schedule::describe_schedule;
use crate::args::{Device, choice};
use crate::link::{Link, Recording};
use crate::out_files::vector_file;
use crate::outcome::{Outcome, grouped};
use crate::progress::Progress;
use crate::verify;

const EXAMPLES: &str = "\
Examples:
  ilufab rdf apply A.rdf b.mtx --verify -o z.mtx";

/// Apply a file's preconditioner once, with no matrix at hand: z = M^-1 b
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The RDF file, in either layout
    file: PathBuf,
    /// The vector, in the matrix's own order
    b: PathBuf,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    recording: Recording,
    /// How the board stores the factors
    #[arg(long, default_value_t = Options::default().factors, value_parser = choice::<Precision>(Precision::NAMES))]
    factors: Precision,
    /// Compare with the reference back end
    #[arg(long)]
    verify: bool,
    /// Write z here
    #[arg(short, long, value_name = "FILE", value_parser = vector_file())]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.recording
        .around(&args.device, |link| apply(args, link))
}

fn apply(args: &Args, link: &Link) -> Result<Outcome> {
    let progress = Progress::start("reading");
    let file = RdfFile::read(&args.file)?;
    let b = mtx::read_vector(&args.b, file.scalar_rows())?;
    let mut options = args.device.options();
    options.config = args.device.config.unwrap_or(file.options()?.config);
    options.factors = args.factors;
    progress.stage("applying");
    let applied = match link.target(&options)? {
        Target::Hardware(way) => file.apply_with_transport(&b, &options, way)?,
        Target::Reference | Target::Cpu | Target::Gpu => file.apply(&b, &options)?,
    };
    let z = &applied.z;

    let mut outcome = Outcome::default();
    let name = args.file.display();
    outcome.line("file", format!("{name}: {} rows", grouped(z.len())));
    outcome.field("rows", z.len());
    outcome.device(&options, &applied.device);
    describe_schedule(&mut outcome, applied.schedule);
    outcome.line("result", format!("|z| = {:e}", norm(z)));
    outcome.field("norm", norm(z));
    outcome.cycles(applied.cycles, "apply", args.device.clock_mhz());
    if args.verify {
        let expected = file.apply(&b, &Options::new(BackendKind::Reference))?.z;
        verify::compare(&mut outcome, options.factors, &[("apply", z, &expected)]);
    }
    outcome.write_vectors(args.out.as_deref(), z.len(), z)?;
    Ok(outcome)
}
