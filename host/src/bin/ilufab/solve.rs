//! `ilufab solve`.

#[cfg(feature = "mpi")]
pub mod ranks;

use std::ops::ControlFlow;
use std::path::PathBuf;

use ilufab::generate::Reservoir;
use ilufab::matrix::{BlockCsr, norm, relative_difference};
use ilufab::rdf::RdfFile;
use ilufab::{Analysis, Error, ErrorKind, Options, Report, Result, Solver, mtx};
use serde_json::json;

use crate::args::{Blocking, Device, Goal, Preconditioner, right_hand_side};
use crate::link::{Link, Recording};
use crate::out_files::{check_distinct, mtx_file, out_file};
use crate::outcome::{Outcome, duration};
use crate::progress::Progress;
use crate::rdf::describe_schedule;
use crate::{report, verify};

const EXAMPLES: &str = "\
Examples:
  ilufab solve                                   the built-in model, verified
  ilufab solve A.mtx.gz b.mtx.gz --tol 1e-2      a Jacobian dumped by OPM Flow
  ilufab solve A.mtx --block-size 3 --backend cpu --precond dilu -o x.mtx
  ilufab solve A.mtx b.mtx --method gmres --precond-matrix earlier.mtx
  ilufab solve A.mtx b.mtx --report solve.html   a page with pictures
  mpirun -n 4 ilufab solve A.mtx --backend cpu   in a build with the feature mpi";

/// Solve A x = b with preconditioned BiCGStab or GMRES
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The matrix [default: a built-in reservoir model]
    a: Option<PathBuf>,
    /// The right-hand side [default: A times ones]
    b: Option<PathBuf>,
    #[command(flatten)]
    device: Device,
    #[command(flatten)]
    recording: Recording,
    #[command(flatten)]
    preconditioner: Preconditioner,
    #[command(flatten)]
    goal: Goal,
    #[command(flatten)]
    blocking: Blocking,
    /// The matrix that the preconditioner is built from, such as a sparser or an earlier one [default: A]
    #[arg(long, value_name = "FILE", conflicts_with = "plan")]
    precond_matrix: Option<PathBuf>,
    /// The initial guess [default: zero]
    #[arg(long, value_name = "FILE")]
    x0: Option<PathBuf>,
    /// Reuse the order and schedule of this native RDF file, which has the same pattern
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Compare with the reference back end; always on for the built-in model
    #[arg(long)]
    verify: bool,
    /// Write x here, if the solve succeeds
    #[arg(short, long, value_name = "FILE", value_parser = mtx_file())]
    out: Option<PathBuf>,
    /// Write a page with pictures here, also if the solve does not converge
    #[arg(long, value_name = "FILE", value_parser = out_file())]
    report: Option<PathBuf>,
}

struct System {
    matrix: BlockCsr,
    b: Vec<f64>,
    x0: Vec<f64>,
    comments: Vec<String>,
}

impl Args {
    /// Reads `--plan`, and puts its configuration and ordering into `options`.
    fn read_plan(&self, options: &mut Options) -> Result<Option<RdfFile>> {
        let Some(path) = &self.plan else {
            return Ok(None);
        };
        let file = RdfFile::read(path)?;
        let own = file.options()?;
        options.config = self.device.config.unwrap_or(own.config);
        options.ordering = self.preconditioner.ordering.unwrap_or(own.ordering);
        Ok(Some(file))
    }

    /// Reads `--precond-matrix`, in the blocks of the system's own.
    fn read_precond_matrix(&self, matrix: &BlockCsr) -> Result<Option<BlockCsr>> {
        let blocking = Blocking {
            block_size: Some(matrix.block_size()),
        };
        self.precond_matrix
            .as_ref()
            .map(|path| blocking.read(path))
            .transpose()
    }

    fn name(&self) -> String {
        let name = self.a.as_ref().map(|path| path.display().to_string());
        name.unwrap_or("built-in reservoir model".into())
    }

    /// The options, once they and the files' names are found sound. `x` may replace `--x0`.
    fn options(&self) -> Result<Options> {
        let outputs = [&self.out, &self.report, &self.recording.vcd].map(Option::as_ref);
        check_distinct(
            [&self.a, &self.b, &self.plan, &self.precond_matrix]
                .into_iter()
                .flatten(),
            &outputs,
        )?;
        let options = self
            .goal
            .options(self.preconditioner.options(self.device.options()));
        options.check().map(|()| options)
    }

