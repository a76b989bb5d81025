//! `ilufab solve`.

mod comparison;
#[cfg(feature = "mpi")]
pub mod ranks;
mod summary;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::sync::Arc;

use ilufab::generate::Reservoir;
use ilufab::hardware::Timeline;
use ilufab::matrix::{BlockCsr, Coo, Pattern};
use ilufab::rdf::RdfFile;
use ilufab::{Analysis, Error, Options, Report, Result, Solver, mtx};
use serde_json::json;

use crate::args::{Device, Goal, Preconditioner, blame};
use crate::link::{Link, Recording};
use crate::numbering::Numbering;
use crate::out_files::{out_file, vector_file};
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::rdf::describe_schedule;
use crate::report;
use crate::step::Assumptions;
use crate::system::{Files, System, largest_block};

const EXAMPLES: &str = "\
Examples:
  ilufab solve                                   the built-in model, verified
  ilufab solve A.mtx.gz b.mtx.gz --tol 1e-2      a Jacobian dumped by OPM Flow
  ilufab solve A.mtx --block-size 3 --backend cpu --precond dilu -o x.mtx
  ilufab solve A.mtx b.mtx --method gmres --precond-matrix earlier.mtx
  ilufab solve A.mtx b.mtx --unknowns by-equation --extra-rows 8 -o x.npy
  ilufab solve A.mtx b.mtx --report solve.html   a page with pictures
  mpirun -n 4 ilufab solve A.mtx --backend cpu   in a build with the feature mpi";

/// Solve A x = b with preconditioned BiCGStab or GMRES
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The matrix [default: a built-in reservoir model]
    a: Option<PathBuf>,
    /// The right-hand sides, one in each column [default: those in the matrix's file, else A times ones]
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
    numbering: Numbering,
    #[command(flatten)]
    assumptions: Assumptions,
    /// The matrix that the preconditioner is built from, such as a sparser or an earlier one [default: A]
    #[arg(long, value_name = "FILE", conflicts_with = "plan")]
    precond_matrix: Option<PathBuf>,
    /// The initial guess, or one for each right-hand side [default: that in the matrix's file, else zero]
    #[arg(long, value_name = "FILE")]
    x0: Option<PathBuf>,
    /// Reuse the order and schedule of this native RDF file, which has the same pattern
    #[arg(long, value_name = "FILE")]
    plan: Option<PathBuf>,
    /// Compare with the reference back end; always on for the built-in model
    #[arg(long)]
    verify: bool,
    /// Write x here, if the solve succeeds: as MatrixMarket, or as .npy by that name
    #[arg(short, long, value_name = "FILE", value_parser = vector_file())]
    out: Option<PathBuf>,
    /// Write a page with pictures here, also if the solve does not converge
    #[arg(long, value_name = "FILE", value_parser = out_file(&["html"]))]
    report: Option<PathBuf>,
}

/// What the attempts at one system share.
struct Job<'a> {
    args: &'a Args,
    options: Options,
    link: &'a Link<'a>,
    progress: Progress,
    plan: Option<RdfFile>,
    /// The entries of `--precond-matrix`, which are cut into the blocks of each attempt.
    precond: Option<Coo>,
}

/// What an attempt leaves to be written.
struct Solved {
    x: Vec<f64>,
    report: Report,
    step: Option<Timeline>,
    pattern: Arc<Pattern>,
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

    /// The options, once they are found sound.
    fn options(&self) -> Result<Options> {
        let options = self
            .goal
            .options(self.preconditioner.options(self.device.options()));
        options.check().map(|()| options)
    }

