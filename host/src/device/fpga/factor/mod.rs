//! Factorisation on chip. A Newton step sends the matrix once, to its [`Store`]. One pass over blocks
//! [eliminates](elimination), and one for each sweep writes that sweep's [`streams`].

mod agenda;
mod elimination;
mod store;
mod streams;
mod tasks;

use std::sync::Arc;

use ilufab_rdf::Config;
use ilufab_rdf::fused::TOTALS;
use ilufab_rdf::memory::GATHER_PORT;
use ilufab_rdf::native::{Direction, LaneSchedule, Placement, Plan, PlanTerms, Term};
use ilufab_rdf::program::Extent;
use rayon::prelude::*;

use super::driver::Driver;
use super::packing::position;
use super::program::writer::Program;
use super::resident::{Part, Resident};
use super::space::{BlockSchedule, Space};
use super::split::{self, Sweeps};
use crate::error::{Error, FactorError, Result};
use crate::method::device::FactorKind;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::with_block_size;
use store::Store;
use streams::{Recipe, Sources, Wanted, wanted};
use tasks::{Made, Results, Tasks};

/// The words of schedule that a block of the pattern may need in the plain form's passes.
const PLAIN_WORDS: usize = 6;

/// A pass's place on the board, and its lanes' schedules.
type Placed = (BlockSchedule, Vec<LaneSchedule>);

/// A pattern's factorisation as passes of the lanes.
pub struct OnChip {
    pattern: Arc<Pattern>,
    store: Store,
    results: Results,
    elimination: BlockSchedule,
    /// The matrix, and the elimination's results.
    arrays: [Extent; 2],
    /// For each sweep of each [`Part`], its blocks until the part is first needed, and then the pass
    /// that makes them.
    wanted: [Vec<Vec<Wanted>>; 3],
    passes: [Vec<BlockSchedule>; 3],
    /// The schedules that the board is yet to get.
    unwritten: Vec<Placed>,
    /// The [`Driver::faults`] there had been when the results were made, if they are the matrix's.
    eliminated: Option<usize>,
}

impl OnChip {
    /// Schedules the elimination and the first form, and lays them out in `space`. `plan` has a
    /// product with the same pattern if `is_twin`.
    pub fn new(
        config: &Config,
        (pattern, kind): (&Arc<Pattern>, FactorKind),
        (plan, terms, is_twin): (&Plan, &PlanTerms, bool),
        split: Option<&Sweeps>,
        space: &mut Space,
    ) -> Result<Self> {
        let of_split = |sweeps: &Sweeps| {
            let parts = sweeps.parts().into_par_iter();
            let each =
                parts.map(|(it, recipe)| wanted(pattern, it, |term| Recipe::Split(recipe(term))));
            each.collect::<Result<Vec<_>>>()
        };
        let of_split = split.map(of_split).transpose()?.unwrap_or_default();
        let lower = |_: &Term| Recipe::Split(split::Recipe::LessFactor);
        let upper = |term: &Term| match term.from_output {
            true => Recipe::Upper,
            false => Recipe::Split(split::Recipe::Pivot),
        };
        let of_factors = vec![
            wanted(pattern, (&plan.lower, &terms[0]), lower)?,
            wanted(pattern, (&plan.upper, &terms[1]), upper)?,
        ];
        let product = || wanted(pattern, (&plan.product, &terms[2]), |_| Recipe::Matrix);
        let of_matrix = Vec::from_iter(is_twin.then(product).transpose()?);

        let placement: &Placement = split.map_or(&plan.placement, |it| &it.placement);
        // The split form's upper sweep takes its blocks from the matrix one after another.
        let first = of_split.get(1).into_iter().flatten();
        let store = Store::new(
            pattern,
            placement,
            first.map(|it| (it.row, it.position as usize)),
        )?;
        let order = placement.layout(Direction::Forward).order();
        let mut tasks = Tasks::new(pattern, &store, kind)?;
        let pass = elimination::schedule(config, &mut tasks, &order, split.is_some())?;
        let results = tasks.results;

        let area = config.block.pow(2);
        let lengths = [store.lengths().max().unwrap_or(0), results.longest];
        let lanes = pass.encode(config);
        let elimination = space.block_schedule(config.block * pass.steps, &lanes);
        let mut chip = Self {
            arrays: lengths.map(|blocks| space.array(area * blocks)),
            wanted: [of_matrix, of_factors, of_split],
            passes: Default::default(),
            unwritten: vec![(elimination, lanes)],
            pattern: pattern.clone(),
            eliminated: None,
            elimination,
            store,
            results,
        };
        let first: &[_] = match split {
            Some(_) => &[Part::Split],
            None => &[Part::Matrix, Part::Factors],
        };
        for &part in first {
            let passes = chip.schedule(config, part, space)?;
            chip.adopt(part, passes);
        }
        Ok(chip)
    }

    /// `space` with room for the passes that are not scheduled yet.
    pub fn at_most(&self, config: &Config, mut space: Space) -> Space {
        if !self.wanted[Part::Factors as usize].is_empty() {
            let words = PLAIN_WORDS * self.pattern.blocks() / config.lanes;
            (0..config.block).for_each(|port| _ = space.take(port, words));
        }
        space
    }

