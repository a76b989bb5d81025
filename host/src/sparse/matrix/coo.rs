//! Scalar triplets.

use super::{BlockCsr, MatrixError, check_count, check_entry};

/// A scalar matrix of any shape, as zero-based `(row, column, value)` triplets.
///
/// Entries may come in any order. Repeated ones add up, and stored zeros count as entries.
#[derive(Clone, Debug, PartialEq)]
pub struct Coo<T = f64> {
    rows: usize,
    columns: usize,
    entries: Vec<(u32, u32, T)>,
}

impl<T> Coo<T> {
    /// Checks that every entry lies within the shape.
    pub fn new(
        rows: usize,
        columns: usize,
        entries: Vec<(u32, u32, T)>,
    ) -> Result<Self, MatrixError> {
        check_count("rows", rows)?;
        check_count("columns", columns)?;
        check_count("entries", entries.len())?;
        for &(row, column, _) in &entries {
            check_entry(row, column, rows, columns)?;
        }
        Ok(Self {
            rows,
            columns,
            entries,
        })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// The triplets, in the order in which they were given.
    pub fn entries(&self) -> &[(u32, u32, T)] {
        &self.entries
    }
}

impl Coo {
    /// [`BlockCsr::from_coo`], but it frees the triplets as the blocks fill, to lower the peak of memory.
    pub fn into_blocks(self, block_size: usize) -> Result<BlockCsr, MatrixError> {
        const BATCH: usize = 1 << 16;
        let mut matrix = BlockCsr::zeros_for(&self, block_size)?;
        // A vector can give memory back only at its end.
        let mut rest = self.entries;
        rest.reverse();
        while !rest.is_empty() {
            let start = rest.len() - (rest.len() / 8).max(BATCH).min(rest.len());
            rest[start..].reverse();
            matrix.add(&rest[start..]);
            rest.truncate(start);
            rest.shrink_to_fit();
        }
        Ok(matrix)
    }
}
