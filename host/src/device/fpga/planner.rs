//! The analysis: one plan for the factors and the matrix, scheduled or taken from a file.

use std::sync::Arc;

use ilufab_rdf::native::{Plan, PlanTerms, Term};

use super::device::{Hardware, HardwareFactors, HardwareMatrix, Unwritten};
use super::driver::{Driver, check_block_fits};
use super::packing::{FactorMap, MatrixMap};
use super::resident::Resident;
use super::schedule::{self, Job};
use super::split::{Addresses, Sweeps};
use super::transport::Transport;
use crate::device::factoriser::{Factoriser, MakeFactoriser};
use crate::device::threads::Threads;
use crate::error::{Error, Result};
use crate::method::device::{FactorKind, Planner};
use crate::options::{Method, Options, Precision};
use crate::sparse::matrix::Pattern;

/// A plan that may save the scheduling.
#[derive(Clone, Copy)]
pub struct StoredPlan<'a> {
    pub plan: &'a Plan,
    /// Whether one that does not fit is an error. Otherwise the pattern is scheduled anew.
    pub is_required: bool,
}

/// The hardware holds one matrix and one set of factors, whose sweeps are scheduled side by side
/// once both are known.
pub struct HardwarePlanner<'a> {
    whole: &'a Pattern,
    block_size: usize,
    options: &'a Options,
    driver: Driver,
    make_factoriser: MakeFactoriser<'a>,
    stored: Option<StoredPlan<'a>>,
    matrices: Vec<Arc<Pattern>>,
    factors: Vec<(Arc<Pattern>, FactorKind, Box<dyn Factoriser>)>,
}

impl<'a> HardwarePlanner<'a> {
    pub fn new(
        whole: &'a Pattern,
        block_size: usize,
        options: &'a Options,
        (transport, threads): (Box<dyn Transport>, &Threads),
        make_factoriser: MakeFactoriser<'a>,
        stored: Option<StoredPlan<'a>>,
    ) -> Result<Self> {
        check_block_fits(&options.config, block_size)?;
        Ok(Self {
            driver: Driver::new(options.config, transport, threads),
            matrices: Vec::new(),
            factors: Vec::new(),
            whole,
            block_size,
            options,
            make_factoriser,
            stored,
        })
    }

    /// The terms of the stored plan, if there is one that does these jobs on these patterns.
    fn prove(&self, sweeps: [(Job, &Pattern); 3]) -> Result<Option<(&'a Plan, PlanTerms)>> {
        let Some(StoredPlan { plan, is_required }) = self.stored else {
            return Ok(None);
        };
        let fits = |((job, pattern), lanes): ((Job, &Pattern), &Vec<Vec<Term>>)| {
            let rows = 0..pattern.rows() as u32;
            let mut needed: Vec<_> = rows.flat_map(|row| job.terms(pattern, row)).collect();
            let mut planned = lanes.concat();
            needed.sort_unstable();
            planned.sort_unstable();
            needed == planned
        };
        match plan.validate(&self.options.config) {
            Ok(terms) if std::iter::zip(sweeps, &terms).all(fits) => Ok(Some((plan, terms))),
            _ if !is_required => Ok(None),
            Ok(_) => Err(Error::Unsupported(
                "the plan was made for another pattern or preconditioner".into(),
            )),
            Err(error) => Err(error.into()),
        }
    }
}

impl Planner for HardwarePlanner<'_> {
    type Device = Hardware;

    fn matrix(&mut self, pattern: &Arc<Pattern>) -> Result<HardwareMatrix> {
        self.matrices.push(pattern.clone());
        Ok(HardwareMatrix::default())
    }

    fn factors(&mut self, pattern: &Arc<Pattern>, kind: FactorKind) -> Result<HardwareFactors> {
        let factoriser = (self.make_factoriser)(pattern, kind)?;
        self.factors.push((pattern.clone(), kind, factoriser));
        Ok(HardwareFactors)
    }

    fn finish(mut self) -> Result<Hardware> {
        let (Ok([matrix]), Ok([(pattern, kind, factoriser)])) = (
            <[_; 1]>::try_from(std::mem::take(&mut self.matrices)),
            <[_; 1]>::try_from(std::mem::take(&mut self.factors)),
        ) else {
            let message = "the hardware holds one matrix and one set of factors";
            return Err(Error::Unsupported(message.into()));
        };
        let [lower, upper, product] = Job::of_plan(kind);
        let sweeps = [(lower, &*pattern), (upper, &*pattern), (product, &*matrix)];
        let (stored, fresh) = (self.prove(sweeps)?, &mut None);
        let is_stored = stored.is_some();
        let (plan, terms) = match stored {
            Some(proved) => proved,
            None => {
                let (config, threads) = (&self.options.config, &self.driver.threads);
                let (plan, terms) = schedule::validated_plan(config, self.whole, sweeps, threads)?;
                (&*fresh.insert(plan), terms)
            }
        };
        // Rounded factors would be another operator in that form, and GMRES has no use for it.
        let splits = (self.options.method, self.options.factors)
            == (Method::Bicgstab, Precision::F64)
            && kind != FactorKind::Identity
            && matrix == pattern;
        let addresses = factoriser.addresses()?;
        let split = splits.then(|| {
            let (config, both) = (
                &self.options.config,
                Addresses::of(&*factoriser, &addresses)?,
            );
            (self.driver.threads).install(|| Sweeps::new(config, &pattern, &both))?
        });
        Ok(Hardware {
            resident: Resident::new(
                self.driver,
                plan,
                split.transpose()?,
                self.options.factors,
                self.block_size,
            )?,
            factor_maps: [
                FactorMap::new(lower, &pattern, &addresses, &terms[0])?,
                FactorMap::new(upper, &pattern, &addresses, &terms[1])?,
            ],
            matrix_map: MatrixMap::new(&matrix, &terms[2])?,
            factor_pattern: pattern,
            factoriser,
            is_twin: false,
            unwritten: Unwritten::default(),
            is_stored,
        })
    }
}
