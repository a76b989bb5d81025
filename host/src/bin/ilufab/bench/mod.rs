//! `ilufab bench`.

mod measure;
mod table;

use std::path::PathBuf;
use std::time::Duration;

use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab::{ErrorKind, Result};

use crate::args::{Blocking, Device, Goal, Preconditioner, seconds, sides};
use crate::link::Link;
use crate::outcome::Outcome;
use crate::progress::Progress;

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
    /// The right-hand side [default: A times ones]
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
    blocking: Blocking,
    /// Repeat each step for this long, and keep its best time; 0 runs it once
    #[arg(long, value_name = "S", default_value = "1", value_parser = seconds, allow_hyphen_values = true)]
    seconds: Duration,
}

impl Args {
    /// The system's name, `A` and `b`.
    fn system(&self) -> Result<(String, BlockCsr, Vec<f64>)> {
        if let Some(path) = &self.a {
            let (matrix, b) = self.blocking.read_system(path, self.b.as_deref())?;
            return Ok((path.display().to_string(), matrix, b));
        }
        let mut model = Reservoir::new(sides(&self.grid, Reservoir::default().grid)?);
        model.block_size = self.blocking.block_size.unwrap_or(model.block_size);
        let (matrix, b) = model.system()?;
        let [x, y, z] = model.grid;
        Ok((format!("{x}x{y}x{z} reservoir model"), matrix, b))
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let options = args
        .goal
        .options(args.preconditioner.options(args.device.options()));
    options.check()?;
    let progress = Progress::start("reading");
    let (name, matrix, b) = args.system()?;
    let bench = measure::Bench {
        matrix: &matrix,
        b: &b,
        options,
        link: &Link::new(&args.device),
        time_budget: args.seconds,
        progress: &progress,
    };
    let figures = bench.run()?;

    let mut outcome = Outcome::default();
    let report = &figures.report;
    outcome.matrix(name, &matrix);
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
    outcome.cycles(report.cycles.clone(), "apply");
    table::write(&mut outcome, &figures, &matrix, &options);
    if !report.converged {
        let message = format!("no convergence: {result}");
        outcome.fail(ErrorKind::Numerical, report.status, message);
    }
    Ok(outcome)
}