    /// The system. Of a file's matrix, only that share of the rows is kept.
    fn system(&self, part: usize, parts: usize, largest_guess: usize) -> Result<System> {
        let (block_size, x0) = (self.numbering.blocking.block_size, self.x0.as_deref());
        if let Some(a) = &self.a {
            let (b, contents) = (
                self.b.as_deref(),
                mtx::read_share(a, block_size, part, parts)?,
            );
            return System::read(
                contents,
                &Files { a, b, x0 },
                &self.numbering,
                largest_guess,
            );
        }
        let mut model = Reservoir::default();
        model.block_size = block_size.unwrap_or(model.block_size);
        let mut system = System::generated("built-in reservoir model".into(), model.system()?)?;
        x0.map_or(Ok(()), |path| system.read_x0(path))?;
        Ok(system)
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
    // A plan was made for blocks of one size, which a guess must not change.
    let largest_guess = plan.as_ref().map_or(largest_block(&options), |_| 1);
    let mut system = args.system(0, 1, largest_guess)?;
    let precond = args.precond_matrix.as_ref().map(mtx::read).transpose()?;
    let job = Job {
        args,
        options,
        link,
        progress,
        plan,
        precond: precond.map(|contents| contents.coo),
    };
    let (mut outcome, solved) = system.run(failed, |system| job.attempt(system))?;
    let Some(solved) = solved else {
        return Ok(outcome);
    };
    if let Some(path) = &args.report {
        let subject = report::Subject {
            name: &system.name,
            comments: &system.comments,
            pattern: &solved.pattern,
            options: &options,
            report: &solved.report,
            step: solved.step.as_ref(),
        };
        report::write(path, &subject, &mut outcome)?;
    }
    let layout = system.layout;
    outcome.write_vectors(
        args.out.as_deref(),
        layout.rows(),
        &layout.outward(solved.x)?,
    )?;
    Ok(outcome)
}

impl Job<'_> {
    fn attempt(&self, system: &System) -> Result<(Outcome, Solved)> {
        let (args, options, progress) = (self.args, &self.options, &self.progress);
        let (matrix, pattern) = (&system.matrix, system.matrix.pattern().clone());
        let precond = (self.precond.clone().zip(args.precond_matrix.as_ref()))
            .map(|(coo, path)| system.layout.blocks(coo).map_err(blame(path)))
            .transpose()?;
        let precond = precond.as_ref();
        let mut outcome = Outcome::default();
        system.describe(&mut outcome);
        if let Some(path) = &args.precond_matrix {
            outcome.line("factors of", path.display());
            outcome.field("precond_matrix", path.display().to_string());
        }

        progress.stage("analysing");
        let mut analysis = match &self.plan {
            Some(file) => {
                let (analysis, schedule) = self.link.planned(file, matrix, options)?;
                describe_schedule(&mut outcome, schedule);
                analysis
            }
            None => (self.link).analysis(&pattern, precond, matrix.block_size(), options)?,
        };
        let reference = (args.verify || args.a.is_none())
            .then(|| analysis.on_reference())
            .transpose()?;
        if args.verify {
            analysis.check_on_host();
        }
        progress.stage("factorising");
        let mut solver = factorise(&mut analysis, matrix, precond)?;
        let (mut x, mut reports) = (Vec::with_capacity(system.b.len()), Vec::new());
        for (b, x0) in system.columns() {
            progress.stage("solving");
            let start = x.len();
            x.extend(x0);
            reports.push(solver.solve_with(b, &mut x[start..], |step| {
                progress.iterating(step, options.tol);
                ControlFlow::Continue(())
            })?);
        }
        let report = summary::describe(&mut outcome, options, &reports, args.device.clock_mhz());
        let board = args.assumptions.board(args.device.clock_mhz());
        let step = board.project(&solver, report.seconds.solve);
        board.describe(&mut outcome, step.as_ref());
        summary::suggest_cpr(&mut outcome, options, &report, matrix);
        if let Some(mut reference) = reference {
            progress.stage("verifying");
            let mut reference = factorise(&mut reference, matrix, precond)?;
            comparison::compare(
                &mut outcome,
                options,
                system,
                &x,
                [&mut solver, &mut reference],
            )?;
        }
        Ok((
            outcome,
            Solved {
                x,
                report,
                step,
                pattern,
            },
        ))
    }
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
