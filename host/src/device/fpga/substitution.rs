//! A triangular solve on the hardware: one sweep.

use std::sync::Arc;

use ilufab_rdf::memory::GATHER_PORT;
use ilufab_rdf::native::Direction::{Backward, Forward};
use ilufab_rdf::native::Placement;
use ilufab_rdf::report::Account;

use super::blocks::Recipe;
use super::check_block_fits;
use super::kernel::Kernel;
use super::program::Program;
use super::schedule::{self, Job};
use super::space::{Pass, Space, Vector};
use super::tally::Tally;
use super::transport::Transport;
use crate::device::backend::{Cycles, Triangle, TriangularBackend};
use crate::device::cpu::factoriser::Factoriser;
use crate::error::Result;
use crate::options::{Options, Precision, Precond};
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::with_block_size;

/// Forward or backward substitution on the hardware.
pub struct Substitution {
    kernel: Kernel,
    placement: Placement,
    pass: Pass,
    b: Vector,
    x: Vector,
    triangle: Factoriser,
    recipe: Recipe,
    account: Account,
    block_size: usize,
    tally: Tally,
}

impl Substitution {
    /// Schedules a pattern that lies within `triangle` and stores its whole diagonal.
    pub fn new(
        pattern: Arc<Pattern>,
        block_size: usize,
        triangle: Triangle,
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<Self> {
        let config = &options.config;
        check_block_fits(config, block_size)?;
        let (job, direction, account) = match triangle {
            Triangle::Lower => (Job::Lower, Forward, Account::Lower),
            Triangle::Upper => (Job::Upper, Backward, Account::Upper),
        };
        let as_it_is = Options {
            precond: Precond::None,
            factors: Precision::F64,
            ..*options
        };
        let triangle = Factoriser::new(&pattern, block_size, &as_it_is)?;
        let placement = schedule::place(config, &pattern);
        let layout = placement.layout(direction);
        let sweep = schedule::sweep(config, layout, layout, |row| job.terms(&pattern, row));
        let terms = sweep.validate(config, &placement)?;
        let mut space = Space::new(config);
        let pass = space.pass(&sweep, Precision::F64);
        let [b, x] = [(); 2].map(|()| space.vector(&placement, GATHER_PORT, direction));
        let mut kernel = Kernel::open(options, transport, &space)?;
        kernel.write_schedule(&pass, &sweep);
        Ok(Self {
            recipe: Recipe::new(job, &pattern, &triangle.spots(), &terms),
            triangle,
            tally: Tally::default(),
            kernel,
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
        let (recipe, values) = (&self.recipe, &self.triangle);
        with_block_size!(self.block_size, B => {
            self.kernel.write_blocks(&self.pass, |lane| recipe.stream::<B>(values, lane));
        });
        self.tally = Tally::default();
        Ok(())
    }

    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()> {
        let mut program = Program::default();
        program.account(self.account);
        program.sweep(&self.pass, self.b, &[self.x]);
        self.kernel.write_vector(self.b, &self.placement, b);
        let report = self.kernel.run(program.words())?;
        self.tally
            .add(&report, &[(self.account, self.pass.workload)]);
        self.tally.mark_apply(&report);
        self.kernel.read_vector(self.x, &self.placement, x)
    }

    fn device(&self) -> String {
        self.kernel.transport.describe()
    }

    fn cycles(&self) -> Option<Cycles> {
        Some(self.tally.cycles(
            &self.kernel.config,
            self.block_size,
            &[(self.account, &self.pass)],
        ))
    }
}
