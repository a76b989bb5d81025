//! Whole diagonals.

use super::traits::{INDEX_BYTES, Scalar, Sparse, sorted};
use crate::error::{FormatError, Result};
use crate::sparse::matrix::{Coo, check_count};
use crate::sparse::memory;

/// Up to this many values, any fill is harmless.
const ALWAYS_ALLOWED: usize = 1 << 16;

/// Every occupied diagonal in full, as in SciPy: the entry in column `j` of diagonal `d` is at
/// `d * columns + j`, and lies in row `j - offsets[d]`.
#[derive(Clone, Debug, PartialEq)]
pub struct Dia<T = f64> {
    shape: (usize, usize),
    offsets: Vec<i32>,
    values: Vec<T>,
    stored_zeros: Vec<u32>,
}

impl Dia {
    /// The usual limit on values stored for each entry.
    pub const MAX_FILL: f64 = 3.0;
}

fn offset_of<T>(entry: &(u32, u32, T)) -> i32 {
    entry.1 as i32 - entry.0 as i32
}

/// The offsets of the diagonals that hold an entry, rising.
pub(super) fn occupied<T>(coo: &Coo<T>) -> Result<Vec<i32>> {
    let mut offsets = memory::collect(coo.entries().iter().map(offset_of))?;
    offsets.sort_unstable();
    offsets.dedup();
    Ok(offsets)
}

/// Refuses so many diagonals for a matrix without repeated entries.
pub(super) fn check_fill<T>(coo: &Coo<T>, diagonals: usize, limit: f64) -> Result<()> {
    let places = diagonals * coo.columns();
    let fill = places as f64 / coo.entries().len() as f64;
    if places <= ALWAYS_ALLOWED || fill <= limit {
        return Ok(check_count("places of DIA", places)?);
    }
    Err(FormatError::DiaFill {
        fill,
        diagonals,
        limit,
    }
    .into())
}

impl<T: Scalar> Dia<T> {
    /// Refuses to store more than `max_fill` values for each entry (see [`Dia::MAX_FILL`]),
    /// unless they are at most 65,536 in all.
    pub fn from_coo(coo: &Coo<T>, max_fill: f64) -> Result<Self> {
        let sorted = sorted(coo)?;
        let offsets = occupied(&sorted)?;
        check_fill(&sorted, offsets.len(), max_fill)?;
        let mut values = memory::zeros(offsets.len() * coo.columns())?;
        let mut stored_zeros = Vec::new();
        for entry in sorted.entries() {
            let diagonal = offsets.partition_point(|&offset| offset < offset_of(entry));
            let place = diagonal * coo.columns() + entry.1 as usize;
            values[place] = entry.2;
            if entry.2 == T::default() {
                memory::push(&mut stored_zeros, place as u32)?;
            }
        }
        stored_zeros.sort_unstable();
        Ok(Self {
            shape: coo.shape(),
            offsets,
            values,
            stored_zeros,
        })
    }

    /// Column minus row for each diagonal, rising.
    pub fn offsets(&self) -> &[i32] {
        &self.offsets
    }

    /// The diagonals, one after the other.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    /// The places of [`Self::values`] whose zero is an entry and not fill, rising.
    pub fn stored_zeros(&self) -> &[u32] {
        &self.stored_zeros
    }

    pub(super) fn bytes_for(columns: usize, diagonals: usize, stored_zeros: usize) -> usize {
        let values = (diagonals * columns).saturating_mul(size_of::<T>());
        values.saturating_add((diagonals + stored_zeros) * INDEX_BYTES)
    }
}

/// Visits the entries of diagonals that are each `length` long, and may reach outside the shape.
pub(crate) fn walk<T: Scalar, I: Copy + Into<i64>>(
    (rows, columns): (usize, usize),
    offsets: &[I],
    (values, length): (&[T], usize),
    stored_zeros: &[u32],
    mut visit: impl FnMut(usize, usize, T),
) {
    let end = length.min(columns) as i64;
    for (diagonal, &offset) in offsets.iter().enumerate() {
        let offset: i64 = offset.into();
        for column in offset.max(0)..end.min(offset.saturating_add(rows as i64)) {
            let place = diagonal * length + column as usize;
            if values[place] != T::default() || stored_zeros.binary_search(&(place as u32)).is_ok()
            {
                visit((column - offset) as usize, column as usize, values[place]);
            }
        }
    }
}

impl<T: Scalar> Sparse<T> for Dia<T> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn for_each_entry(&self, visit: impl FnMut(usize, usize, T)) {
        let diagonals = (&self.values[..], self.shape.1);
        walk(
            self.shape,
            &self.offsets,
            diagonals,
            &self.stored_zeros,
            visit,
        );
    }

    fn bytes(&self) -> usize {
        Self::bytes_for(self.shape.1, self.offsets.len(), self.stored_zeros.len())
    }
}
