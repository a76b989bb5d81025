//! Checks on the caller's own values, which trust no back end.

use std::sync::Arc;

use rayon::ThreadPool;
use rayon::prelude::*;

use crate::error::Result;
use crate::method::factor::Scales;
use crate::options::Options;
use crate::sparse::matrix::block::{blocks, with_block_size};
use crate::sparse::matrix::residual::{Additions, Residual};
use crate::sparse::matrix::{Pattern, all_finite, check_values};

/// Fewer values than this are not worth waking a thread for.
const PARALLEL_VALUES: usize = 1 << 18;
const ROWS_PER_TASK: usize = 2048;

pub struct Truth {
    pattern: Arc<Pattern>,
    block_size: usize,
    pool: Option<ThreadPool>,
}

impl Truth {
    pub fn new(pattern: Arc<Pattern>, block_size: usize, options: &Options) -> Result<Self> {
        let large = pattern.blocks() * block_size.pow(2) >= PARALLEL_VALUES;
        let pool = (large && options.thread_count() > 1)
            .then(|| options.pool())
            .transpose()?;
        Ok(Self {
            pattern,
            block_size,
            pool,
        })
    }

    /// Refuses values of another pattern, infinities and NaN.
    pub fn check(&self, values: &[f64]) -> Result<()> {
        let sound = |pool: &ThreadPool| {
            values.len() == self.pattern.blocks() * self.block_size.pow(2)
                && pool.install(|| values.par_chunks(PARALLEL_VALUES / 4).all(all_finite))
        };
        if !self.pool.as_ref().is_some_and(sound) {
            check_values(&self.pattern, self.block_size, values)?;
        }
        Ok(())
    }

    /// [`Scales::check_f32`] of the whole matrix.
    pub fn check_f32_spread(&self, values: &[f64]) -> Result<()> {
        let rows = self.pattern.rows();
        let task = |first: usize| {
            let rows = first..rows.min(first + ROWS_PER_TASK);
            with_block_size!(self.block_size, B => Scales::of::<B>(&self.pattern, blocks(values), rows))
        };
        let scales = match &self.pool {
            Some(pool) => pool.install(|| {
                let firsts = (0..rows).into_par_iter().step_by(ROWS_PER_TASK);
                firsts.map(task).reduce(|| Scales::NONE, Scales::join)
            }),
            None => (0..rows)
                .step_by(ROWS_PER_TASK)
                .map(task)
                .fold(Scales::NONE, Scales::join),
        };
        Ok(scales.check_f32()?)
    }

    /// `r = b - A x + additions`, with the same bits on any number of threads.
    pub fn residual(
        &self,
        values: &[f64],
        b: &[f64],
        x: &[f64],
        additions: &Additions,
        r: &mut [f64],
    ) {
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
        match &self.pool {
            Some(pool) => pool.install(|| r.par_chunks_mut(length).enumerate().for_each(task)),
            None => residual.fill(0, r),
        }
    }
}
