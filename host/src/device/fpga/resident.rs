//! A plan that stays on the board, and the launches that use it. It needs no matrix.

use ilufab_rdf::memory::GATHER_PORT;
use ilufab_rdf::native::{Direction, Placement, Plan, Sweep};
use ilufab_rdf::report::Account;

use super::driver::Driver;
use super::launches;
use super::program::bicgstab;
use super::program::plain::{Map, PlainForm, Vectors};
use super::program::recording::Recording;
use super::program::split::SplitForm;
use super::program::writer::Program;
use super::space::{Pass, Space, Vector};
use super::split::{Split, Sweeps};
use super::tally::Tally;
use super::wells::{Couplings, WellSweeps};
use crate::device::cycles::Cycles;
use crate::device::timeline::Journal;
use crate::error::Result;
use crate::method::device::Job;
use crate::method::run::{End, Run};
use crate::options::Precision;
use crate::sparse::wells::Wells;

/// The blocks that are written together.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    /// The plain form's product.
    Matrix,
    /// Its lower and upper sweep.
    Factors,
    /// The split form's sweeps.
    Split,
}

pub struct Resident {
    pub driver: Driver,
    pub map: Map,
    pub split: Option<Split>,
    /// Whether the latest sweeps were the split form's.
    pub ran_split: bool,
    pub block_size: usize,
    tally: Tally,
    pub placement: Placement,
    /// What the matrix and the vectors take. Wells come after it.
    space: Space,
    /// Vectors that nobody has asked for yet.
    spare: Vec<Vector>,
    couplings: Option<Couplings>,
    wells: Option<WellSweeps>,
    /// The operations that have yet to run.
    pending: Recording,
}

impl Resident {
    /// Lays out and writes a validated plan, all but its blocks. Before the board is opened,
    /// `extend` may take more room; it is told whether the split form has found its own.
    pub fn new(
        mut driver: Driver,
        plan: &Plan,
        split: Option<&Sweeps>,
        (factors, block_size): (Precision, usize),
        extend: impl FnOnce(&Driver, &mut Space, bool) -> Result<()>,
    ) -> Result<Self> {
        let placement = plan.placement.clone();
        let (combine, dot) = (Sweep::combine(&placement), Sweep::dot(&placement));
        let mut space = Space::new(&driver.config);
        let [lower, upper, product] = space.passes([
            (&plan.lower, factors),
            (&plan.upper, factors),
            (&plan.product, Precision::F64),
        ]);
        let map = Map {
            lower,
            upper,
            product,
            combine: space.pass(&combine, Precision::F64),
            dot: space.pass(&dot, Precision::F64),
            vectors: Vectors::new(&mut space, &placement),
            wells: None,
            first_stage: None,
        };
        let split = split.and_then(|sweeps| Split::lay_out(&driver, &mut space, sweeps));
        extend(&driver, &mut space, split.is_some())?;
        driver.open(&space)?;
        let (split, schedules) = split.unzip();
        for (pass, sweep) in schedules.iter().flatten() {
            driver.write_schedule(pass, sweep)?;
        }
        driver.write_schedule(&map.lower, &plan.lower)?;
        driver.write_schedule(&map.upper, &plan.upper)?;
        driver.write_schedule(&map.product, &plan.product)?;
        driver.write_schedule(&map.combine, &combine)?;
        driver.write_schedule(&map.dot, &dot)?;
        driver.send()?;
        driver.journal = Journal::default();
        Ok(Self {
            spare: map.vectors.on_the_gather_port(),
            tally: Tally::default(),
            couplings: None,
            wells: None,
            pending: Recording::default(),
            ran_split: split.is_some(),
            driver,
            map,
            split,
            block_size,
            placement,
            space,
        })
    }

    /// Comes before new blocks are written, and counts cycles and bytes from zero.
    pub fn begin_step(&mut self) -> Result<()> {
        self.launch()?;
        (self.tally, self.driver.journal) = Default::default();
        Ok(())
    }

    /// Comes after them: the waiting so far was for the values.
    pub fn end_step(&mut self) {
        self.driver.journal.waited.swap(0, 1);
    }

    /// The sweeps whose blocks a part is.
    pub fn sweeps(&self, part: Part) -> Vec<&Pass> {
        match part {
            Part::Matrix => vec![&self.map.product],
            Part::Factors => vec![&self.map.lower, &self.map.upper],
            Part::Split => (self.split.iter().flat_map(|it| it.passes.sweeps())).collect(),
        }
    }

    /// Takes more room on the board, after the pending operations.
    pub fn grow<T>(&mut self, take: impl FnOnce(&mut Space) -> Result<T>) -> Result<T> {
        self.launch()?;
        let mut space = self.space.clone();
        let taken = take(&mut space)?;
        self.driver.reserve(&space)?;
        (self.space, self.wells) = (space, None);
        self.write_wells().map(|()| taken)
    }

    /// Runs a program of passes over blocks after the pending operations, and gives its log.
    pub fn factorise(&mut self, program: &Program) -> Result<Vec<f64>> {
        self.launch()?;
        self.driver.makes_blocks = true;
        let outcome = self.driver.run(program.words())?;
        self.tally.add_factor(&outcome.report);
        let [factorising, others] = &mut self.driver.journal.launches;
        (*factorising, *others) = (*factorising + 1, *others - 1);
        Ok(outcome.log)
    }

