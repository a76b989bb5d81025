//! `ilufab trsv`.

use std::path::PathBuf;

use ilufab::matrix::{BlockCsr, norm};
use ilufab::{Options, Result, Triangle, TriangularForm, mtx};

use crate::args::{Blocking, Device};
use crate::link::{Link, Recording};
use crate::out_files::vector_file;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::verify;

const EXAMPLES: &str = "\
Examples:
  ilufab trsv A.mtx b.mtx --lower -o x.mtx
  ilufab trsv A.mtx b.mtx --upper --unit-diag --transpose --alpha -2 --backend reference";

/// Solve T x = alpha b, where T is a triangle of A
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("triangle").required(true))]
pub struct Args {
    /// The matrix; blocks outside the triangle are ignored
    a: PathBuf,
    /// The right-hand sides, one in each column
    b: PathBuf,
    /// Take the blocks on and below the diagonal
    #[arg(long, group = "triangle")]
    lower: bool,
    /// Take the blocks on and above the diagonal
    #[arg(long, group = "triangle")]
    upper: bool,
    /// Take the diagonal blocks as the identity
    #[arg(long)]
    unit_diag: bool,
    /// Solve with the transpose of that triangle
    #[arg(long)]
    transpose: bool,
    /// The factor on b
    #[arg(long, default_value_t = 1.0, allow_hyphen_values = true)]
    alpha: f64,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    blocking: Blocking,
    /// Compare with the reference back end
    #[arg(long)]
    verify: bool,
    /// Write x here
    #[arg(short, long, value_name = "FILE", value_parser = vector_file())]
    out: Option<PathBuf>,
}

pub fn run(args: &Args) -> Result<Outcome> {
    args.recording.around(&args.device, |link| {
        let progress = Progress::start("reading");
        (args.blocking).with_matrix(&args.a, |matrix| trsv(args, matrix, link, &progress))
    })
}

fn trsv(args: &Args, matrix: &BlockCsr, link: &Link, progress: &Progress) -> Result<Outcome> {
    let b = mtx::read_vectors(&args.b, matrix.scalar_rows())?;
    let form = TriangularForm {
        triangle: if args.lower {
            Triangle::Lower
        } else {
            Triangle::Upper
        },
        unit_diagonal: args.unit_diag,
        transpose: args.transpose,
    };
    let solve = |options: Options| -> Result<_> {
        let mut analysis = link.triangular(matrix, form, &options)?;
        let mut solver = analysis.update(matrix.values())?;
        let mut x = vec![0.0; b.len()];
        solver.solve(args.alpha, &b, &mut x)?;
        Ok((x, solver.device(), solver.cycles()))
    };
    progress.stage("solving");
    let options = args.device.options();
    let (x, device, cycles) = solve(options)?;

    let mut outcome = Outcome::default();
    let count = x.len() / matrix.scalar_rows();
    outcome.matrix(args.a.display(), matrix);
    outcome.device(&options, &device);
    outcome.line(
        "result",
        format!("|x| = {:e} (right-hand sides: {count})", norm(&x)),
    );
    outcome.field("norm", norm(&x));
    outcome.field("right_hand_sides", count);
    outcome.cycles(cycles, "solve", args.device.clock_mhz());
    if args.verify {
        let (expected, ..) = solve(verify::on_reference(options))?;
        verify::compare(&mut outcome, options.factors, &[("x", &x, &expected)]);
    }
    outcome.write_vectors(args.out.as_deref(), matrix.scalar_rows(), &x)?;
    Ok(outcome)
}
