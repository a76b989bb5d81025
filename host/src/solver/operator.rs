//! What the operator holds beside the matrix: wells, and a term of the caller's own.

use super::coupled;
use super::residual::{Estimate, TrueResidual};
use super::term::CallersTerm;
use crate::device::backend::Backend;
use crate::error::Result;
use crate::method::coupling::{Alone, Communicator, Coupling};
use crate::method::device::Job;
use crate::method::run::Run;
use crate::options::Options;
use crate::sparse::arrangement::Arrangement;
use crate::sparse::matrix::norm;
use crate::sparse::matrix::residual::Additions;
use crate::sparse::wells::Wells;

/// The operator, in the caller's numbering.
pub struct Operator<'a> {
    values: &'a [f64],
    pub wells: Option<&'a Wells>,
    pub term: Option<CallersTerm<'a>>,
    /// The processes that the term ties this one to, and the unknowns of all.
    pub others: Option<(&'a dyn Communicator, usize)>,
}

impl<'a> Operator<'a> {
    /// The matrix alone.
    pub fn new(values: &'a [f64]) -> Self {
        Self {
            values,
            wells: None,
            term: None,
            others: None,
        }
    }

    /// The same for a shorter time.
    pub fn reborrow(&mut self) -> Operator<'_> {
        Operator {
            values: self.values,
            wells: self.wells,
            term: self.term.as_mut().map(CallersTerm::reborrow),
            others: self.others,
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
            term.add(-1.0, None, x, r)?;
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
        if let Some(term) = &mut self.term {
            term.add(1.0, arrangement.permutation(), x, y)?;
        }
        Ok(())
    }

    /// [`Backend::iterate`]. With a term, the loop may have to run on the host.
    pub fn iterate(
        &mut self,
        backend: &mut dyn Backend,
        arrangement: &Arrangement,
        options: &Options,
        job: &mut Job,
    ) -> Result<Run> {
        let Some(term) = &mut self.term else {
            return backend.iterate(job.b, job.x, job.stop, job.progress);
        };
        let (communicator, unknowns) = self.others.unwrap_or((&Alone, job.b.len()));
        term.lend(arrangement.permutation(), job.b.len(), |term| {
            let coupling = &mut Coupling {
                term,
                communicator,
                unknowns,
            };
            coupled::iterate(Some(backend), options, coupling, job)
        })
    }
}
