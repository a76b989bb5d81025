//! What a solve tells its caller.

use ilufab::Report;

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
