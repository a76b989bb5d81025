//! What a device that keeps no copy on the host remembers of a matrix's values.

use rayon::prelude::*;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::threads::Threads;
use crate::error::{FactorError, Result};
use crate::sparse::matrix::all_finite;

/// A hash of values, and whether they are finite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    hash: u64,
    finite: bool,
}

impl Fingerprint {
    /// Values are hashed in runs of this length, so a part must begin at a multiple of it.
    pub const RUN: usize = 1 << 10;
    /// Of no values.
    pub const EMPTY: Self = Self {
        hash: 0,
        finite: true,
    };

    pub fn of(values: &[f64], threads: &Threads) -> Result<Self> {
        const SHARE: usize = 128 * Fingerprint::RUN;
        let shares = values.par_chunks(SHARE).enumerate();
        let parts = shares.map(|(index, share)| Self::of_part(index * SHARE, share));
        threads.install(|| parts.reduce(|| Self::EMPTY, Self::join))
    }

    /// Of the part of an array that begins at `start`.
    pub fn of_part(start: usize, values: &[f64]) -> Self {
        let runs = (start / Self::RUN..).zip(values.chunks(Self::RUN));
        let each = runs.map(|(index, run)| Self {
            hash: xxh3_64_with_seed(bytemuck::cast_slice(run), index as u64),
            finite: all_finite(run),
        });
        each.fold(Self::EMPTY, Self::join)
    }

    /// Of two parts together, in any order.
    pub fn join(self, other: Self) -> Self {
        Self {
            hash: self.hash.wrapping_add(other.hash),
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
