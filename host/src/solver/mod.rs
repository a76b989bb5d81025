//! The three steps: analyse a pattern, factorise values, solve.

mod arrangement;
mod board;
#[cfg(feature = "mpi")]
pub mod distributed;
mod operator;
mod plan;
mod report;
pub(crate) mod restart;
mod solve;
pub mod triangular;
mod truth;

use std::fmt;
use std::sync::Arc;
use std::time::Instant;

pub use arrangement::Arrangement;
use operator::Operator;
pub use report::{Report, Seconds, Status, Step};
use truth::Truth;

use crate::device::backend::{self, Backend, Cycles};
use crate::device::fpga::{Accelerator, Transport};
use crate::error::{Error, Result};
use crate::method::factor::FactorError;
use crate::options::{Options, Precision, Precond};
use crate::sparse::matrix::{Pattern, check_length, check_vector, first_not_finite};
use crate::sparse::wells::Wells;

/// All that depends on the pattern alone: the order, the schedule and the device's buffers.
pub struct Analysis {
    arrangement: Arrangement,
    backend: Box<dyn Backend>,
    options: Options,
    truth: Truth,
    seconds: Seconds,
    /// Whether the latest factorisation succeeded.
    factorised: bool,
    /// The wells that the back end has, unless giving them failed.
    loaded_wells: Option<Wells>,
    /// Vectors that every solve reuses.
    work: [Vec<f64>; 2],
}

impl Analysis {
    /// Orders the pattern, and prepares the back end that `options` names.
    pub fn new(pattern: &Arc<Pattern>, block_size: usize, options: &Options) -> Result<Self> {
        let start = Instant::now();
        options.check()?;
        let arrangement = Arrangement::new(pattern, block_size, options.ordering)?;
        let backend = backend::new(arrangement.pattern().clone(), block_size, options)?;
        Ok(Self::from_parts(arrangement, backend, options)?.begun_at(start))
    }

    /// Records the time that the analysis has taken.
    pub(crate) fn begun_at(mut self, start: Instant) -> Self {
        self.seconds.analyse = start.elapsed().as_secs_f64();
        self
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
        let start = Instant::now();
        options.check()?;
        let arrangement = Arrangement::new(pattern, block_size, options.ordering)?;
        let pattern = arrangement.pattern().clone();
        let backend = Accelerator::new(pattern, block_size, options, transport)?;
        Ok(Self::from_parts(arrangement, Box::new(backend), options)?.begun_at(start))
    }

    /// From a ready-made order, and a back end that was made for [`Arrangement::pattern`].
    #[doc(hidden)]
    pub fn from_parts(
        arrangement: Arrangement,
        backend: Box<dyn Backend>,
        options: &Options,
    ) -> Result<Self> {
        options.check()?;
        Ok(Self {
            truth: Truth::new(
                arrangement.original().clone(),
                arrangement.block_size(),
                options,
            )?,
            work: std::array::from_fn(|_| vec![0.0; arrangement.scalar_rows()]),
            seconds: Seconds::default(),
            factorised: false,
            loaded_wells: Some(Wells::default()),
            options: *options,
            arrangement,
            backend,
        })
    }

    /// Factorises the matrix that has these row-major blocks, in the pattern's order.
    ///
    /// Call it again for each new set of values, also after a failure.
    pub fn factorise<'a>(&'a mut self, values: &'a [f64]) -> Result<Solver<'a>> {
        let start = Instant::now();
        self.factorised = false;
        let checks_itself = self.backend.checks_values();
        if !checks_itself {
            self.truth.check(values)?;
        }
        let updated = self.backend.update(self.arrangement.values(values)?);
        if checks_itself && updated.is_err() {
            self.truth.check(values)?;
        }
        let factor = updated
            .map_err(|error| self.arrangement.explain(error))?
            .factor;
        if self.options.factors == Precision::F32 && self.options.precond != Precond::None {
            self.truth.check_f32_spread(values)?;
        }
        self.seconds.factor = factor;
        self.seconds.pack = start.elapsed().as_secs_f64() - factor;
        self.factorised = true;
        self.resume(values)
    }

