//! Checks on the caller's own values, which trust no back end.

use std::sync::Arc;

use rayon::ThreadPool;
use rayon::prelude::*;

use crate::matrix::{Pattern, all_finite, check_values};
use crate::{Options, Result};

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

    /// `r = b - A x`, with the same bits on any number of threads.
    pub fn residual(&self, values: &[f64], b: &[f64], x: &[f64], r: &mut [f64]) {
        let length = ROWS_PER_TASK * self.block_size;
        let task = |(index, r): (usize, &mut [f64])| {
            self.pattern
                .product(self.block_size, values, x, index * ROWS_PER_TASK, r);
            for (r, b) in r.iter_mut().zip(&b[index * length..]) {
                *r = b - *r;
            }
        };
        match &self.pool {
            Some(pool) => pool.install(|| r.par_chunks_mut(length).enumerate().for_each(task)),
            None => r.chunks_mut(length).enumerate().for_each(task),
        }
    }
}
