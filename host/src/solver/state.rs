//! A back end in the caller's terms: the caller's numbering, checked input, and errors that name
//! the caller's rows.

use std::fmt;
use std::time::Instant;

use super::fork::ForkGuard;
use super::passes::Passes;
use super::report::Seconds;
use super::residual::TrueResidual;
use crate::device::backend::{Backend, UpdateSeconds};
use crate::device::threads::Threads;
use crate::error::{Error, FactorError, Result};
use crate::options::{Options, Precision, Precond};
use crate::sparse::arrangement::Arrangement;
use crate::sparse::matrix::{check_length, check_vector, first_not_finite};
use crate::sparse::memory;
use crate::sparse::wells::Wells;

/// What the latest updates have left on the back end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Holding {
    Nothing,
    /// The operator's values were refused.
    Factors,
    Both,
}

/// What an analysis and its solvers share.
pub struct State {
    pub arrangement: Arrangement,
    /// Of the preconditioner's matrix, if that has a pattern of its own.
    pub precond_arrangement: Option<Arrangement>,
    pub backend: ForkGuard<dyn Backend>,
    pub options: Options,
    pub residual: TrueResidual,
    /// Whether the host finds the true residual even where the device could.
    pub checks_on_host: bool,
    pub passes: Passes,
    pub seconds: Seconds,
    holding: Holding,
    /// The wells that the back end has, unless giving them failed.
    loaded_wells: Option<Wells>,
    /// Vectors that every solve reuses.
    pub work: [Vec<f64>; 2],
}

impl State {
    pub fn new(
        arrangement: Arrangement,
        precond_arrangement: Option<Arrangement>,
        backend: Box<dyn Backend>,
        options: &Options,
    ) -> Result<Self> {
        options.check()?;
        let threads = backend.threads().unwrap_or_else(|| Threads::new(options));
        let length = arrangement.scalar_rows();
        Ok(Self {
            passes: Passes::new(&threads, length),
            residual: TrueResidual::new(
                arrangement.original().clone(),
                arrangement.block_size(),
                threads,
            ),
            backend: ForkGuard::new(backend, options),
            work: [memory::zeros(length)?, memory::zeros(length)?],
            checks_on_host: false,
            seconds: Seconds::default(),
            holding: Holding::Nothing,
            loaded_wells: Some(Wells::default()),
            options: *options,
            arrangement,
            precond_arrangement,
        })
    }

    /// Takes the operator's values, and factorises them or else `precond`.
    pub fn factorise(&mut self, values: &[f64], precond: Option<&[f64]>) -> Result<()> {
        let start = Instant::now();
        if precond.is_none() && self.precond_arrangement.is_some() {
            // The factors are untouched, but the caller's values are no longer the operator's.
            self.holding = self.holding.min(Holding::Factors);
            let message =
                "the preconditioner's matrix has a pattern of its own: pass its values too";
            return Err(Error::Unsupported(message.into()));
        }
        self.holding = Holding::Nothing;
        let UpdateSeconds { factor, .. } = match precond {
            None => self.send(values, |backend, values| backend.update(values))?,
            Some(precond) => self.send_apart(values, precond)?,
        };
        if self.options.factors == Precision::F32
            && !matches!(self.options.precond, Precond::None | Precond::Amg)
        {
            let pattern = self.factorised().original();
            (self.residual).check_f32_spread(pattern, precond.unwrap_or(values))?;
        }
        self.holding = Holding::Both;
        self.seconds.factor = factor;
        self.seconds.pack = start.elapsed().as_secs_f64() - factor;
        Ok(())
    }

    /// Takes the operator's values alone.
    pub fn update_operator(&mut self, values: &[f64]) -> Result<()> {
        let start = Instant::now();
        self.check_factors()?;
        self.holding = Holding::Factors;
        self.send(values, |backend, values| backend.update_operator(values))?;
        self.holding = Holding::Both;
        self.seconds.factor = 0.0;
        self.seconds.pack = start.elapsed().as_secs_f64();
        Ok(())
    }

    /// Hands `update` the operator's values in the back end's order.
    fn send<T>(
        &mut self,
        values: &[f64],
        update: impl FnOnce(&mut dyn Backend, &[f64]) -> Result<T>,
    ) -> Result<T> {
        let backend = self.backend.get()?;
        let checks_itself = backend.checks_values();
        if !checks_itself {
            self.residual.check(values)?;
        }
        let updated = update(backend, self.arrangement.values(values)?);
        if checks_itself && updated.is_err() {
            self.residual.check(values)?;
        }
        updated.map_err(|error| self.factorised().explain(error))
    }

