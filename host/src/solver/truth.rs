//! Checks on the caller's own values, which trust no back end.

use std::sync::Arc;

use rayon::ThreadPool;
use rayon::prelude::*;

use crate::factor::FactorError;
use crate::matrix::residual::{Additions, Residual};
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

    /// Refuses diagonal blocks so unlike in scale that `f32` factors would lose the link between
    /// their rows. Factors are quotients of such scales, and underflow is harmless only while
    /// those stay in range.
    pub fn check_f32_spread(&self, values: &[f64]) -> Result<()> {
        let size = self.block_size;
        let (mut smallest, mut largest) = ((f64::INFINITY, 0), 0.0_f64);
        for row in 0..self.pattern.rows() {
            let Some(at) = self.pattern.find(row, row) else {
                continue;
            };
            let block = &values[at * size * size..][..size * size];
            for (first, step) in (0..size).flat_map(|i| [(i * size, 1), (i, size)]) {
                let line = (0..size).map(|j| block[first + j * step].abs());
                let scale = line.fold(0.0, f64::max);
                largest = largest.max(scale);
                if scale > 0.0 && scale < smallest.0 {
                    smallest = (scale, row);
                }
            }
        }
        match smallest.0 < largest * f64::from(f32::MIN_POSITIVE) {
            true => Err(FactorError::OutOfF32Range { row: smallest.1 }.into()),
            false => Ok(()),
        }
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