    /// The system. Of a file's matrix, only that share of the rows is kept.
    fn system(&self, part: usize, parts: usize) -> Result<System> {
        let mut comments = Vec::new();
        let (matrix, b) = match &self.a {
            Some(path) => {
                let mut contents = mtx::read_share(path, self.blocking.block_size, part, parts)?;
                comments.append(&mut contents.comments);
                let matrix = self.blocking.cut(contents, path)?;
                let b = right_hand_side(&matrix, self.b.as_deref())?;
                (matrix, b)
            }
            None => {
                let mut model = Reservoir::default();
                model.block_size = self.blocking.block_size.unwrap_or(model.block_size);
                model.system()?
            }
        };
        let x0 = match &self.x0 {
            Some(path) => mtx::read_vector(path, b.len())?,
            None => vec![0.0; b.len()],
        };
        Ok(System {
            matrix,
            b,
            x0,
            comments,
        })
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    if std::env::var_os("OMPI_COMM_WORLD_SIZE").is_some_and(|ranks| ranks != "1") {
        let message = "this build cannot share a solve among ranks; build with --features mpi";
        return Err(Error::Unsupported(message.into()));
    }
    args.recording
        .around(&args.device, |link| solve(args, link))
}

fn solve(args: &Args, link: &Link) -> Result<Outcome> {
    let mut options = args.options()?;
    let progress = Progress::start("reading");
    let plan = args.read_plan(&mut options)?;
    let system = args.system(0, 1)?;
    let matrix = &system.matrix;
    let precond = args.read_precond_matrix(matrix)?;
    progress.stage("analysing");
    let (mut analysis, schedule) = match plan {
        Some(file) => link
            .planned(&file, matrix, &options)
            .map(|(it, origin)| (it, Some(origin)))?,
        None => (
            link.analysis(
                matrix.pattern(),
                precond.as_ref(),
                matrix.block_size(),
                &options,
            )?,
            None,
        ),
    };
    let reference = (args.verify || args.a.is_none())
        .then(|| analysis.on_reference())
        .transpose()?;
    progress.stage("factorising");
    let mut solver = factorise(&mut analysis, matrix, precond.as_ref())?;
    progress.stage("solving");
    let mut x = system.x0.clone();
    let report = solver.solve_with(&system.b, &mut x, |step| {
        progress.iterating(step, options.tol);
        ControlFlow::Continue(())
    })?;

    let mut outcome = Outcome::default();
    outcome.matrix(args.name(), matrix);
    if let Some(path) = &args.precond_matrix {
        outcome.line("factors of", path.display());
        outcome.field("precond_matrix", path.display().to_string());
    }
    if let Some(schedule) = schedule {
        describe_schedule(&mut outcome, schedule);
    }
    describe(&mut outcome, &options, &report);
    if let Some(mut reference) = reference {
        progress.stage("verifying");
        let mut reference = factorise(&mut reference, matrix, precond.as_ref())?;
        compare(
            &mut outcome,
            &options,
            &system,
            &x,
            [&mut solver, &mut reference],
        )?;
    }
    if let Some(path) = &args.report {
        let subject = report::Subject {
            name: &args.name(),
            comments: &system.comments,
            pattern: matrix.pattern(),
            options: &options,
            report: &report,
        };
        report::write(path, &subject, &mut outcome)?;
    }
    outcome.write_vectors(args.out.as_deref(), x.len(), &x)?;
    Ok(outcome)
}

fn factorise<'a>(
    analysis: &'a mut Analysis,
    matrix: &'a BlockCsr,
    precond: Option<&BlockCsr>,
) -> Result<Solver<'a>> {
    match precond {
        Some(precond) => analysis.factorise_with(matrix.values(), precond.values()),
        None => analysis.factorise(matrix.values()),
    }
}

/// Whether `mpirun` or another launcher started this process.
#[cfg(feature = "mpi")]
pub fn is_a_rank() -> bool {
    let marks = ["OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK"];
    marks.iter().any(|name| std::env::var_os(name).is_some())
}

/// An error, with the keys that every `solve` prints.
pub fn failed(error: Error) -> Outcome {
    let mut outcome = Outcome::from(error);
    outcome.fields(json!({
        "converged": false,
        "iterations": null,
        "true_reduction": null,
        "seconds": { "analyse": null, "factor": null, "pack": null, "solve": null },
    }));
    outcome
}

fn describe(outcome: &mut Outcome, options: &Options, report: &Report) {
    let Report {
        status,
        iterations,
        restarts,
        true_reduction,
        seconds,
        ..
    } = report;
    outcome.device(options, &report.device);
    outcome.method(options);
    outcome.preconditioner(options);
    outcome.fields(report);
    outcome.field("tol", options.tol);
    let result = match restarts {
        0 => format!("{status} after {iterations} iterations"),
        _ => format!("{status} after {iterations} iterations (restarts: {restarts})"),
    };
    let residual = format!(
        "{true_reduction:.2e} of the initial one (tolerance {:e})",
        options.tol
    );
    outcome.line("result", &result);
    outcome.line("residual", format!("{residual}, recomputed from x"));
    outcome.cycles(report.cycles.clone(), "apply");
    let [analyse, factor, pack, solve] =
        [seconds.analyse, seconds.factor, seconds.pack, seconds.solve].map(duration);
    outcome.line(
        "host time",
        format!("analyse {analyse}, factor {factor}, pack {pack}, solve {solve}"),
    );
    if !report.converged {
        outcome.fail(
            ErrorKind::Numerical,
            status,
            format!("no convergence: {result}; the true residual is {residual}"),
        );
    }
}

/// The two kernels must agree closely. Whole solves drift apart by rounding, so that is only shown.
fn compare(
    outcome: &mut Outcome,
    options: &Options,
    System { b, x0, .. }: &System,
    x: &[f64],
    [solver, reference]: [&mut Solver; 2],
) -> Result<()> {
    // `b` has the scale of `A` already, so their product could overflow.
    let length = norm(b).max(f64::MIN_POSITIVE);
    let direction: Vec<_> = b.iter().map(|value| value / length).collect();
    let kernels = |solver: &mut Solver| -> Result<_> {
        let (mut applied, mut product) = (b.clone(), b.clone());
        solver.apply(b, &mut applied)?;
        solver.product(&direction, &mut product)?;
        Ok((applied, product))
    };
    let (found, expected) = (kernels(solver)?, kernels(reference)?);
    let results = [
        ("apply", &found.0[..], &expected.0[..]),
        ("product", &found.1, &expected.1),
    ];
    verify::compare(outcome, options.factors, &results);

    let mut reference_x = x0.clone();
    let Report {
        status, iterations, ..
    } = reference.solve(b, &mut reference_x)?;
    let difference = relative_difference(x, &reference_x);
    outcome.line(
        "reference",
        format!("{status} after {iterations} iterations; x differs by {difference:.1e}"),
    );
    outcome.field(
        "reference",
        json!({ "status": status, "iterations": iterations, "x_difference": difference }),
    );
    Ok(())
}
