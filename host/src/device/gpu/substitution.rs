//! A triangular solve: one sweep, over a triangle that needs no elimination.

use super::engine::{Engine, PENDING, Vector};
use super::packed::Values;
use super::state::State;
use super::triangles::Triangles;
use crate::device::backend::{Triangle, TriangularBackend};
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::options::{Options, Precision};
use crate::sparse::matrix::Pattern;

pub struct GpuTriangular {
    engine: Engine,
    values: Values,
    triangle: Triangles<1>,
    b: Vector,
    x: Vector,
}

impl GpuTriangular {
    pub fn new(
        pattern: &Pattern,
        block_size: usize,
        side: Triangle,
        options: &Options,
    ) -> Result<Self> {
        // The triangle is the system itself, so it is never rounded.
        let options = Options {
            factors: Precision::F64,
            ..*options
        };
        let (mut engine, order) = Engine::open(pattern, block_size, &options)?;
        let kind = FactorKind::Identity;
        Ok(Self {
            values: Values::new(&engine, pattern.blocks())?,
            triangle: engine
                .in_parallel(|engine| Triangles::new(engine, pattern, &order, [side], kind))?,
            b: engine.vector()?,
            x: engine.vector()?,
            engine,
        })
    }
}

impl TriangularBackend for GpuTriangular {
    fn update(&mut self, values: &[f64]) -> Result<()> {
        self.engine
            .staging
            .upload(values, &mut self.values.buffer)?;
        (self.engine).checked(|engine| self.triangle.factorise(engine, &self.values))
    }

    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()> {
        self.engine.import(b, &self.b)?;
        self.engine.attempt(State::new(), |engine| {
            engine.fill(&mut self.x, PENDING)?;
            self.triangle.sweep(engine, 0, [&self.b, &self.x], None)
        })?;
        self.engine.export(&self.x, x)
    }

    fn device(&self) -> String {
        self.engine.describe()
    }
}
