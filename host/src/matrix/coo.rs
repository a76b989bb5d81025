//! Scalar triplets.

use super::{MatrixError, check_count, check_entry};

/// A scalar matrix of any shape, as zero-based `(row, column, value)` triplets.
///
/// Entries may come in any order. Repeated ones add up, and stored zeros count as entries.
#[derive(Clone, Debug, PartialEq)]
pub struct Coo {
    rows: usize,
    columns: usize,
    entries: Vec<(u32, u32, f64)>,
}

impl Coo {
    /// Checks that every entry lies within the shape.
    pub fn new(
        rows: usize,
        columns: usize,
        entries: Vec<(u32, u32, f64)>,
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
    pub fn entries(&self) -> &[(u32, u32, f64)] {
        &self.entries
    }
}
