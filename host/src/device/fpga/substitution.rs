//! A triangular solve on the hardware: one sweep.

use std::sync::Arc;

use ilufab_rdf::Config;
use ilufab_rdf::memory::GATHER_PORT;
use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::Placement;
use ilufab_rdf::report::Account;

use super::driver::{Driver, check_block_fits};
use super::packing::FactorMap;
use super::program::writer::Program;
use super::schedule::{self, Job, Rules};
use super::space::{Pass, Space, Vector};
use super::tally::Tally;
use super::transport::Transport;
use crate::device::backend::{Triangle, TriangularBackend};
use crate::device::cycles::Cycles;
use crate::device::factoriser::{Factoriser, MakeFactoriser};
use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::options::Precision;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::with_block_size;

/// Forward or backward substitution on the hardware.
pub struct Substitution {
    driver: Driver,
    placement: Placement,
    pass: Pass,
    b: Vector,
    x: Vector,
    triangle: Box<dyn Factoriser>,
    blocks: FactorMap,
    account: Account,
    block_size: usize,
    tally: Tally,
}

impl Substitution {
    /// Schedules a pattern that lies within `triangle` and stores its whole diagonal.
    pub fn new(
        pattern: &Arc<Pattern>,
        block_size: usize,
        triangle: Triangle,
        config: &Config,
        (transport, threads): (Box<dyn Transport>, &Threads),
        make_factoriser: MakeFactoriser,
    ) -> Result<Self> {
        check_block_fits(config, block_size)?;
        let (job, direction, account) = match triangle {
            Triangle::Lower => (Job::Lower, Forward, Account::Lower),
            Triangle::Upper => (Job::Upper, Backward, Account::Upper),
        };
        let triangle = make_factoriser(pattern, FactorKind::Identity)?;
        let placement = schedule::place(config, pattern);
        let layout = placement.layout(direction);
        let sweep = schedule::sweep(config, layout, layout, Rules::default(), |row| {
            job.terms(pattern, row)
        });
        let terms = sweep.validate(config, &placement)?;
        let mut space = Space::new(config);
        let pass = space.pass(&sweep, Precision::F64);
        let [b, x] = [(); 2].map(|()| space.vector(&placement, GATHER_PORT, direction));
        let mut driver = Driver::new(*config, transport, threads);
        driver.open(&space)?;
        driver.write_schedule(&pass, &sweep)?;
        driver.send()?;
        Ok(Self {
            blocks: FactorMap::new(job, pattern, &triangle.addresses()?, &terms)?,
            triangle,
            tally: Tally::default(),
            driver,
            placement,
            pass,
            b,
            x,
            account,
            block_size,
        })
    }
}

impl TriangularBackend for Substitution {
    fn update(&mut self, values: &[f64]) -> Result<()> {
        self.triangle.take_triangle(values)?;
        let (blocks, arrays) = (&self.blocks, self.triangle.arrays());
        with_block_size!(self.block_size, B => {
            self.driver.write_blocks(&self.pass, |lane| blocks.stream::<B>(arrays, lane))?;
        });
        (self.tally, self.driver.journal) = Default::default();
        Ok(())
    }

    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()> {
        let mut program = Program::default();
        program.account(self.account);
        program.sweep(&self.pass, self.b, &[self.x]);
        self.driver.write_vector(self.b, &self.placement, b)?;
        let report = self.driver.run(program.words())?.report;
        self.tally
            .add(&report, &[(self.account, self.pass.workload)]);
        self.tally.mark_apply(&report);
        self.driver.read_vector(self.x, &self.placement, x)
    }

    fn device(&self) -> String {
        self.driver.transport.describe()
    }

    fn cycles(&self) -> Option<Cycles> {
        Some(
            self.tally
                .cycles(&self.driver, self.block_size, &[(self.account, &self.pass)]),
        )
    }
}
