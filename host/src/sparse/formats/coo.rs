//! Triplets as a format among the others.

use super::index_base::IndexBase;
use super::traits::{INDEX_BYTES, Scalar, Sparse};
use crate::error::{Error, FormatError, Result};
use crate::sparse::matrix::{Coo, check_length};
use crate::sparse::memory;

impl<T: Scalar> Coo<T> {
    /// From three arrays of one length, in any order. Repeated entries add up.
    pub fn from_arrays<I: Copy + Into<i64>>(
        (rows, columns): (usize, usize),
        base: IndexBase,
        row_indices: &[I],
        column_indices: &[I],
        values: &[T],
    ) -> Result<Self> {
        check_length("the array of rows", values.len(), row_indices.len())?;
        check_length("the array of columns", values.len(), column_indices.len())?;
        let entry = |at: usize| {
            let row = base.rebase("row index", row_indices[at].into(), rows)?;
            let column = base.rebase("column index", column_indices[at].into(), columns)?;
            Ok((row, column, values[at]))
        };
        let entries = memory::try_collect::<_, Error>((0..values.len()).map(entry))?;
        Ok(Self::new(rows, columns, entries)?)
    }

    /// The transpose.
    pub fn transposed(&self) -> Self {
        self.clone().into_transposed()
    }

    /// The entries of each row that has any. They must be sorted, as [`Sparse::to_coo`] leaves them.
    pub(super) fn filled_rows(&self) -> impl Iterator<Item = &[(u32, u32, T)]> {
        self.entries().chunk_by(|a, b| a.0 == b.0)
    }

    pub(super) fn bytes_for(entries: usize) -> usize {
        entries * (2 * INDEX_BYTES + size_of::<T>())
    }
}

impl Coo<f64> {
    /// Rounds the values. One that would become infinite, or vanish, is refused.
    pub fn to_f32(&self) -> Result<Coo<f32>> {
        let round = |&(row, column, value): &(u32, u32, f64)| {
            let rounded = value as f32;
            if rounded.is_finite() != value.is_finite() || (rounded == 0.0) != (value == 0.0) {
                let (row, column) = (row as usize, column as usize);
                return Err(FormatError::OutOfF32Range { row, column, value }.into());
            }
            Ok((row, column, rounded))
        };
        let entries = memory::try_collect::<_, Error>(self.entries().iter().map(round))?;
        Ok(Coo::new(self.rows(), self.columns(), entries)?)
    }
}

impl<T: Scalar> Sparse<T> for Coo<T> {
    fn shape(&self) -> (usize, usize) {
        (self.rows(), self.columns())
    }

    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, T)) {
        for &(row, column, value) in self.entries() {
            visit(row as usize, column as usize, value);
        }
    }

    fn bytes(&self) -> usize {
        Self::bytes_for(self.entries().len())
    }
}
