//! `ilufab apply`.

use std::path::PathBuf;

use ilufab::matrix::norm;
use ilufab::{Result, mtx};

use crate::args::{Blocking, Device, Preconditioner};
use crate::link::{Link, Recording};
use crate::out_files::{check_distinct, mtx_file};
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::verify;

const EXAMPLES: &str = "\
Examples:
  ilufab apply A.mtx b.mtx --verify              count the cycles, and check the result
  ilufab apply A.mtx b.mtx --precond dilu --backend cpu -o z.mtx";

/// Apply the preconditioner once: z = M^-1 b
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The matrix
    a: PathBuf,
    /// The vector
    b: PathBuf,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    preconditioner: Preconditioner,
    #[command(flatten)]
    blocking: Blocking,
    /// Compare with the reference back end
    #[arg(long)]
    verify: bool,
    /// Write z here
    #[arg(short, long, value_name = "FILE", value_parser = mtx_file())]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    check_distinct(
        [&args.a, &args.b],
        &[args.out.as_ref(), args.recording.vcd.as_ref()],
    )?;
    args.recording
        .around(&args.device, |link| apply(args, link))
}

fn apply(args: &Args, link: &Link) -> Result<Outcome> {
    let options = args.preconditioner.options(args.device.options());
    options.check()?;
    let progress = Progress::start("reading");
    let matrix = args.blocking.read(&args.a)?;
    let b = mtx::read_vector(&args.b, matrix.scalar_rows())?;
    progress.stage("analysing");
    let mut analysis = link.analysis(matrix.pattern(), None, matrix.block_size(), &options)?;
    progress.stage("applying");
    let mut solver = analysis.factorise(matrix.values())?;
    let mut z = vec![0.0; b.len()];
    solver.apply(&b, &mut z)?;

    let mut outcome = Outcome::default();
    outcome.matrix(args.a.display(), &matrix);
    outcome.device(&options, &solver.device());
    outcome.preconditioner(&options);
    outcome.line("result", format!("|z| = {:e}", norm(&z)));
    outcome.field("norm", norm(&z));
    outcome.field("seconds", solver.seconds());
    outcome.cycles(solver.cycles(), "apply");
    if args.verify {
        let mut expected = vec![0.0; b.len()];
        let mut reference = analysis.on_reference()?;
        reference
            .factorise(matrix.values())?
            .apply(&b, &mut expected)?;
        verify::compare(&mut outcome, options.factors, &[("apply", &z, &expected)]);
    }
    outcome.write_vectors(args.out.as_deref(), z.len(), &z)?;
    Ok(outcome)
}
