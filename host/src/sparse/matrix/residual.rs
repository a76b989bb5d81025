//! Residuals in twice the precision of `f64`.
//!
//! A nearly singular matrix gives a huge `x`. The rounding of a plain `b - A x` is then as large as
//! `b`, and the residual of a wrong answer can come out as zero.

use std::collections::BTreeMap;

use super::block::{Block, blocks, with_block_size};
use super::pattern::Pattern;

/// A sum, and what rounding has taken from it.
#[derive(Clone, Copy, Default)]
pub struct WideSum {
    high: f64,
    low: f64,
}

impl WideSum {
    /// Adds `a b`.
    #[inline(always)]
    pub fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        let sum = self.high + product;
        let taken = sum - self.high;
        let lost = (self.high - (sum - taken)) + (product - taken);
        self.low += lost + a.mul_add(b, -product);
        self.high = sum;
    }

    /// Adds `factor` times another sum.
    #[inline(always)]
    pub fn add_multiple(&mut self, factor: f64, other: Self) {
        self.add_product(factor, other.high);
        self.low += factor * other.low;
    }
}

/// What the rest of an operator adds to some scalar rows of the residual.
pub type Additions = BTreeMap<usize, WideSum>;

/// `b - A x + additions`, for the matrix with this pattern and these values.
pub struct Residual<'a> {
    pub pattern: &'a Pattern,
    pub block_size: usize,
    pub values: &'a [f64],
    pub b: &'a [f64],
    pub x: &'a [f64],
    pub additions: &'a Additions,
}

impl Residual<'_> {
    /// Fills `r` with the block rows from `first` on.
    pub fn fill(&self, first: usize, r: &mut [f64]) {
        with_block_size!(self.block_size, B => {
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("fma") {
                // SAFETY: the processor has just been found to have FMA.
                return unsafe { self.fill_with_fma::<B>(first, r) };
            }
            self.fill_rows::<B>(first, r)
        })
    }

    /// The same bits, without a library call for each product.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "fma")]
    fn fill_with_fma<const B: usize>(&self, first: usize, r: &mut [f64]) {
        self.fill_rows::<B>(first, r);
    }

    #[inline(always)]
    fn fill_rows<const B: usize>(&self, first: usize, r: &mut [f64]) {
        let values: &[Block<B>] = blocks(self.values);
        let (b, x) = (self.b.as_chunks::<B>().0, self.x.as_chunks::<B>().0);
        let mut additions = self.additions.range(first * B..).peekable();
        for (row, r) in (first..).zip(r.as_chunks_mut::<B>().0) {
            let mut sums = b[row].map(|high| WideSum { high, low: 0.0 });
            let own = values[self.pattern.row(row)].iter();
            for (block, &column) in own.zip(self.pattern.row_columns(row)) {
                for (j, &x) in x[column as usize].iter().enumerate() {
                    for (sum, entries) in sums.iter_mut().zip(block) {
                        sum.add_product(entries[j], -x);
                    }
                }
            }
            for (i, mut sum) in sums.into_iter().enumerate() {
                if let Some((_, &addition)) = additions.next_if(|&(&at, _)| at == row * B + i) {
                    sum.add_multiple(1.0, addition);
                }
                r[i] = sum.high + sum.low;
            }
        }
    }
}
