//! How unlike in scale the rows and columns of the diagonal blocks are.

use std::ops::Range;

use super::FactorError;
use crate::matrix::Pattern;
use crate::matrix::block::Block;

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

    /// Of these block rows, whose values are finite.
    pub fn of<const B: usize>(pattern: &Pattern, values: &[Block<B>], rows: Range<usize>) -> Self {
        let pivots = rows.filter_map(|row| Some((row, &values[pattern.find(row, row)?])));
        pivots.fold(Self::NONE, |all, (row, block)| {
            let mut own = Self { row, ..Self::NONE };
            for i in 0..B {
                let across = (0..B).fold(0.0, |most, j| larger(most, block[i][j].abs()));
                let down = (0..B).fold(0.0, |most, j| larger(most, block[j][i].abs()));
                for scale in [across, down] {
                    own.largest = larger(own.largest, scale);
                    if scale > 0.0 && scale < own.smallest {
                        own.smallest = scale;
                    }
                }
            }
            all.join(own)
        })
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

/// One instruction, where `f64::max` needs several to deal with NaN.
fn larger(a: f64, b: f64) -> f64 {
    if a > b { a } else { b }
}
