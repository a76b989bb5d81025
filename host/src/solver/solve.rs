//! The third step: solves, and the preconditioner or the product alone.

use std::fmt;
use std::ops::ControlFlow;
use std::time::Instant;

use super::operator::Operator;
use super::passes::Passes;
use super::problem::{self, Problem};
use super::report::{Report, Seconds, Step};
use super::residual::Estimate;
use super::state::State;
use super::term::CallersTerm;
use crate::device::cycles::Cycles;
use crate::device::timeline::{Bus, Timeline};
use crate::error::{Result, TermError};
use crate::method::coupling::Communicator;
use crate::method::device::Job;
use crate::method::run::{Progress, Run, Stop};
use crate::sparse::matrix::check_vector;
use crate::sparse::wells::Wells;

/// A factorised matrix, which solves for any number of right-hand sides.
///
/// It borrows the values, because every answer is checked against them.
pub struct Solver<'a> {
    state: &'a mut State,
    operator: Operator<'a>,
}

impl fmt::Debug for Solver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Solver").field(&self.state).finish()
    }
}

impl<'a> Solver<'a> {
    pub(super) fn new(state: &'a mut State, values: &'a [f64]) -> Self {
        let operator = Operator::new(values);
        Self { state, operator }
    }

    /// One rank's solver, which `link` ties to the `others`. It only serves [`Problem::correct`],
    /// and so has no values.
    pub(super) fn linked(
        state: &'a mut State,
        link: CallersTerm<'a>,
        others: (&'a dyn Communicator, usize),
    ) -> Self {
        let mut solver = Self::new(state, &[]);
        (solver.operator.term, solver.operator.others) = (Some(link), Some(others));
        solver
    }
}

impl Solver<'_> {
    /// Solves `A x = b`, starting from the `x` given.
    ///
    /// Failing to converge is not an error: see [`Report::status`]. `x` stays finite in any case.
    pub fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<Report> {
        self.solve_with(b, x, |_| ControlFlow::Continue(()))
    }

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
        let length = self.state.arrangement.scalar_rows();
        if b.len() != length || x.len() != length {
            self.check(b, x)?;
        }
        self.state.load_wells(self.operator.wells)?;
        let (options, mut work) = (self.state.options, std::mem::take(&mut self.state.work));
        let report = problem::solve(self, &options, &mut work, b, x, &mut progress);
        self.state.work = work;
        self.state.seconds.solve = start.elapsed().as_secs_f64();
        let mut report = report?;
        self.conclude(&mut report)?;
        Ok(report)
    }

    /// As [`Analysis::set_goal`](crate::Analysis::set_goal).
    pub fn set_goal(&mut self, tol: f64, max_iter: usize) -> Result<()> {
        self.state.set_goal(tol, max_iter)
    }

    /// `z = w M^-1 r`, where `w` is the relaxation: the preconditioner alone.
    ///
    /// ```
    /// use ilufab::{Analysis, BackendKind, Options, matrix::BlockCsr};
    ///
    /// // ILU0 drops nothing from this matrix, so `M` is `A`.
    /// let a = BlockCsr::from_triplets(2, 1, [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// let mut z = [0.0; 2];
    /// analysis.factorise(a.values())?.apply(&[2.0, 9.0], &mut z)?;
    /// assert_eq!(z, [1.0, 2.0]);
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        if self.state.backend.get()?.control().is_some() {
            self.state.load_wells(self.operator.wells)?;
        }
        self.state.apply(r, z)
    }

    /// `y = A x`, on the back end. Wells and a term are part of `A`.
    pub fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        self.state.load_wells(self.operator.wells)?;
        self.state.map(x, y, |backend, arrangement, x, y| {
            self.operator.product(backend, arrangement, x, y)
        })
    }

    /// This solver with `A - C^T D^-1 B` as its operator, for as long as the result lives.
    ///
    /// The wells may differ from one solve to the next, in number and in cells too. The back end
    /// applies them itself, so nothing more travels during a solve.
    ///
    /// ```
    /// use ilufab::matrix::BlockCsr;
    /// use ilufab::{Analysis, BackendKind, Options, Well, Wells};
    ///
    /// let a = BlockCsr::from_triplets(2, 1, [(0, 0, 4.0), (1, 1, 4.0)])?;
    /// let mut wells = Wells::new(1, 1)?;
    /// wells.push(Well { cells: &[0, 1], b: &[1.0, 2.0], c: &[1.0, 1.0], d_inverse: &[0.5] })?;
    ///
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// let mut solver = analysis.factorise(a.values())?;
    /// let mut x = [0.0; 2];
    /// let report = solver.with_wells(&wells).solve(&[2.5, 2.5], &mut x)?;
    /// assert!(report.converged && x.iter().all(|x| (x - 1.0).abs() < 1e-6));
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn with_wells<'b>(&'b mut self, wells: &'b Wells) -> Solver<'b> {
        let mut solver = self.reborrow();
        solver.operator.wells = Some(wells);
        solver
    }

    /// This solver with a linear map `T` added to its operator, for as long as the result lives.
    ///
    /// `term(x, y)` adds `T x` to `y`, which is zero on entry. Except on `cpu`, the host then drives
    /// the loop: each half iteration sends two vectors to the back end and fetches two. So pass
    /// standard wells with [`Self::with_wells`]; the two combine.
    ///
    /// ```
    /// use ilufab::{Analysis, BackendKind, Options, generate};
    ///
    /// let a = generate::laplacian(&[8, 8])?;
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// let mut solver = analysis.factorise(a.values())?;
    ///
    /// // A dense term, which couples every cell to the mean.
    /// let mut mean = |x: &[f64], y: &mut [f64]| {
    ///     y.fill(x.iter().sum::<f64>() / 64.0);
    ///     Ok(())
    /// };
    /// let b: Vec<f64> = a.times(&[1.0; 64]).iter().map(|value| value + 1.0).collect();
    /// let mut x = [0.0; 64];
    /// let report = solver.with_term(&mut mean).solve(&b, &mut x)?;
    /// assert!(report.converged && x.iter().all(|x| (x - 1.0).abs() < 1e-4));
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn with_term<'b>(
        &'b mut self,
        term: &'b mut impl FnMut(&[f64], &mut [f64]) -> Result<(), TermError>,
    ) -> Solver<'b> {
        self.with_callback(None, term)
    }

    /// [`Self::with_term`] for a term that touches only these block rows, such as a well's cells.
    /// Its `x` and `y` hold just those, in this order. On `cpu` the loop then keeps its full speed.
    ///
    /// ```
    /// use ilufab::{Analysis, BackendKind, Options, matrix::BlockCsr};
    ///
    /// let a = BlockCsr::from_triplets(3, 1, [(0, 0, 4.0), (1, 1, 4.0), (2, 2, 4.0)])?;
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// let mut solver = analysis.factorise(a.values())?;
    ///
    /// // Row 2 reads row 0.
    /// let mut link = |x: &[f64], y: &mut [f64]| {
    ///     y[0] += x[1];
    ///     Ok(())
    /// };
    /// let mut x = [0.0; 3];
    /// let report = solver.with_term_on(&[2, 0], &mut link).solve(&[4.0, 4.0, 5.0], &mut x)?;
    /// assert!(report.converged && x.iter().all(|x| (x - 1.0).abs() < 1e-6));
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn with_term_on<'b>(
        &'b mut self,
        cells: &'b [u32],
        term: &'b mut impl FnMut(&[f64], &mut [f64]) -> Result<(), TermError>,
    ) -> Solver<'b> {
        self.with_callback(Some(cells), term)
    }

    fn with_callback<'b>(
        &'b mut self,
        cells: Option<&'b [u32]>,
        callback: &'b mut impl FnMut(&[f64], &mut [f64]) -> Result<(), TermError>,
    ) -> Solver<'b> {
        let mut solver = self.reborrow();
        solver.operator.term = Some(CallersTerm {
            block_size: solver.state.arrangement.block_size(),
            cells,
            callback,
        });
        solver
    }

    fn reborrow(&mut self) -> Solver<'_> {
        Solver {
            state: self.state,
            operator: self.operator.reborrow(),
        }
    }

    /// What the back end runs on.
    pub fn device(&self) -> String {
        self.state.backend.peek().device()
    }

    /// What the hardware has counted since it took the values, on `sim` and `fpga`.
    pub fn cycles(&self) -> Option<Cycles> {
        self.state.backend.peek().cycles()
    }

    /// The step since it took the values, as projected for a board at `clock_mhz`. `solving` is the
    /// wall-clock time of its solves.
    #[doc(hidden)]
    pub fn timeline(&self, bus: &Bus, clock_mhz: f64, solving: f64) -> Option<Timeline> {
        let (cycles, seconds) = (self.cycles()?, self.seconds());
        let kernel = [cycles.factor, cycles.total - cycles.factor];
        let kernel = kernel.map(|cycles| cycles as f64 / (clock_mhz * 1e6));
        let journal = self.state.backend.peek().journal()?;
        Some(journal.timeline(bus, [seconds.factor + seconds.pack, solving], kernel))
    }

    /// The time of each step; `solve` is that of the latest solve, apply or product.
    pub fn seconds(&self) -> Seconds {
        self.state.seconds
    }

    /// Completes a solve's report, and tells a pressure stage how it went.
    pub(super) fn conclude(&mut self, report: &mut Report) -> Result<()> {
        self.describe(report);
        if let Some(control) = self.state.backend.get()?.control() {
            control.observe(report.history.len(), report.true_reduction);
            report.pressure = Some(control.report.clone());
        }
        Ok(())
    }

    /// Fills in the times, the device and its counters.
    pub(super) fn describe(&self, report: &mut Report) {
        (report.seconds, report.device, report.cycles) =
            (self.seconds(), self.device(), self.cycles());
    }
}

