//! How unlike in scale the rows and columns of the diagonal blocks are.

use crate::error::FactorError;
use crate::sparse::matrix::block::Block;
use crate::sparse::prefetch::prefetch_ends;

/// Diagonal blocks lie too far apart for the processor's own prefetcher.
const PREFETCH_ROWS: usize = 32;

/// The extremes among the largest magnitudes of each row and each column, zero apart.
#[derive(Clone, Copy)]
pub struct Scales {
    smallest: f64,
    /// The first block row with the smallest.
    row: usize,
    largest: f64,
}

impl Scales {
    pub const NONE: Self = Self {
        smallest: f64::INFINITY,
        row: 0,
        largest: 0.0,
    };

    /// Of these diagonal blocks, each a row and a position, whose values are finite.
    pub fn of<const B: usize>(values: &[Block<B>], pivots: &[[u32; 2]]) -> Self {
        let mut all = Self::NONE;
        for (index, &[row, position]) in pivots.iter().enumerate() {
            if let Some(&[_, later]) = pivots.get(index + PREFETCH_ROWS) {
                prefetch_ends(&values[later as usize]);
            }
            let block = &values[position as usize];
            if !all.covers(block) {
                all = all.join(Self::of_block(row as usize, block));
            }
        }
        all
    }

    /// A quick test that nearly all blocks pass: no line's scale is below its diagonal entry.
    #[inline(always)]
    fn covers<const B: usize>(&self, block: &Block<B>) -> bool {
        let entries = block.as_flattened().iter();
        let largest = entries.fold(0.0, |largest, value| larger(largest, value.abs()));
        largest <= self.largest && (0..B).all(|i| block[i][i].abs() >= self.smallest)
    }

    #[inline(always)]
    fn of_block<const B: usize>(row: usize, block: &Block<B>) -> Self {
        let mut own = Self { row, ..Self::NONE };
        for &scale in line_scales(block).as_flattened() {
            own.largest = larger(own.largest, scale);
            let nonzero = if scale > 0.0 { scale } else { f64::INFINITY };
            own.smallest = smaller(own.smallest, nonzero);
        }
        own
    }

    /// With those of later rows.
    pub fn join(self, later: Self) -> Self {
        let low = if later.smallest < self.smallest {
            later
        } else {
            self
        };
        Self {
            largest: larger(self.largest, later.largest),
            ..low
        }
    }

    /// Refuses scales so unlike that `f32` factors would lose the link between two rows. Factors
    /// are quotients of such scales, and underflow is harmless only while those stay in range.
    pub fn check_f32(self) -> Result<(), FactorError> {
        match self.smallest < self.largest * f64::from(f32::MIN_POSITIVE) {
            true => Err(FactorError::OutOfF32Range { row: self.row }),
            false => Ok(()),
        }
    }
}

/// The largest magnitude in each row of a block, and in each column.
#[inline(always)]
pub fn line_scales<const B: usize>(block: &Block<B>) -> [[f64; B]; 2] {
    let [mut across, mut down] = [[0.0; B]; 2];
    for (across, line) in across.iter_mut().zip(block) {
        for (down, value) in down.iter_mut().zip(line) {
            *across = larger(*across, value.abs());
            *down = larger(*down, value.abs());
        }
    }
    [across, down]
}

/// One instruction, where `f64::max` needs several to deal with NaN.
#[inline(always)]
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}

fn smaller(a: f64, b: f64) -> f64 {
    if a < b { a } else { b }
}
