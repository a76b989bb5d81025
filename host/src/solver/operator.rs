//! What the operator holds beside the matrix: wells, and a term of the caller's own.

use std::cell::RefCell;

use super::residual::{Estimate, TrueResidual};
use crate::device::backend::Backend;
use crate::error::{Error, Result, TermError};
use crate::method::device::Job;
use crate::method::host::Host;
use crate::method::krylov::Krylov;
use crate::method::run::Run;
use crate::method::system::{Alone, System};
use crate::options::Options;
use crate::sparse::arrangement::Arrangement;
use crate::sparse::matrix::norm;
use crate::sparse::matrix::residual::Additions;
use crate::sparse::memory;
use crate::sparse::wells::Wells;

pub type Term<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<(), TermError> + 'a;

/// The operator, in the caller's numbering.
pub struct Operator<'a> {
    values: &'a [f64],
    pub wells: Option<&'a Wells>,
    pub term: Option<&'a mut Term<'a>>,
}

impl<'a> Operator<'a> {
    /// The matrix alone.
    pub fn new(values: &'a [f64]) -> Self {
        Self {
            values,
            wells: None,
            term: None,
        }
    }

    /// The same for a shorter time.
    pub fn reborrow(&mut self) -> Operator<'_> {
        Operator {
            values: self.values,
            wells: self.wells,
            term: self.term.as_deref_mut().map(|term| term as _),
        }
    }

    /// `r = b - (A - C^T D^-1 B + T) x`, on the host.
    pub fn residual(
        &mut self,
        host: &TrueResidual,
        b: &[f64],
        x: &[f64],
        r: &mut [f64],
    ) -> Result<()> {
        host.compute(&host.of(self.values, [b, x], &self.additions(x)), r)?;
        self.subtract_term(x, r)
    }

    /// [`Self::residual`] in plain `f64`.
    pub fn estimate(
        &mut self,
        host: &TrueResidual,
        b: &[f64],
        x: &[f64],
        r: &mut [f64],
    ) -> Result<Estimate> {
        let mut estimate = host.estimate(&host.of(self.values, [b, x], &self.additions(x)), r)?;
        if self.term.is_some() {
            self.subtract_term(x, r)?;
            estimate.norm = norm(r);
        }
        Ok(estimate)
    }

    fn additions(&self, x: &[f64]) -> Additions {
        self.wells
            .map(|wells| wells.wide_product(x))
            .unwrap_or_default()
    }

    fn subtract_term(&mut self, x: &[f64], r: &mut [f64]) -> Result<()> {
        if let Some(term) = &mut self.term {
            let mut image = memory::zeros(x.len())?;
            term(x, &mut image).map_err(Error::Term)?;
            r.iter_mut().zip(image).for_each(|(r, image)| *r -= image);
        }
        Ok(())
    }

    /// The back end's product plus the term, in the back end's numbering.
    pub fn product(
        &mut self,
        backend: &mut dyn Backend,
        arrangement: &Arrangement,
        x: &[f64],
        y: &mut [f64],
    ) -> Result<()> {
        backend.product(x, y)?;
        self.add_term(arrangement, x, y)
    }

    /// `y += T x`, in the back end's numbering.
    fn add_term(&mut self, arrangement: &Arrangement, x: &[f64], y: &mut [f64]) -> Result<()> {
        if let Some(term) = &mut self.term {
            let [mut moved, mut image] = [memory::zeros(x.len())?, memory::zeros(x.len())?];
            arrangement.to_old(x, &mut moved);
            term(&moved, &mut image).map_err(Error::Term)?;
            arrangement.to_new(&image, &mut moved);
            y.iter_mut().zip(moved).for_each(|(y, image)| *y += image);
        }
        Ok(())
    }

    /// [`Backend::iterate`]. Only the host can call a term, so with one the loop runs here.
    pub fn iterate(
        &mut self,
        backend: &mut dyn Backend,
        arrangement: &Arrangement,
        options: &Options,
        job: &mut Job,
    ) -> Result<Run> {
        if self.term.is_none() {
            return backend.iterate(job.b, job.x, job.stop, job.progress);
        }
        let (backend, length) = (RefCell::new(backend), job.b.len());
        let operator = RefCell::new(self);
        let term = |x: &[f64], y: &mut [f64]| operator.borrow_mut().add_term(arrangement, x, y);
        let mut system = System {
            space: &mut Host(length),
            operator: &mut |x: &[f64], y: &mut [f64]| {
                operator
                    .borrow_mut()
                    .product(*backend.borrow_mut(), arrangement, x, y)
            },
            preconditioner: &mut |r: &[f64], z: &mut [f64]| {
                backend.borrow_mut().apply_with(r, z, &mut &term)
            },
            communicator: &Alone,
        };
        Krylov::new(options, length).run(&mut system, job)
    }
}