impl Problem for Solver<'_> {
    fn residual(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()> {
        self.operator.residual(&self.state.residual, b, x, r)
    }

    fn estimate(&mut self, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<Option<Estimate>> {
        let host = &self.state.residual;
        (host
            .is_worth_estimating()
            .then(|| self.operator.estimate(host, b, x, r)))
        .transpose()
    }

    fn run_residual(&mut self) -> Result<Option<f64>> {
        let state = &mut *self.state;
        let has_all = self.operator.term.is_none() && state.arrangement.permutation().is_none();
        match has_all && !state.checks_on_host && state.residual.is_worth_estimating() {
            true => state.backend.get()?.true_residual(),
            false => Ok(None),
        }
    }

    fn allow_rounding(&mut self, allowed: bool) -> Result<bool> {
        Ok(self.state.backend.get()?.allow_rounding(allowed))
    }

    fn check(&self, b: &[f64], x: &[f64]) -> Result<()> {
        let length = self.state.arrangement.scalar_rows();
        check_vector("the right-hand side", length, b)?;
        Ok(check_vector("the initial guess", length, x)?)
    }

    fn passes(&self) -> Passes {
        self.state.passes.clone()
    }

    fn correct(
        &mut self,
        residual: &mut [f64],
        correction: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let State {
            arrangement,
            backend,
            options,
            ..
        } = self.state;
        let mut iterate = |b: &[f64], x: &mut [f64]| {
            let job = &mut Job {
                b,
                x,
                stop,
                progress,
            };
            (self.operator).iterate(backend.get()?, arrangement, options, job)
        };
        if arrangement.permutation().is_none() {
            return iterate(residual, correction);
        }
        // In the back end's order, each vector takes the other's place.
        arrangement.to_new(residual, correction);
        residual.fill(0.0);
        let run = iterate(correction, residual)?;
        arrangement.to_old(residual, correction);
        Ok(run)
    }
}
