//! A linear term of the operator that only the host can compute, on the few rows that it touches.

use crate::error::{Error, Result};
use crate::sparse::memory;

/// Adds `T x` to `y`, which is zero on entry. Both hold only the term's rows.
pub type Callback<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<()> + 'a;

/// A callback, and the block rows of longer vectors that it works on.
pub struct Term<'a> {
    rows: Vec<u32>,
    block_size: usize,
    callback: &'a mut Callback<'a>,
    x: Vec<f64>,
    y: Vec<f64>,
    failure: Option<Error>,
}

impl<'a> Term<'a> {
    /// The callback's vectors hold these rows, in this order.
    pub fn new(rows: Vec<u32>, block_size: usize, callback: &'a mut Callback<'a>) -> Result<Self> {
        Ok(Self {
            x: memory::zeros(rows.len() * block_size)?,
            y: memory::zeros(rows.len() * block_size)?,
            failure: None,
            rows,
            block_size,
            callback,
        })
    }

    /// `y += factor T x`, on vectors that have each row at its `place`.
    ///
    /// A failure adds NaN, which ends a run at its next dot product, on every process. It is kept
    /// for [`Self::finish`].
    pub fn add(&mut self, factor: f64, place: impl Fn(u32) -> u32, x: &[f64], y: &mut [f64]) {
        let size = self.block_size;
        let starts = self.rows.iter().map(|&row| place(row) as usize * size);
        for (block, start) in self.x.chunks_exact_mut(size).zip(starts.clone()) {
            block
                .iter_mut()
                .zip(&x[start..])
                .for_each(|(to, x)| *to = *x);
        }
        self.y.fill(0.0);
        if let Err(error) = (self.callback)(&self.x, &mut self.y) {
            self.failure.get_or_insert(error);
            self.y.fill(f64::NAN);
        }
        for (block, start) in self.y.chunks_exact(size).zip(starts) {
            (block.iter().zip(&mut y[start..])).for_each(|(image, y)| *y += factor * image);
        }
    }

    /// The callback's first failure, if it had one.
    pub fn finish(self) -> Result<()> {
        self.failure.map_or(Ok(()), Err)
    }
}
