//! Residuals: in `f64` with a bound on the rounding, or in twice that precision.
//!
//! A nearly singular matrix gives a huge `x`. The rounding of a plain `b - A x` is then as large as
//! `b`, and the residual of a wrong answer can come out as zero.

use std::collections::BTreeMap;

use super::block::{Block, blocks, with_block_size};
use super::pattern::Pattern;
use crate::sparse::prefetch::prefetch;

/// How far ahead of the block in use the values are fetched, in bytes.
const AHEAD: usize = 2048;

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
    /// [`Self::fill`] in plain `f64`, at the speed of a product. Returns the square of a bound on
    /// the 2-norm of its error, which holds unless that square is too near zero or not finite.
    pub fn estimate(&self, first: usize, r: &mut [f64]) -> f64 {
        with_block_size!(self.block_size, B => {
            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                // SAFETY: the processor has just been found to have AVX2.
                return unsafe { self.estimate_with_avx2::<B, { (B * B).div_ceil(4) }>(first, r) };
            }
            self.estimate_rows::<B, { (B * B).div_ceil(4) }>(first, r)
        })
    }

    /// The same bits, in wider registers.
    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn estimate_with_avx2<const B: usize, const QUADS: usize>(
        &self,
        first: usize,
        r: &mut [f64],
    ) -> f64 {
        self.estimate_rows::<B, QUADS>(first, r)
    }

    /// Each place in a block has a sum of its own, so blocks are read as they lie, four values at
    /// a time. A term of a row of `n` blocks then passes at most `n + B + 2` roundings, and the
    /// error is at most that many unit roundoffs of the sum of all magnitudes (Higham, Accuracy
    /// and Stability of Numerical Algorithms, 3.1). `EPSILON` is two of them, which covers the
    /// higher orders and the bound's own rounding.
    #[inline(always)]
    fn estimate_rows<const B: usize, const QUADS: usize>(
        &self,
        first: usize,
        r: &mut [f64],
    ) -> f64 {
        let values: &[Block<B>] = blocks(self.values);
        let (b, x) = (self.b.as_chunks::<B>().0, self.x.as_chunks::<B>().0);
        let mut squares = 0.0;
        for (row, r) in (first..).zip(r.as_chunks_mut::<B>().0) {
            let own = &values[self.pattern.row(row)];
            let (mut sums, mut sizes) = ([[0.0; 4]; QUADS], [[0.0; 4]; QUADS]);
            for (block, &column) in own.iter().zip(self.pattern.row_columns(row)) {
                for line in 0..(size_of::<Block<B>>() / 64).max(1) {
                    prefetch(block.as_ptr().wrapping_byte_add(AHEAD + 64 * line));
                }
                let x = &x[column as usize];
                for (at, entry) in block.as_flattened().iter().enumerate() {
                    let term = entry * x[at % B];
                    sums[at / 4][at % 4] += term;
                    sizes[at / 4][at % 4] += term.abs();
                }
            }
            // It keeps the compiler from taking the registers apart inside the loop.
            let [sums, sizes] = std::hint::black_box([sums, sizes]);
            let mut size = 0.0;
            for (i, (r, b)) in r.iter_mut().zip(b[row]).enumerate() {
                let total =
                    |parts: &[[f64; 4]]| parts.as_flattened()[i * B..][..B].iter().sum::<f64>();
                *r = b - total(&sums);
                size += b.abs() + total(&sizes);
            }
            squares += ((own.len() + B + 2) as f64 * f64::EPSILON * size).powi(2);
        }
        let mut added = 0.0;
        for (&at, addition) in self.additions.range(first * B..first * B + r.len()) {
            let addition = addition.high + addition.low;
            r[at - first * B] += addition;
            added += (2.0 * f64::EPSILON * addition).powi(2);
        }
        (squares.sqrt() + added.sqrt()).powi(2)
    }

    /// Fills `r` with the block rows from `first` on, in twice the precision.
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