    /// Vectors on the gather port. The first are BiCGStab's own, which its runs overwrite.
    pub fn vectors(&mut self, direction: Direction, count: usize) -> Result<Vec<Vector>> {
        let fits = |vector: &Vector| vector.direction == direction;
        let missing = count.saturating_sub(self.spare.iter().filter(|it| fits(it)).count());
        if missing > 0 {
            let placement = self.placement.clone();
            let vector = |space: &mut Space| space.vector(&placement, GATHER_PORT, direction);
            let added: Vec<_> =
                self.grow(|space| Ok((0..missing).map(|_| vector(space)).collect()))?;
            self.spare.extend(added);
        }
        if self.wells.is_none() {
            self.write_wells()?;
        }
        Ok(self
            .spare
            .extract_if(.., |it| fits(it))
            .take(count)
            .collect())
    }

    /// Adds wells to the operator, in place of any earlier ones.
    pub fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        self.launch()?;
        self.couplings = (!wells.is_empty()).then(|| Couplings::new(&self.driver.config, wells));
        self.write_wells()
    }

    fn write_wells(&mut self) -> Result<()> {
        self.map.wells = None;
        let (driver, Some(couplings)) = (&mut self.driver, &self.couplings) else {
            return Ok(());
        };
        let sweeps = match self.wells.take().filter(|sweeps| sweeps.fits(couplings)) {
            Some(sweeps) => sweeps,
            None => WellSweeps::new(driver, self.space.clone(), &self.placement, couplings)?,
        };
        sweeps.write(driver, couplings)?;
        self.map.wells = Some(self.wells.insert(sweeps).passes.clone());
        Ok(())
    }

    /// Sets a vector, after the pending operations.
    pub fn write(&mut self, from: &[f64], to: Vector) -> Result<()> {
        self.launch()?;
        self.driver.write_vector(to, &self.placement, from)
    }

    /// Fetches a vector, after the pending operations.
    pub fn read(&mut self, from: Vector, to: &mut [f64]) -> Result<()> {
        self.launch()?;
        self.driver.read_vector(from, &self.placement, to)
    }

    /// Adds an operation to the pending ones. If those have to run first, it gives their log.
    pub fn record(&mut self, operation: impl FnOnce(&mut Recording, &Map)) -> Result<Vec<f64>> {
        let log = match self.pending.has_room() {
            true => Vec::new(),
            false => self.launch()?,
        };
        operation(&mut self.pending, &self.map);
        self.ran_split = false;
        Ok(log)
    }

    /// Runs the pending operations, and gives their log.
    pub fn launch(&mut self) -> Result<Vec<f64>> {
        let pending = std::mem::take(&mut self.pending);
        if pending.program.words().is_empty() {
            return Ok(Vec::new());
        }
        let outcome = self.driver.run(pending.program.words())?;
        self.tally.add(&outcome.report, &self.map.workloads());
        if pending.is_one_apply {
            self.tally.mark_apply(&outcome.report);
        }
        Ok(outcome.log)
    }

    /// Whether the operator is the matrix alone, and has a split form.
    pub fn can_split(&self) -> bool {
        self.split.is_some() && self.couplings.is_none()
    }

    /// One BiCGStab run in the plain form, from `x`. A cancelled run leaves `x` as it was.
    pub fn plain_run(&mut self, job: &mut Job) -> Result<Run> {
        let vectors = self.map.vectors;
        self.write(job.b, vectors.r)?;
        let has_guess = job.x.iter().any(|&value| value != 0.0);
        if has_guess {
            self.write(job.x, vectors.z)?;
        }
        let map = &self.map;
        let program =
            |leg: &_| bicgstab::solve(leg, |it, at| PlainForm::new(map, it, at, has_guess));
        self.ran_split = false;
        let kernel = (&mut self.driver, &mut self.tally);
        let run = launches::run(kernel, &map.workloads(), program, job.stop, job.progress)?;
        if run.end != End::Cancelled {
            self.read(vectors.x, job.x)?;
        }
        Ok(run)
    }

    /// One BiCGStab run in the split form, from zero. It needs [`Self::can_split`].
    pub fn split_run(&mut self, job: &mut Job) -> Result<Run> {
        self.launch()?;
        let Split {
            passes, placement, ..
        } = self.split.as_ref().expect("there is a split form");
        self.driver
            .write_vector(passes.vectors.r, placement, job.b)?;
        let program = |leg: &_| bicgstab::solve(leg, |it, at| SplitForm::new(passes, it, at));
        self.ran_split = true;
        let kernel = (&mut self.driver, &mut self.tally);
        let run = launches::run(kernel, &passes.workloads(), program, job.stop, job.progress)?;
        if run.end != End::Cancelled {
            self.driver
                .read_vector(passes.vectors.x, placement, job.x)?;
        }
        Ok(run)
    }

    pub fn cycles(&self) -> Cycles {
        let passes = match self.split.as_ref().filter(|_| self.ran_split) {
            Some(Split { passes, .. }) => [&passes.lower, &passes.upper, &passes.residual],
            None => [&self.map.lower, &self.map.upper, &self.map.product],
        };
        let accounts = [Account::Lower, Account::Upper, Account::Product];
        let passes: Vec<_> = accounts.into_iter().zip(passes).collect();
        (self.tally).cycles(&self.driver, self.block_size, &passes)
    }
}
