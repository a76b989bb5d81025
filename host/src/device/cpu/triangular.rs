//! Triangular solves, by the sweeps of the preconditioner.

use super::buffer::Buffer;
use super::engine::{Engine, Input};
use super::job::Goal;
use super::layout::Layout;
use super::schedule::Flow;
use crate::device::backend::{Triangle, TriangularBackend};
use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::options::{Options, Precision};
use crate::sparse::matrix::Pattern;

pub struct CpuTriangular {
    engine: Engine,
    layout: Layout,
    triangle: Triangle,
    solved: Buffer<f64>,
}

impl CpuTriangular {
    pub fn new(
        pattern: &Pattern,
        block_size: usize,
        triangle: Triangle,
        options: &Options,
    ) -> Result<Self> {
        let options = Options {
            factors: Precision::F64,
            ..*options
        };
        let engine = Engine::new(pattern, block_size, &options, &Threads::new(&options))?;
        Ok(Self {
            layout: engine.layout(pattern, FactorKind::Identity)?,
            solved: Buffer::new(engine.rows.scalars())?,
            engine,
            triangle,
        })
    }
}

impl TriangularBackend for CpuTriangular {
    fn update(&mut self, values: &[f64]) -> Result<()> {
        // SAFETY: engine and layout belong together, and to `self` alone.
        unsafe { self.engine.load(&self.layout, values, Goal::Triangle) }
    }

    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()> {
        let sweep = match self.triangle {
            Triangle::Lower => (self.engine.kernels.solve_lower, Flow::Down),
            Triangle::Upper => (self.engine.kernels.substitute_upper, Flow::Up),
        };
        let (b, solved) = (Input::Caller(b), self.solved.values_mut());
        // SAFETY: as in `update`, and the sweep has its own flow.
        unsafe { (self.engine).substitute(&self.layout, &[sweep], b, solved, Some(x)) };
        Ok(())
    }

    fn device(&self) -> String {
        self.engine.describe()
    }
}
