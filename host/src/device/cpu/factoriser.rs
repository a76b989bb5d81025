//! This device's factorisation alone, for one that only sweeps.

use std::sync::Arc;

use super::engine::Engine;
use super::job::Goal;
use super::layout::Layout;
use super::plan::Plan;
use crate::device::factoriser::{ARRAYS, BlockAddress, Factoriser};
use crate::device::threads::Threads;
use crate::error::{FactorError, Result};
use crate::method::device::FactorKind;
use crate::options::Options;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

// The arrays, in the order of `arrays` and `locate`.
const INVERSE: usize = 0;
const LOWER: usize = 1;
const UPPER: usize = 2;
const UPDATED_LOWER: usize = 3;
const UPDATED_UPPER: usize = 4;
const DIAGONAL: usize = 5;

struct CpuFactoriser {
    engine: Engine,
    layout: Layout,
    /// None if nothing is eliminated.
    plan: Option<Plan>,
}

/// Makes factorisers for patterns that store their whole diagonal.
pub fn factorisers(
    block_size: usize,
    options: &Options,
    threads: &Threads,
) -> impl Fn(&Arc<Pattern>, FactorKind) -> Result<Box<dyn Factoriser>> {
    move |pattern, kind| {
        if let Some(row) = (0..pattern.rows()).find(|&row| pattern.find(row, row).is_none()) {
            return Err(FactorError::MissingPivot { row }.into());
        }
        let engine = Engine::new(pattern, block_size, options, threads)?;
        let layout = engine.layout(pattern, kind)?;
        Ok(Box::new(CpuFactoriser {
            plan: Plan::of_kind(&layout, kind)?,
            engine,
            layout,
        }))
    }
}

impl CpuFactoriser {
    /// Where each block lies in the last of `arrays` that has it.
    fn locate(&self, arrays: &[usize]) -> Result<Vec<BlockAddress>> {
        let Layout { lower, upper, .. } = &self.layout;
        let sources = [
            &self.layout.diagonal_sources,
            &lower.sources,
            &upper.sources,
            &lower.updated_sources,
            &upper.updated_sources,
            &self.layout.diagonal_sources,
        ];
        let mut addresses = memory::zeros(self.layout.blocks())?;
        for &array in arrays {
            for (index, &source) in sources[array].iter().enumerate() {
                addresses[source as usize] = BlockAddress::new(array, index);
            }
        }
        Ok(addresses)
    }
}

impl Factoriser for CpuFactoriser {
    fn factorise(&mut self, values: &[f64]) -> Result<()> {
        let goal = self.plan.as_ref().map_or(Goal::Matrix, Goal::Eliminate);
        // SAFETY: the three belong together, and to `self` alone.
        unsafe { self.engine.load(&self.layout, values, goal) }
    }

    fn take_triangle(&mut self, values: &[f64]) -> Result<()> {
        // SAFETY: as in `factorise`.
        unsafe { self.engine.load(&self.layout, values, Goal::Triangle) }
    }

    fn holds(&mut self, values: &[f64]) -> Result<bool> {
        // SAFETY: as in `factorise`.
        Ok(unsafe { self.engine.holds(&self.layout, values) })
    }

    fn addresses(&self) -> Result<Vec<BlockAddress>> {
        // An updated block takes the place of the matrix's own.
        self.locate(&[INVERSE, LOWER, UPPER, UPDATED_LOWER, UPDATED_UPPER])
    }

    fn matrix_addresses(&self) -> Result<Vec<BlockAddress>> {
        self.locate(&[DIAGONAL, LOWER, UPPER])
    }

    fn arrays(&self) -> [&[f64]; ARRAYS] {
        let Layout { lower, upper, .. } = &self.layout;
        let buffers = [
            &self.layout.inverse,
            &lower.matrix,
            &upper.matrix,
            &lower.updated,
            &upper.updated,
            &self.layout.diagonal,
        ];
        // SAFETY: only a load writes them, and that needs `self` exclusively.
        let arrays = buffers.map(|buffer| unsafe { buffer.whole() });
        std::array::from_fn(|array| arrays.get(array).copied().unwrap_or_default())
    }
}
