//! `ilufab apply`.

use std::path::PathBuf;

use ilufab::matrix::norm;
use ilufab::{Error, Options, Result, Solver, mtx};

use crate::args::{Device, Preconditioner};
use crate::link::{Link, Recording};
use crate::numbering::Numbering;
use crate::out_files::vector_file;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::system::{Files, System};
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
    /// The vectors, one in each column [default: those in the matrix's file]
    b: Option<PathBuf>,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    preconditioner: Preconditioner,
    #[command(flatten)]
    numbering: Numbering,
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
    let options = args.preconditioner.options(args.device.options());
    options.check()?;
    let progress = Progress::start("reading");
    let files = Files {
        a: &args.a,
        b: args.b.as_deref(),
        x0: None,
    };
    let mut contents = mtx::read(&args.a)?;
    if args.b.is_none() && contents.rhs.is_none() {
        let name = args.a.display();
        let message = format!("{name} holds no right-hand side; name the vector's file after it");
        return Err(Error::Unsupported(message));
    }
    contents.x0 = None;
    // `z` depends on the block size, so none is guessed.
    let mut system = System::read(contents, &files, &args.numbering, 1)?;
    progress.stage("applying");
    let (mut outcome, z) = system.run(Outcome::from, |it| attempt(args, it, link, &options))?;
    let (layout, z) = (system.layout, z.unwrap_or_default());
    outcome.write_vectors(args.out.as_deref(), layout.rows(), &layout.outward(z)?)?;
    Ok(outcome)
}

fn attempt(
    args: &Args,
    system: &System,
    link: &Link,
    options: &Options,
) -> Result<(Outcome, Vec<f64>)> {
    let matrix = &system.matrix;
    let mut analysis = link.analysis(matrix.pattern(), None, matrix.block_size(), options)?;
    let mut solver = analysis.factorise(matrix.values())?;
    let (z, applying) = apply_to_all(&mut solver, system)?;
    let mut seconds = solver.seconds();
    seconds.solve = applying;

    let mut outcome = Outcome::default();
    system.describe(&mut outcome);
    outcome.device(options, &solver.device());
    outcome.preconditioner(options);
    outcome.line(
        "result",
        match system.count() {
            1 => format!("|z| = {:e}", norm(&z)),
            count => format!("|z| = {:e} (right-hand sides: {count})", norm(&z)),
        },
    );
    outcome.field("norm", norm(&z));
    outcome.field("seconds", seconds);
    outcome.cycles(solver.cycles(), "apply", args.device.clock_mhz());
    if args.verify {
        let mut reference = analysis.on_reference()?;
        let (expected, _) = apply_to_all(&mut reference.factorise(matrix.values())?, system)?;
        verify::compare(&mut outcome, options.factors, &[("apply", &z, &expected)]);
    }
    Ok((outcome, z))
}

/// The results one after another, and the seconds that they took.
fn apply_to_all(solver: &mut Solver, system: &System) -> Result<(Vec<f64>, f64)> {
    let (mut z, mut seconds) = (vec![0.0; system.b.len()], 0.0);
    for ((b, _), z) in (system.columns()).zip(z.chunks_mut(system.matrix.scalar_rows())) {
        solver.apply(b, z)?;
        seconds += solver.seconds().solve;
    }
    Ok((z, seconds))
}
