//! A solver as the system that the restart loop works on.

use std::ops::ControlFlow;
use std::time::Instant;

use super::restart::{self, System};
use super::{Analysis, Report, Solver, Step};
use crate::error::Result;
use crate::method::krylov::{Progress, Run, Stop};
use crate::sparse::matrix::check_vector;

impl Solver<'_> {
    /// [`Self::solve`], with a callback that sees the progress and may cancel.
    ///
    /// A cancelled solve leaves its latest iterate in `x`. A back end that runs ahead of the host
    /// may report less often than each half iteration, and may take a few more before it stops.
    ///
    /// ```
    /// use std::ops::ControlFlow;
    ///
    /// use ilufab::{Analysis, BackendKind, Options, Status, generate};
    ///
    /// let a = generate::laplacian(&[30, 30])?;
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// let (b, mut x) = (vec![1.0; 900], vec![0.0; 900]);
    /// let report = analysis.factorise(a.values())?.solve_with(&b, &mut x, |step| {
    ///     println!("{}: {:e}", step.iterations, step.reduction);
    ///     if step.iterations < 3.0 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    /// })?;
    /// assert_eq!((report.status, report.iterations), (Status::Cancelled, 3.0));
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn solve_with(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        mut progress: impl FnMut(Step) -> ControlFlow<()>,
    ) -> Result<Report> {
        let start = Instant::now();
        let length = self.analysis.arrangement.scalar_rows();
        check_vector("the right-hand side", length, b)?;
        check_vector("the initial guess", length, x)?;
        self.load_wells()?;
        let (options, mut work) = (
            self.analysis.options,
            std::mem::take(&mut self.analysis.work),
        );
        let report = restart::solve(&mut Own(self), &options, &mut work, b, x, &mut progress);
        self.analysis.work = work;
        self.analysis.seconds.solve = start.elapsed().as_secs_f64();
        let mut report = report?;
        self.describe(&mut report);
        Ok(report)
    }

    /// Fills in the times, the device and its counters.
    pub(crate) fn describe(&self, report: &mut Report) {
        (report.seconds, report.device, report.cycles) =
            (self.seconds(), self.device(), self.cycles());
    }
}

struct Own<'a, 'b>(&'a mut Solver<'b>);

impl System for Own<'_, '_> {
    fn residual(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()> {
        self.0.operator.residual(&self.0.analysis.truth, b, x, r)
    }

    fn correct(
        &mut self,
        residual: &mut [f64],
        correction: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let Analysis {
            arrangement,
            backend,
            ..
        } = self.0.analysis;
        // In the back end's order, each vector takes the other's place.
        arrangement.to_new(residual, correction);
        let (b, x) = (&*correction, residual);
        x.fill(0.0);
        let run = (self.0.operator).iterate(backend.as_mut(), arrangement, b, x, stop, progress)?;
        arrangement.to_old(x, correction);
        Ok(run)
    }
}
