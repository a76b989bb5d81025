//! The analysis: an order of the rows, and the layouts in it.

use std::sync::Arc;

use super::device::Gpu;
use super::engine::Engine;
use super::factors::GpuFactors;
use super::matrix::GpuMatrix;
use super::order::RowOrder;
use crate::error::Result;
use crate::method::device::{FactorKind, Planner};
use crate::options::Options;
use crate::sparse::matrix::Pattern;

pub struct GpuPlanner {
    engine: Engine,
    order: RowOrder,
}

impl GpuPlanner {
    pub fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Result<Self> {
        let (engine, order) = Engine::open(pattern, block_size, options)?;
        Ok(Self { engine, order })
    }
}

impl Planner for GpuPlanner {
    type Device = Gpu;

    fn matrix(&mut self, pattern: &Arc<Pattern>) -> Result<GpuMatrix> {
        (self.engine).in_parallel(|engine| GpuMatrix::new(engine, pattern, &self.order))
    }

    fn factors(&mut self, pattern: &Arc<Pattern>, kind: FactorKind) -> Result<GpuFactors> {
        (self.engine).in_parallel(|engine| GpuFactors::new(engine, pattern, &self.order, kind))
    }

    fn finish(self) -> Result<Gpu> {
        Gpu::new(self.engine)
    }
}
