//! Scalar triplets.

use std::mem::swap;

use super::check::{check_count, check_entry};
use crate::error::MatrixError;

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

    /// The transpose, in the same memory.
    pub(crate) fn into_transposed(mut self) -> Self {
        for (row, column, _) in &mut self.entries {
            swap(row, column);
        }
        swap(&mut self.rows, &mut self.columns);
        self
    }

    /// The triplets, without a copy.
    pub(crate) fn into_entries(self) -> Vec<(u32, u32, T)> {
        self.entries
    }
}
