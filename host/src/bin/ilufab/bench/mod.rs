//! `ilufab bench`.

mod caller;
mod measure;
mod table;

use std::path::PathBuf;
use std::time::Duration;

use ilufab::generate::Reservoir;
use ilufab::{ErrorKind, Options, Result, mtx};

use crate::args::{Device, Goal, Preconditioner, seconds, sides};
use crate::link::Link;
use crate::numbering::Numbering;
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::step::Assumptions;
use crate::system::{Files, System, largest_block};

const EXAMPLES: &str = "\
Examples:
  ilufab bench A.mtx.gz b.mtx.gz --backend cpu --threads 1
  ilufab bench --grid 60x220x85 --backend gpu --json";

/// Time each step of a solve on one back end
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The matrix [default: a generated reservoir model]
    a: Option<PathBuf>,
    /// The right-hand side; of several, the first [default: that in the matrix's file, else A times ones]
    b: Option<PathBuf>,
    /// The cells of the generated model, as in 60x220x85 [default: those of the built-in one]
    #[arg(
        long,
        value_name = "NXxNYxNZ",
        value_delimiter = 'x',
        conflicts_with = "a"
    )]
    grid: Vec<usize>,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    preconditioner: Preconditioner,
    #[command(flatten)]
    goal: Goal,
    #[command(flatten)]
    numbering: Numbering,
    #[command(flatten)]
    assumptions: Assumptions,
    /// Repeat each step for this long, and keep its best time; 0 runs it once
    #[arg(long, value_name = "S", default_value = "1", value_parser = seconds, allow_hyphen_values = true)]
    seconds: Duration,
}

impl Args {
    fn system(&self, options: &Options) -> Result<System> {
        if let Some(a) = &self.a {
            let (b, mut contents) = (self.b.as_deref(), mtx::read(a)?);
            // Every timed solve starts from zero.
            contents.x0 = None;
            let files = Files { a, b, x0: None };
            return System::read(contents, &files, &self.numbering, largest_block(options));
        }
        let mut model = Reservoir::new(sides(&self.grid, Reservoir::default().grid)?);
        model.block_size = (self.numbering.blocking.block_size).unwrap_or(model.block_size);
        let [x, y, z] = model.grid;
        System::generated(format!("{x}x{y}x{z} reservoir model"), model.system()?)
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let options = args
        .goal
        .options(args.preconditioner.options(args.device.options()));
    options.check()?;
    let progress = Progress::start("reading");
    let work = |system: &System| Ok((bench(args, system, options, &progress)?, ()));
    Ok(args.system(&options)?.run(Outcome::from, work)?.0)
}

fn bench(args: &Args, system: &System, options: Options, progress: &Progress) -> Result<Outcome> {
    let matrix = &system.matrix;
    let bench = measure::Bench {
        matrix,
        b: &system.b[..matrix.scalar_rows()],
        options,
        link: &Link::new(&args.device),
        board: args.assumptions.board(args.device.clock_mhz()),
        time_budget: args.seconds,
        progress,
    };
    let figures = bench.run()?;

    let mut outcome = Outcome::default();
    let report = &figures.report;
    system.describe(&mut outcome);
    outcome.device(&options, &report.device);
    outcome.method(&options);
    outcome.preconditioner(&options);
    outcome.fields(report);
    outcome.field("tol", options.tol);
    let result = format!(
        "{} after {} iterations, with a true residual of {:.2e}",
        report.status, report.iterations, report.true_reduction
    );
    outcome.line("result", &result);
    outcome.cycles(report.cycles.clone(), "apply", args.device.clock_mhz());
    bench.board.describe(&mut outcome, figures.step.as_ref());
    table::write(&mut outcome, &figures, matrix, &options);
    if !report.converged {
        let message = format!("no convergence: {result}");
        outcome.fail(ErrorKind::Numerical, report.status, message);
    }
    Ok(outcome)
}
