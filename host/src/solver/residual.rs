//! The true residual, and other checks on the caller's own values, which trust no back end.

use std::sync::Arc;

use rayon::prelude::*;

use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::factor::Scales;
use crate::sparse::matrix::block::{blocks, with_block_size};
use crate::sparse::matrix::residual::{Additions, Residual};
use crate::sparse::matrix::{Pattern, all_finite, check_values};

/// Fewer values than this are not worth waking a thread for.
const PARALLEL_VALUES: usize = 1 << 18;
const ROWS_PER_TASK: usize = 2048;

pub struct TrueResidual {
    pattern: Arc<Pattern>,
    block_size: usize,
    /// None if one thread is as fast.
    threads: Option<Threads>,
}

impl TrueResidual {
    pub fn new(pattern: Arc<Pattern>, block_size: usize, threads: Threads) -> Self {
        let large = pattern.blocks() * block_size.pow(2) >= PARALLEL_VALUES;
        Self {
            threads: (large && threads.count() > 1).then_some(threads),
            pattern,
            block_size,
        }
    }

    /// Refuses values of another pattern, infinities and NaN.
    pub fn check(&self, values: &[f64]) -> Result<()> {
        self.check_on(&self.pattern, values)
    }

    /// [`Self::check`] for the matrix with this pattern.
    pub fn check_on(&self, pattern: &Pattern, values: &[f64]) -> Result<()> {
        if let Some(threads) = &self.threads
            && values.len() == pattern.blocks() * self.block_size.pow(2)
            && threads.install(|| values.par_chunks(PARALLEL_VALUES / 4).all(all_finite))?
        {
            return Ok(());
        }
        Ok(check_values(pattern, self.block_size, values)?)
    }

    /// [`Scales::check_f32`] of a whole matrix.
    pub fn check_f32_spread(&self, pattern: &Pattern, values: &[f64]) -> Result<()> {
        let rows = pattern.rows();
        let task = |first: usize| {
            let rows = first..rows.min(first + ROWS_PER_TASK);
            with_block_size!(self.block_size, B => Scales::of::<B>(pattern, blocks(values), rows))
        };
        let scales = match &self.threads {
            Some(threads) => threads.install(|| {
                let firsts = (0..rows).into_par_iter().step_by(ROWS_PER_TASK);
                firsts.map(task).reduce(|| Scales::NONE, Scales::join)
            })?,
            None => (0..rows)
                .step_by(ROWS_PER_TASK)
                .map(task)
                .fold(Scales::NONE, Scales::join),
        };
        Ok(scales.check_f32()?)
    }

    /// `r = b - A x + additions`, with the same bits on any number of threads.
    pub fn compute(
        &self,
        values: &[f64],
        b: &[f64],
        x: &[f64],
        additions: &Additions,
        r: &mut [f64],
    ) -> Result<()> {
        let residual = Residual {
            pattern: &self.pattern,
            block_size: self.block_size,
            values,
            b,
            x,
            additions,
        };
        let length = ROWS_PER_TASK * self.block_size;
        let task = |(index, r)| residual.fill(index * ROWS_PER_TASK, r);
        match &self.threads {
            Some(threads) => {
                threads.install(|| r.par_chunks_mut(length).enumerate().for_each(task))?
            }
            None => residual.fill(0, r),
        }
        Ok(())
    }
}
