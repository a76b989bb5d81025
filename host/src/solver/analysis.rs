//! The first two steps: analyse a pattern, and factorise values.

use std::fmt;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use super::settings::Settings;
use super::solve::Solver;
use super::state::State;
use super::target::Target;
use crate::device::backend::Backend;
use crate::device::fpga::Transport;
use crate::device::shape::{Shape, union};
use crate::error::{Error, Result};
use crate::options::{BackendKind, Options, Ordering};
use crate::sparse::arrangement::Arrangement;
use crate::sparse::matrix::Pattern;
use crate::sparse::order;

/// All that depends on the pattern alone: the order, the schedule and the device's buffers.
pub struct Analysis(pub(super) State);

impl Analysis {
    /// Orders the pattern, and prepares the back end that `options` names.
    pub fn new(pattern: &Arc<Pattern>, block_size: usize, options: &Options) -> Result<Self> {
        Self::with_settings(pattern, block_size, &Settings::from(*options))
    }

    /// [`Self::new`] for the `fpga` back end: programs a board with the bitstream `xclbin`, whose
    /// configuration replaces that of `options`.
    pub fn on_board(
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
        xclbin: &Path,
    ) -> Result<Self> {
        let mut settings = Settings::from(*options);
        settings.xclbin = Some(xclbin.into());
        Self::with_settings(pattern, block_size, &settings)
    }

    /// [`Self::new`], with all that can be set.
    pub fn with_settings(
        pattern: &Arc<Pattern>,
        block_size: usize,
        settings: &Settings,
    ) -> Result<Self> {
        let start = Instant::now();
        let (target, options) = Target::of(settings)?;
        let precond = settings.precond_pattern.as_ref();
        Ok(Self::on(target, pattern, precond, block_size, &options)?.begun_at(start))
    }

