//! What a device that keeps no copy on the host remembers of a matrix's values.

use super::threads::Threads;
use super::vectorised::vectorised;
use crate::error::{FactorError, Result};
use crate::sparse::matrix::all_finite;

/// A hash of values, and whether they are finite.
///
/// The hash is a sum over the values, so that a GPU can find it too: `inspect` in `vector.cl`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    /// Of the low halves and the high halves of the mixed values.
    pub sums: [u32; 2],
    pub finite: bool,
}

impl Fingerprint {
    /// SplitMix64's step and its two multipliers.
    pub const MIXERS: [u64; 3] = [
        0x9e37_79b9_7f4a_7c15,
        0xbf58_476d_1ce4_e5b9,
        0x94d0_49bb_1331_11eb,
    ];
    /// Of no values.
    pub const EMPTY: Self = Self {
        sums: [0; 2],
        finite: true,
    };

    pub fn of(values: &[f64], threads: &Threads) -> Result<Self> {
        const SHARE: usize = 1 << 15;
        let part = |(index, share)| {
            vectorised(
                #[inline(always)]
                || Self::of_part(index * SHARE, share),
            )
        };
        let parts = threads.map(values.chunks(SHARE).enumerate(), part)?;
        Ok(parts.into_iter().fold(Self::EMPTY, Self::join))
    }

    /// Of the part of an array that begins at `start`.
    #[inline(always)]
    fn of_part(start: usize, values: &[f64]) -> Self {
        let [step, first, second] = Self::MIXERS;
        let (mut key, mut low, mut high) = (step.wrapping_mul(start as u64), 0_u64, 0_u64);
        for value in values {
            let mut mixed = value.to_bits() ^ key;
            mixed = (mixed ^ mixed >> 30).wrapping_mul(first);
            mixed = (mixed ^ mixed >> 27).wrapping_mul(second);
            mixed ^= mixed >> 31;
            (low, high) = (low.wrapping_add(mixed), high.wrapping_add(mixed >> 32));
            key = key.wrapping_add(step);
        }
        Self {
            sums: [low as u32, high as u32],
            finite: all_finite(values),
        }
    }

    fn join(self, other: Self) -> Self {
        Self {
            sums: [0, 1].map(|half| self.sums[half].wrapping_add(other.sums[half])),
            finite: self.finite & other.finite,
        }
    }

    /// Refuses infinities and NaN. The solver finds the value, and names its place.
    pub fn checked(self) -> Result<Self> {
        match self.finite {
            true => Ok(self),
            false => Err(FactorError::Overflow { row: 0 }.into()),
        }
    }
}
