//! What `solve` says of its reports.

use ilufab::matrix::BlockCsr;
use ilufab::{ErrorKind, Options, Precond, PressureReport, Report};
use serde_json::json;

use crate::outcome::{Outcome, duration, grouped};

/// The first solve that failed, or else the first of the longest.
pub fn hardest(reports: &[Report]) -> usize {
    let most = reports.iter().map(|it| it.iterations).fold(0.0, f64::max);
    (reports.iter().position(|it| !it.converged))
        .or_else(|| reports.iter().position(|it| it.iterations == most))
        .unwrap_or(0)
}

/// Describes the solves of all right-hand sides by the [`hardest`], and returns its report. Times
/// and cycles are those of all together.
pub fn describe(
    outcome: &mut Outcome,
    options: &Options,
    reports: &[Report],
    clock_mhz: Option<usize>,
) -> Report {
    let hardest = hardest(reports);
    let mut report = reports[hardest].clone();
    report.seconds.solve = reports.iter().map(|it| it.seconds.solve).sum();
    report.cycles = reports.last().and_then(|last| last.cycles.clone());

    outcome.device(options, &report.device);
    outcome.method(options);
    outcome.preconditioner(options);
    describe_pressure(outcome, options, &report);
    outcome.fields(&report);
    outcome.field("tol", options.tol);
    let mut result = match (report.status, report.iterations, report.restarts) {
        (status, iterations, 0) => format!("{status} after {iterations} iterations"),
        (status, iterations, restarts) => {
            format!("{status} after {iterations} iterations (restarts: {restarts})")
        }
    };
    if reports.len() > 1 {
        describe_each(outcome, reports);
        result += &format!(", for right-hand side {}", hardest + 1);
    }
    let residual = format!(
        "{:.2e} of the initial one (tolerance {:e})",
        report.true_reduction, options.tol
    );
    outcome.line("result", &result);
    outcome.line("residual", format!("{residual}, recomputed from x"));
    outcome.cycles(report.cycles.clone(), "apply", clock_mhz);
    let seconds = report.seconds;
    let [analyse, factor, pack, solve] =
        [seconds.analyse, seconds.factor, seconds.pack, seconds.solve].map(duration);
    outcome.line(
        "host time",
        format!("analyse {analyse}, factor {factor}, pack {pack}, solve {solve}"),
    );
    if !report.converged {
        outcome.fail(
            ErrorKind::Numerical,
            report.status,
            format!("no convergence: {result}; the true residual is {residual}"),
        );
    }
    outcome.hint(report.pressure.as_ref().and_then(PressureReport::warning));
    report
}

fn describe_pressure(outcome: &mut Outcome, options: &Options, report: &Report) {
    let Some(pressure) = report.pressure.as_ref().filter(|it| it.builds > 0) else {
        return;
    };
    if options.precond != Precond::Amg {
        let source = (options.pressure_index).map_or("found from the matrix", |_| "as given");
        outcome.line("pressure", format!("unknown {}, {source}", pressure.index));
    }
    let rows = Vec::from_iter(pressure.level_rows.iter().map(grouped));
    outcome.line("multigrid", format!("levels of {} rows", rows.join(" / ")));
}

/// Suggests CPR, if a sweep alone was slow on a matrix that shows a pressure.
pub fn suggest_cpr(outcome: &mut Outcome, options: &Options, report: &Report, matrix: &BlockCsr) {
    /// CPR's steps cost about twice as much, and it rarely needs fewer than a third of these.
    const SLOW_STEPS: usize = 40;
    let is_sweep = matches!(options.precond, Precond::Ilu0 | Precond::Dilu);
    if is_sweep && report.history.len() >= SLOW_STEPS && ilufab::shows_a_pressure(matrix) {
        let text = "this matrix has a pressure, and --precond cpr may need far fewer iterations";
        outcome.hint(Some(text.into()));
    }
}

fn describe_each(outcome: &mut Outcome, reports: &[Report]) {
    let converged = reports.iter().filter(|it| it.converged).count();
    let count = reports.len();
    outcome.line(
        "solves",
        format!("{converged} of {count} right-hand sides converged, on one factorisation; the hardest follows"),
    );
    let each = reports.iter().map(|it| {
        json!({
            "status": it.status,
            "converged": it.converged,
            "iterations": it.iterations,
            "restarts": it.restarts,
            "true_reduction": it.true_reduction,
        })
    });
    outcome.field("solves", each.collect::<Vec<_>>());
}
