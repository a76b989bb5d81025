//! What a solve tells its caller.

use ilufab::Report;

use crate::boundary::{Result, check_pointer, set_message};

/// The outcome of a solve. The first five fields are those of OPM Flow.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub struct IlufabResult {
    /// Iterations, rounded up.
    pub iterations: i32,
    /// |b - A x| / |b - A x0|, recomputed from x.
    pub reduction: f64,
    /// Whether that meets the tolerance. If not, `ilufab_message` says why.
    pub converged: bool,
    /// The mean reduction in one iteration.
    pub conv_rate: f64,
    /// The seconds that the solve took on the host.
    pub elapsed: f64,
    /// Twice the iterations. Those of BiCGStab end in halves.
    pub half_steps: u64,
    /// On "sim" and "fpga", the clock cycles since the latest values were given; otherwise 0.
    pub cycles: u64,
}

impl From<&Report> for IlufabResult {
    fn from(report: &Report) -> Self {
        Self {
            iterations: report.iterations.ceil() as i32,
            reduction: report.true_reduction,
            converged: report.converged,
            conv_rate: report.true_reduction.powf(report.iterations.recip()),
            elapsed: report.seconds.solve,
            half_steps: (2.0 * report.iterations) as u64,
            cycles: report.cycles.as_ref().map_or(0, |cycles| cycles.total),
        }
    }
}

/// Marks a solve as not converged before anything can fail.
///
/// # Safety
/// `result` is null, or may be written.
pub unsafe fn clear(result: *mut IlufabResult) -> Result<()> {
    check_pointer("result", result)?;
    // SAFETY: the caller's promise.
    unsafe { result.write(IlufabResult::default()) };
    Ok(())
}

/// Hands a solve's outcome to the caller, with a message if there is something to say.
///
/// # Safety
/// [`clear`] has accepted `result`.
pub unsafe fn deliver(report: &Report, result: *mut IlufabResult) {
    // SAFETY: the caller's promise.
    unsafe { result.write(report.into()) };
    let warning = report.pressure.as_ref().and_then(|it| it.warning());
    match (report.converged, warning) {
        (true, warning) => set_message(&warning.unwrap_or_default()),
        (false, None) => set_message(&report.status.to_string()),
        (false, Some(warning)) => set_message(&format!("{}; {warning}", report.status)),
    }
}