    /// [`Self::new`], on the hardware that `transport` reaches: a board, or a simulator that was
    /// set up by hand. It must hold the configuration that `options` names.
    #[doc(hidden)]
    pub fn with_transport(
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<Self> {
        Self::on(
            Target::Hardware(transport),
            pattern,
            None,
            block_size,
            options,
        )
    }

    /// [`Self::with_settings`], on a target that is already open.
    #[doc(hidden)]
    pub fn on(
        target: Target,
        pattern: &Arc<Pattern>,
        precond: Option<&Arc<Pattern>>,
        block_size: usize,
        options: &Options,
    ) -> Result<Self> {
        let start = Instant::now();
        options.check()?;
        let (arrangement, precond) = match precond.filter(|&precond| precond != pattern) {
            None => (
                Arrangement::new(pattern, block_size, options.ordering)?,
                None,
            ),
            Some(precond) => {
                let [own, precond] =
                    arrange_both([pattern, precond], block_size, options.ordering)?;
                (own, Some(precond))
            }
        };
        Ok(Self::arranged(target, arrangement, precond, options)?.begun_at(start))
    }

    pub(super) fn arranged(
        target: Target,
        arrangement: Arrangement,
        precond: Option<Arrangement>,
        options: &Options,
    ) -> Result<Self> {
        let mut shape = Shape::new(arrangement.pattern().clone(), arrangement.block_size());
        if let Some(precond) = &precond {
            shape = shape.with_precond(precond.pattern().clone())?;
        }
        let backend = target.compose(shape, options)?;
        State::new(arrangement, precond, backend, options).map(Self)
    }

    /// From a ready-made order, and a back end that was made for [`Arrangement::pattern`].
    #[doc(hidden)]
    pub fn from_parts(
        arrangement: Arrangement,
        backend: Box<dyn Backend>,
        options: &Options,
    ) -> Result<Self> {
        State::new(arrangement, None, backend, options).map(Self)
    }

    /// The same analysis, in the same order, on the `reference` back end.
    #[doc(hidden)]
    pub fn on_reference(&self) -> Result<Self> {
        let options = Options {
            backend: BackendKind::Reference,
            ..self.0.options
        };
        let (own, precond) = (
            self.0.arrangement.clone(),
            self.0.precond_arrangement.clone(),
        );
        Self::arranged(Target::Reference, own, precond, &options)
    }

    /// Records the time that the analysis has taken.
    pub(super) fn begun_at(mut self, start: Instant) -> Self {
        self.0.seconds.analyse = start.elapsed().as_secs_f64();
        self
    }

    /// Factorises the matrix that has these row-major blocks, in the pattern's order.
    ///
    /// Call it again for each new set of values, also after a failure.
    pub fn factorise<'a>(&'a mut self, values: &'a [f64]) -> Result<Solver<'a>> {
        self.0.factorise(values, None)?;
        Ok(Solver::new(&mut self.0, values))
    }

    /// [`Self::factorise`], with the preconditioner built from another matrix than the operator.
    /// `precond_values` lie on [`Settings::precond_pattern`], or else on the operator's pattern.
    ///
    /// ```
    /// use ilufab::{Analysis, BackendKind, Options, Settings, matrix::BlockCsr};
    ///
    /// let a = BlockCsr::from_triplets(2, 1, [(0, 0, 4.0), (0, 1, 1.0), (1, 0, 1.0), (1, 1, 3.0)])?;
    /// let sparser = BlockCsr::from_triplets(2, 1, [(0, 0, 4.0), (1, 0, 1.0), (1, 1, 3.0)])?;
    /// let mut settings = Settings::from(Options::new(BackendKind::Cpu));
    /// settings.precond_pattern = Some(sparser.pattern().clone());
    ///
    /// let mut analysis = Analysis::with_settings(a.pattern(), 1, &settings)?;
    /// let mut x = [0.0; 2];
    /// let report = analysis.factorise_with(a.values(), sparser.values())?.solve(&[6.0, 7.0], &mut x)?;
    /// assert!(report.converged && (x[1] - 2.0).abs() < 1e-6);
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn factorise_with<'a>(
        &'a mut self,
        values: &'a [f64],
        precond_values: &[f64],
    ) -> Result<Solver<'a>> {
        self.0.factorise(values, Some(precond_values))?;
        Ok(Solver::new(&mut self.0, values))
    }

    /// Replaces the operator's values, and keeps the factors of the latest factorisation as the
    /// preconditioner. If these values are refused, the factors stay too.
    ///
    /// ```
    /// use ilufab::{Analysis, BackendKind, Options, generate};
    ///
    /// let a = generate::laplacian(&[8, 8])?;
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// analysis.factorise(a.values())?;
    ///
    /// let later: Vec<f64> = a.values().iter().map(|value| value + 0.01 * value.abs()).collect();
    /// let report = analysis.update_operator(&later)?.solve(&[1.0; 64], &mut [0.0; 64])?;
    /// assert!(report.converged && report.seconds.factor == 0.0);
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn update_operator<'a>(&'a mut self, values: &'a [f64]) -> Result<Solver<'a>> {
        self.0.update_operator(values)?;
        Ok(Solver::new(&mut self.0, values))
    }

    /// The latest solver once more, which lets one struct own both the analysis and the values.
    ///
    /// Pass the operator's values again: they are the matrix against which answers are checked. It
    /// reads them once, and refuses any others; for those see [`Self::update_operator`].
    pub fn resume<'a>(&'a mut self, values: &'a [f64]) -> Result<Solver<'a>> {
        self.0.check_operator(values)?;
        self.0.check_unchanged(values)?;
        Ok(Solver::new(&mut self.0, values))
    }

    /// [`Self::resume`] at no cost, for an owner of the values that knows them to be unchanged.
    #[doc(hidden)]
    pub fn resume_unchanged<'a>(&'a mut self, values: &'a [f64]) -> Result<Solver<'a>> {
        self.0.check_operator(values)?;
        Ok(Solver::new(&mut self.0, values))
    }

    /// [`Solver::apply`] with the latest factors, which needs no values. CPR keeps the latest
    /// solve's wells.
    pub fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        self.0.apply(r, z)
    }

    /// Changes the tolerance and the iteration limit of later solves. The factors stay.
    pub fn set_goal(&mut self, tol: f64, max_iter: usize) -> Result<()> {
        self.0.set_goal(tol, max_iter)
    }

    /// Has the host recompute every true residual from the caller's own values. Otherwise a GPU
    /// confirms a large system's convergence itself, from the values that it was sent.
    pub fn check_on_host(&mut self) {
        self.0.checks_on_host = true;
    }

    /// The options in force.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    /// The order in which the back end sees the matrix.
    #[doc(hidden)]
    pub fn arrangement(&self) -> &Arrangement {
        &self.0.arrangement
    }
}

/// The operator's pattern and the preconditioner's, in one order.
fn arrange_both(
    [own, precond]: [&Arc<Pattern>; 2],
    block_size: usize,
    ordering: Ordering,
) -> Result<[Arrangement; 2]> {
    if precond.rows() != own.rows() {
        return Err(Error::Unsupported(format!(
            "the preconditioner's matrix has {} block rows, and the operator's has {}",
            precond.rows(),
            own.rows()
        )));
    }
    let permutation = match ordering {
        Ordering::Level => None,
        Ordering::Color => Some(order::try_colors(&*union(own, precond)?)?.try_permutation()?),
    };
    let arrange = |pattern| Arrangement::with_permutation(pattern, block_size, permutation.clone());
    Ok([arrange(own)?, arrange(precond)?])
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
