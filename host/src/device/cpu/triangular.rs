//! Triangular solves, by the sweeps of the preconditioner.

use super::Engine;
use super::buffer::{Buffer, View};
use super::factor::Goal;
use super::schedule::Flow;
use super::sweep::Operands;
use super::team::NO_SUMS;
use crate::device::backend::{Triangle, TriangularBackend};
use crate::error::Result;
use crate::options::{Options, Precision, Precond};
use crate::sparse::matrix::Pattern;

pub struct CpuTriangular {
    engine: Engine,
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
            precond: Precond::None,
            factors: Precision::F64,
            ..*options
        };
        let engine = Engine::new(pattern, block_size, &options)?;
        Ok(Self {
            solved: Buffer::new(engine.layout.scalars())?,
            engine,
            triangle,
        })
    }
}

impl TriangularBackend for CpuTriangular {
    fn update(&mut self, values: &[f64]) -> Result<()> {
        self.engine.load(values, Goal::Triangle)
    }

    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()> {
        let Engine {
            layout,
            kernels,
            team,
        } = &mut self.engine;
        let (flow, kernel) = match self.triangle {
            Triangle::Lower => (Flow::Down, kernels.solve_lower),
            Triangle::Upper => (Flow::Up, kernels.substitute_upper),
        };
        let (solved, x) = (self.solved.view(), View::of(x));
        team.run(flow, &|rows| {
            // SAFETY: each row belongs to one task, and the pass flows the kernel's way.
            unsafe {
                layout.gather(&rows, b, solved.slice(layout.span(&rows)));
                kernel(layout, rows.clone(), Operands::in_place(solved));
                layout.scatter(&rows, solved.slice(layout.span(&rows)), x);
            }
            NO_SUMS
        });
        Ok(())
    }

    fn device(&self) -> String {
        self.engine.device()
    }
}
