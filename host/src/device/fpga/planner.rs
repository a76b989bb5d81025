//! The analysis: one plan for the factors and the matrix, scheduled or taken from a file.

use std::sync::Arc;

use ilufab_rdf::native::{Plan, PlanTerms, Term};

use super::device::{Factors, Hardware, HardwareFactors, HardwareMatrix, Written};
use super::driver::{Driver, check_block_fits};
use super::factor::OnChip;
use super::host_factors::OnHost;
use super::packing::{FactorMap, MatrixMap};
use super::resident::Resident;
use super::schedule::{self, Job};
use super::space::Space;
use super::split::{Addresses, Sweeps};
use super::transport::Transport;
use crate::device::factoriser::{Factoriser, MakeFactoriser};
use crate::device::threads::Threads;
use crate::error::{Error, Result};
use crate::method::device::{FactorKind, Planner};
use crate::options::{Factorise, Method, Options, Precision, Precond};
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
            && !matches!(self.options.precond, Precond::Cpr | Precond::CprDilu)
            && matrix == pattern;
        let (options, threads) = (self.options, self.driver.threads.clone());
        let (config, addresses) = (&options.config, factoriser.addresses()?);
        let both = (splits.then(|| Addresses::of(&*factoriser, &addresses))).transpose()?;
        let schedule = |both| threads.install(|| Sweeps::new(config, &pattern, both))?;
        let split = both.as_ref().map(schedule).transpose()?;

        let (on_chip, mut chip) = (factorises_on_chip(options, kind)?, None);
        let extend = |driver: &Driver, space: &mut Space, has_split: bool| {
            if !on_chip {
                return Ok(());
            }
            let (mut grown, split) = (space.clone(), split.as_ref().filter(|_| has_split));
            let plain = (plan, &terms, matrix == pattern);
            let made = threads
                .install(|| OnChip::new(config, (&pattern, kind), plain, split, &mut grown))??;
            // If it was asked for and lacks room, opening the board says by how much.
            if options.factorise.is_some() || driver.holds(&made.at_most(config, grown.clone())) {
                (*space, chip) = (grown, Some(made));
            }
            Ok(())
        };
        let blocks = (options.factors, self.block_size);
        let mut resident = Resident::new(self.driver, plan, split.as_ref(), blocks, extend)?;
        let factors = match chip {
            Some(mut chip) => {
                chip.write_schedules(&mut resident.driver)?;
                Factors::Chip(Box::new(chip))
            }
            None => Factors::Host(OnHost {
                plain: [
                    FactorMap::new(lower, &pattern, &addresses, &terms[0])?,
                    FactorMap::new(upper, &pattern, &addresses, &terms[1])?,
                ],
                split: match split.zip(both) {
                    Some((split, both)) => {
                        threads.install(|| split.block_maps(&pattern, &both))??
                    }
                    None => Vec::new(),
                },
                factoriser,
                pattern,
            }),
        };
        Ok(Hardware {
            matrix_map: MatrixMap::new(&matrix, &terms[2])?,
            is_twin: false,
            written: [Written::Sent; 3],
            resident,
            factors,
            is_stored,
        })
    }
}

/// The lanes compute in `f64`, and cannot round to `f32`.
fn factorises_on_chip(options: &Options, kind: FactorKind) -> Result<bool> {
    match (options.factorise, options.factors) {
        _ if kind == FactorKind::Identity => Ok(false),
        (Some(Factorise::Device), Precision::F32) => Err(Error::Unsupported(
            "the hardware cannot round its factors to f32; factorise on the host".into(),
        )),
        (Some(Factorise::Host), _) | (None, Precision::F32) => Ok(false),
        (Some(Factorise::Device) | None, Precision::F64) => Ok(true),
    }
}