    /// The solver of the latest [`Self::factorise`] once more, at no cost.
    ///
    /// It lets one struct own both the analysis and the values. Pass the same values again: they
    /// are the matrix against which answers are checked.
    pub fn resume<'a>(&'a mut self, values: &'a [f64]) -> Result<Solver<'a>> {
        if !self.factorised {
            return Err(Error::Unsupported("no matrix has been factorised".into()));
        }
        let area = self.arrangement.block_size().pow(2);
        let expected = self.arrangement.original().blocks() * area;
        check_length("the array of values", expected, values.len())?;
        Ok(Solver {
            analysis: self,
            operator: Operator::new(values),
        })
    }

    /// Changes the tolerance and the iteration limit of later solves. The factors stay.
    pub fn set_goal(&mut self, tol: f64, max_iter: usize) -> Result<()> {
        let options = Options {
            tol,
            max_iter,
            ..self.options
        };
        options.check()?;
        self.options = options;
        Ok(())
    }

    /// The order in which the back end sees the matrix.
    #[doc(hidden)]
    pub fn arrangement(&self) -> &Arrangement {
        &self.arrangement
    }
}

impl fmt::Debug for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analysis")
            .field("options", &self.options)
            .field("factorised", &self.factorised)
            .finish_non_exhaustive()
    }
}

/// A factorised matrix, which solves for any number of right-hand sides.
///
/// It borrows the values, because every answer is checked against them.
pub struct Solver<'a> {
    analysis: &'a mut Analysis,
    operator: Operator<'a>,
}

impl fmt::Debug for Solver<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Solver").field(&self.analysis).finish()
    }
}

impl Solver<'_> {
    /// Solves `A x = b`, starting from the `x` given.
    ///
    /// Failing to converge is not an error: see [`Report::status`]. `x` stays finite in any case.
    pub fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<Report> {
        self.solve_with(b, x, |_| std::ops::ControlFlow::Continue(()))
    }

    /// As [`Analysis::set_goal`].
    pub fn set_goal(&mut self, tol: f64, max_iter: usize) -> Result<()> {
        self.analysis.set_goal(tol, max_iter)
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
        let relaxation = self.analysis.options.relaxation;
        self.map(r, z, |_, backend, _, r, z| {
            backend.apply(r, z)?;
            if relaxation != 1.0 {
                z.iter_mut().for_each(|z| *z *= relaxation);
            }
            Ok(())
        })
    }

    /// `y = A x`, on the back end. Wells and a term are part of `A`.
    pub fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        self.load_wells()?;
        self.map(x, y, |operator, backend, arrangement, x, y| {
            operator.product(backend, arrangement, x, y)
        })
    }

    fn map(
        &mut self,
        from: &[f64],
        to: &mut [f64],
        run: impl FnOnce(
            &mut Operator,
            &mut dyn Backend,
            &Arrangement,
            &[f64],
            &mut [f64],
        ) -> Result<()>,
    ) -> Result<()> {
        let start = Instant::now();
        let Analysis {
            arrangement,
            backend,
            seconds,
            work: [input, output],
            ..
        } = self.analysis;
        check_vector("the vector", input.len(), from)?;
        check_length("the result", input.len(), to.len())?;
        let input = if arrangement.permutation().is_some() {
            arrangement.to_new(from, input);
            input
        } else {
            from
        };
        run(
            &mut self.operator,
            backend.as_mut(),
            arrangement,
            input,
            output,
        )?;
        if let Some((at, _)) = first_not_finite(output) {
            let row = at / arrangement.block_size();
            return Err(arrangement.explain(Error::Factor(FactorError::Overflow { row })));
        }
        arrangement.to_old(output, to);
        seconds.solve = start.elapsed().as_secs_f64();
        Ok(())
    }

    /// What the back end runs on.
    pub fn device(&self) -> String {
        self.analysis.backend.device()
    }

    /// What the hardware has counted since the factorisation, on `sim` and `fpga`.
    pub fn cycles(&self) -> Option<Cycles> {
        self.analysis.backend.cycles()
    }

    /// The time of each step; `solve` is that of the latest solve, apply or product.
    pub fn seconds(&self) -> Seconds {
        self.analysis.seconds
    }
}