    fn send_apart(&mut self, values: &[f64], precond: &[f64]) -> Result<UpdateSeconds> {
        let (pattern, size) = (self.factorised().original(), self.arrangement.block_size());
        check_length(
            "the array of the preconditioner's values",
            pattern.blocks() * size * size,
            precond.len(),
        )?;
        (self.residual.check_on(pattern, precond))
            .map_err(|error| Error::Unsupported(format!("for the preconditioner, {error}")))?;
        let arranged = self.factorised().arranged(precond)?;
        self.send(values, |backend, values| {
            backend.update_apart(values, &arranged)
        })
    }

    /// The arrangement of the matrix that is factorised.
    fn factorised(&self) -> &Arrangement {
        self.precond_arrangement
            .as_ref()
            .unwrap_or(&self.arrangement)
    }

    fn check_factors(&self) -> Result<()> {
        match self.holding {
            Holding::Nothing => Err(Error::Unsupported("no matrix has been factorised".into())),
            Holding::Factors | Holding::Both => Ok(()),
        }
    }

    /// Refuses to go on without an operator, or with values of another pattern.
    pub fn check_operator(&self, values: &[f64]) -> Result<()> {
        self.check_factors()?;
        if self.holding == Holding::Factors {
            return Err(Error::Unsupported(
                "the operator's latest values were refused".into(),
            ));
        }
        let area = self.arrangement.block_size().pow(2);
        let expected = self.arrangement.original().blocks() * area;
        Ok(check_length("the array of values", expected, values.len())?)
    }

    /// Refuses other values than the operator's.
    pub fn check_unchanged(&mut self, values: &[f64]) -> Result<()> {
        if self
            .backend
            .get()?
            .holds(self.arrangement.values(values)?)?
        {
            return Ok(());
        }
        Err(Error::Unsupported(
            "the matrix's values have changed since the back end took them; factorise again, or \
             update the operator to keep the factors"
                .into(),
        ))
    }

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

    /// Gives the back end these wells, unless it has them.
    pub fn load_wells(&mut self, wells: Option<&Wells>) -> Result<()> {
        let none = Wells::default();
        let wells = wells.unwrap_or(&none);
        if self.loaded_wells.as_ref() != Some(wells) {
            wells.check(
                self.arrangement.pattern().rows(),
                self.arrangement.block_size(),
            )?;
            let order = self.arrangement.permutation();
            let new_of_old = |cell| order.map_or(cell, |order| order.new_of_old()[cell as usize]);
            self.loaded_wells = None;
            self.backend
                .get()?
                .set_wells(&wells.renumbered(new_of_old))?;
            self.loaded_wells = Some(wells.clone());
        }
        Ok(())
    }

    /// `z = w M^-1 r`
    pub fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        self.check_factors()?;
        let (start, relaxation) = (Instant::now(), self.options.relaxation);
        let is_direct = relaxation == 1.0
            && self.arrangement.permutation().is_none()
            && [r.len(), z.len()] == [self.arrangement.scalar_rows(); 2];
        if is_direct && self.backend.get()?.apply_if_finite(r, z) {
            self.seconds.solve = start.elapsed().as_secs_f64();
            return Ok(());
        }
        self.map(r, z, |backend, _, r, z| {
            backend.apply(r, z)?;
            if relaxation != 1.0 {
                z.iter_mut().for_each(|z| *z *= relaxation);
            }
            Ok(())
        })
    }

    /// Has `run` map a vector in the back end's order. `to` changes only if the result is finite.
    pub fn map(
        &mut self,
        from: &[f64],
        to: &mut [f64],
        run: impl FnOnce(&mut dyn Backend, &Arrangement, &[f64], &mut [f64]) -> Result<()>,
    ) -> Result<()> {
        let start = Instant::now();
        let (arrangement, [input, output]) = (&self.arrangement, &mut self.work);
        if from.len() != input.len() || !self.passes.all_finite(from)? {
            check_vector("the vector", input.len(), from)?;
        }
        check_length("the result", input.len(), to.len())?;
        let input = if arrangement.permutation().is_some() {
            arrangement.to_new(from, input);
            input
        } else {
            from
        };
        run(self.backend.get()?, arrangement, input, output)?;
        if !self.passes.all_finite(output)?
            && let Some((at, _)) = first_not_finite(output)
        {
            let row = at / arrangement.block_size();
            return Err(arrangement.explain(Error::Factor(FactorError::Overflow { row })));
        }
        match arrangement.permutation() {
            Some(_) => arrangement.to_old(output, to),
            None => self.passes.copy(output, to)?,
        }
        self.seconds.solve = start.elapsed().as_secs_f64();
        Ok(())
    }
}

impl fmt::Debug for State {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Analysis")
            .field("options", &self.options)
            .field("factorised", &(self.holding != Holding::Nothing))
            .finish_non_exhaustive()
    }
}
