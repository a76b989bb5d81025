//! The back end of `sim` and `fpga`.

use std::sync::Arc;
use std::time::Instant;

use ilufab_rdf::native::{Plan, PlanTerms, Term};

use super::blocks::Recipe;
use super::check_block_fits;
use super::resident::Resident;
use super::schedule::{self, Job};
use super::tally::Tally;
use super::transport::Transport;
use crate::device::backend::{Backend, Cycles, UpdateSeconds};
use crate::device::cpu::factoriser::Factoriser;
use crate::error::{Error, Result};
use crate::method::factor::FactorError;
use crate::method::krylov::{Progress, Run, Stop};
use crate::options::Options;
use crate::sparse::matrix::block::with_block_size;
use crate::sparse::matrix::{Pattern, check_length};
use crate::sparse::wells::Wells;

/// A solver on the hardware. The host factorises; all else runs on chip.
///
/// Unlike the other back ends, its [`iterate`](Backend::iterate) also takes an initial guess.
pub struct Accelerator {
    resident: Resident,
    pattern: Arc<Pattern>,
    factors: Factoriser,
    /// Of the lower, upper and product sweeps.
    recipes: [Recipe; 3],
    block_size: usize,
}

impl Accelerator {
    /// Schedules a pattern that stores its whole diagonal.
    pub fn new(
        pattern: Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<Self> {
        check_block_fits(&options.config, block_size)?;
        let factors = Factoriser::new(&pattern, block_size, options)?;
        let (plan, terms) = schedule::validated_plan(&pattern, options)?;
        Self::load(
            pattern, factors, block_size, options, transport, &plan, &terms,
        )
    }

    /// Takes a stored plan instead of scheduling, and refuses one of another pattern.
    pub fn with_plan(
        pattern: Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
        plan: &Plan,
    ) -> Result<Self> {
        let terms = Self::prove(plan, &pattern, options)?;
        Self::with_proved(pattern, block_size, options, transport, plan, &terms)
    }

    /// The terms of a plan, if the hardware can run it and they are those of `pattern`.
    pub(crate) fn prove(plan: &Plan, pattern: &Pattern, options: &Options) -> Result<PlanTerms> {
        let terms = plan.validate(&options.config)?;
        let fits = |(job, lanes): (Job, &Vec<Vec<Term>>)| {
            let rows = 0..pattern.rows() as u32;
            let mut needed: Vec<_> = rows.flat_map(|row| job.terms(pattern, row)).collect();
            let mut planned = lanes.concat();
            needed.sort_unstable();
            planned.sort_unstable();
            needed == planned
        };
        if !std::iter::zip(Job::of_plan(options.precond), &terms).all(fits) {
            return Err(Error::Unsupported(
                "the plan was made for another pattern or preconditioner".into(),
            ));
        }
        Ok(terms)
    }

    /// [`Self::with_plan`], after [`Self::prove`].
    pub(crate) fn with_proved(
        pattern: Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
        plan: &Plan,
        terms: &PlanTerms,
    ) -> Result<Self> {
        check_block_fits(&options.config, block_size)?;
        let factors = Factoriser::new(&pattern, block_size, options)?;
        Self::load(
            pattern, factors, block_size, options, transport, plan, terms,
        )
    }

    fn load(
        pattern: Arc<Pattern>,
        factors: Factoriser,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
        plan: &Plan,
        terms: &PlanTerms,
    ) -> Result<Self> {
        let resident = Resident::new(options, transport, plan, block_size)?;
        let (jobs, spots) = (Job::of_plan(options.precond), factors.spots());
        Ok(Self {
            recipes: std::array::from_fn(|k| Recipe::new(jobs[k], &pattern, &spots, &terms[k])),
            resident,
            pattern,
            factors,
            block_size,
        })
    }

    /// The way to the board.
    pub fn transport(&mut self) -> &mut dyn Transport {
        self.resident.kernel.transport.as_mut()
    }

    fn pack<const B: usize>(&mut self) -> Result<(), FactorError> {
        let Resident { kernel, map, .. } = &mut self.resident;
        for (pass, recipe) in [&map.lower, &map.upper, &map.product]
            .into_iter()
            .zip(&self.recipes)
        {
            let stream = |lane| recipe.stream::<B>(&self.factors, lane);
            if let Some(unfit) = kernel.write_blocks(pass, stream) {
                let row = recipe.row(&self.pattern, &self.factors.spots(), unfit);
                return Err(FactorError::OutOfF32Range { row });
            }
        }
        Ok(())
    }
}

impl Backend for Accelerator {
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds> {
        let start = Instant::now();
        let expected = self.pattern.blocks() * self.block_size.pow(2);
        check_length("the array of values", expected, values.len())?;
        self.factors.factorise(values)?;
        let factor = start.elapsed().as_secs_f64();
        with_block_size!(self.block_size, B => self.pack::<B>())?;
        self.resident.tally = Tally::default();
        let pack = start.elapsed().as_secs_f64() - factor;
        Ok(UpdateSeconds { factor, pack })
    }

    fn checks_values(&self) -> bool {
        true
    }

    fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        self.resident.apply(r, z)
    }

    fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        self.resident.set_wells(wells)
    }

    fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        self.resident.product(x, y)
    }

    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        self.resident.iterate(b, x, stop, progress)
    }

    fn device(&self) -> String {
        self.resident.kernel.transport.describe()
    }

    fn cycles(&self) -> Option<Cycles> {
        Some(self.resident.cycles())
    }
}