    fn schedule(&self, config: &Config, part: Part, space: &mut Space) -> Result<Vec<Placed>> {
        let sweeps = &self.wanted[part as usize];
        let sources = Sources {
            pattern: &self.pattern,
            store: &self.store,
            results: &self.results,
        };
        let schedule = |wanted: &Vec<_>| {
            let pass = sources.schedule(config, wanted)?;
            Ok((config.block * pass.steps, pass.encode(config)))
        };
        let passes: Vec<_> = sweeps.par_iter().map(schedule).collect::<Result<_>>()?;
        let place = |(slots, lanes): (usize, Vec<_>)| (space.block_schedule(slots, &lanes), lanes);
        Ok(passes.into_iter().map(place).collect())
    }

    fn adopt(&mut self, part: Part, passes: Vec<Placed>) {
        self.wanted[part as usize] = Vec::new();
        self.passes[part as usize] = passes.iter().map(|it| it.0).collect();
        self.unwritten.extend(passes);
    }

    /// Writes the schedules that the board lacks.
    pub fn write_schedules(&mut self, driver: &mut Driver) -> Result<()> {
        for (pass, lanes) in &self.unwritten {
            driver.write_words([pass.slot_words, pass.gather_list], lanes)?;
        }
        self.unwritten = Vec::new();
        driver.send_apart()
    }

    /// Sends the matrix, in one pass over its values. Each lane's part travels while the next is packed.
    pub fn load(&mut self, driver: &mut Driver, side: usize, values: &[f64]) -> Result<()> {
        self.eliminated = None;
        let (padded, mut finite) = (driver.config.block, true);
        let (start, threads) = (self.arrays[0].words().start, driver.threads.clone());
        let part = |(lane, blocks): (usize, usize)| {
            let buffer = driver.config.buffer(lane, GATHER_PORT);
            (buffer, start..start + blocks * padded * padded)
        };
        let parts: Vec<_> = self.store.lengths().enumerate().map(part).collect();
        let pack = |lane, words: &mut [u64]| with_block_size!(side, B => self.store.pack::<B>(values, (lane, padded), words));
        threads
            .install(|| driver.stream(&parts, &mut |lane, words| finite &= pack(lane, words)))??;
        // The solver finds the value, and names its place.
        finite
            .then_some(())
            .ok_or(FactorError::Overflow { row: 0 }.into())
    }

    /// Whether these are the values that it last sent.
    pub fn holds(&self, driver: &mut Driver, side: usize, values: &[f64]) -> Result<bool> {
        let padded = driver.config.block;
        let lanes = driver.host_lanes(GATHER_PORT, self.arrays[0])?;
        Ok(lanes.into_iter().enumerate().all(|(lane, words)| {
            with_block_size!(side, B => self.store.holds::<B>(values, (lane, padded), words))
        }))
    }

    /// Makes these parts' blocks in one launch, which factorises first if it has to.
    pub fn write(&mut self, resident: &mut Resident, parts: &[Part]) -> Result<()> {
        let (config, threads) = (resident.driver.config, resident.driver.threads.clone());
        for &part in parts {
            if !self.wanted[part as usize].is_empty() {
                let schedule =
                    |space: &mut _| threads.install(|| self.schedule(&config, part, space))?;
                let passes = resident.grow(schedule)?;
                self.adopt(part, passes);
            }
        }
        self.write_schedules(&mut resident.driver)?;

        let mut program = Program::default();
        let eliminates = self.eliminated != Some(resident.driver.faults);
        if eliminates {
            let [squares, scratch] = [0.0; 2].map(|value| program.variable(value));
            program.eliminate(&self.elimination, self.arrays);
            program.totals(squares, 0..TOTALS, scratch);
            program.log(squares);
        }
        for &part in parts {
            let passes = self.passes[part as usize].iter().zip(resident.sweeps(part));
            for (pass, sweep) in passes.filter(|it| it.0.slots > 0) {
                program.make_blocks(pass, self.arrays, sweep);
            }
        }
        let log = resident.factorise(&program)?;
        if log.len() != usize::from(eliminates) {
            return Err(Error::Device(
                "the kernel's log lacks the pivots' check".into(),
            ));
        }
        if log.iter().any(|squares| squares.is_nan()) {
            return Err(self.first_failure(&mut resident.driver)?);
        }
        self.eliminated = Some(resident.driver.faults);
        Ok(())
    }

    /// A pivot that fails spoils only later rows, so the first is where a sequential elimination stops.
    fn first_failure(&self, driver: &mut Driver) -> Result<Error> {
        let area = driver.config.block.pow(2);
        driver.fetch_lanes(GATHER_PORT, self.arrays[1])?;
        let lanes = driver.host_lanes(GATHER_PORT, self.arrays[1])?;
        let is_finite = |row: usize, made| {
            let place = self
                .results
                .place(position(&self.pattern, row as u32, row as u32), made);
            let first = area * place.expect("each row has a pivot") as usize;
            let words = &lanes[usize::from(self.store.lane(row as u32))][first..first + area];
            words.iter().all(|&word| f64::from_bits(word).is_finite())
        };
        let failed = (0..self.pattern.rows()).find(|&row| !is_finite(row, Made::Scaled));
        Ok(match failed {
            Some(row) if is_finite(row, Made::Changed) => FactorError::SingularPivot { row }.into(),
            Some(row) => FactorError::Overflow { row }.into(),
            None => Error::Device("the kernel reports a bad pivot, but all are sound".into()),
        })
    }
}
