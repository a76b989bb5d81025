//! Which blocks of a square matrix are stored.

use std::ops::Range;

use super::check::{check_count, check_entry};
use crate::error::MatrixError;
use crate::sparse::memory;

/// A square pattern in compressed rows, each sorted and free of repeats.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Pattern {
    row_starts: Vec<u32>,
    columns: Vec<u32>,
}

impl Pattern {
    /// Checks zero-based compressed rows. For unsorted ones see [`Self::from_entries`].
    pub fn new(row_starts: Vec<u32>, columns: Vec<u32>) -> Result<Self, MatrixError> {
        check_count("blocks", columns.len())?;
        if row_starts.first() != Some(&0)
            || row_starts.last() != Some(&(columns.len() as u32))
            || !row_starts.is_sorted()
        {
            return Err(MatrixError::RowStarts);
        }
        let pattern = Self {
            row_starts,
            columns,
        };
        let rows = pattern.rows();
        check_count("block rows", rows)?;
        for row in 0..rows {
            let columns = pattern.row_columns(row);
            if !columns.is_sorted_by(|a, b| a < b) {
                return Err(MatrixError::Unsorted { row });
            }
            if let Some(&last) = columns.last() {
                check_entry(row as u32, last, rows, rows)?;
            }
        }
        Ok(pattern)
    }

    /// The pattern of `(row, column)` pairs in any order, with or without repeats.
    pub fn from_entries(
        rows: usize,
        entries: impl Iterator<Item = (u32, u32)> + Clone,
    ) -> Result<Self, MatrixError> {
        check_count("block rows", rows)?;
        let mut ends = memory::zeros::<usize>(rows + 1)?;
        entries.clone().try_for_each(|(row, column)| {
            check_entry(row, column, rows, rows).map(|()| ends[row as usize + 1] += 1)
        })?;
        for row in 0..rows {
            ends[row + 1] += ends[row];
        }
        let mut columns = memory::zeros(ends[rows])?;
        entries.for_each(|(row, column)| {
            columns[ends[row as usize]] = column;
            ends[row as usize] += 1;
        });

        let mut row_starts = memory::zeros(rows + 1)?;
        let (mut start, mut kept) = (0, 0);
        for (row, &end) in ends[..rows].iter().enumerate() {
            columns[start..end].sort_unstable();
            for at in start..end {
                if at == start || columns[at] != columns[kept - 1] {
                    columns[kept] = columns[at];
                    kept += 1;
                }
            }
            row_starts[row + 1] = kept as u32;
            start = end;
        }
        check_count("blocks", kept)?;
        columns.truncate(kept);
        columns.shrink_to_fit();
        Ok(Self {
            row_starts,
            columns,
        })
    }

    /// The number of block rows, and of block columns.
    #[inline]
    pub fn rows(&self) -> usize {
        self.row_starts.len() - 1
    }

    /// The number of stored blocks.
    #[inline]
    pub fn blocks(&self) -> usize {
        self.columns.len()
    }

    /// Where each row begins in [`Self::columns`], and then where the last one ends.
    #[inline]
    pub fn row_starts(&self) -> &[u32] {
        &self.row_starts
    }

    /// The column of each block.
    #[inline]
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// The positions of a row's blocks.
    #[inline]
    pub fn row(&self, row: usize) -> Range<usize> {
        self.row_starts[row] as usize..self.row_starts[row + 1] as usize
    }

    /// The columns of a row's blocks.
    #[inline]
    pub fn row_columns(&self, row: usize) -> &[u32] {
        &self.columns[self.row(row)]
    }

    /// The position of a block, if it is stored.
    #[inline]
    pub fn find(&self, row: usize, column: usize) -> Option<usize> {
        let offset = self.row_columns(row).binary_search(&(column as u32)).ok()?;
        Some(self.row(row).start + offset)
    }

    /// `(row, column)` of each block, in stored order.
    pub fn entries(&self) -> impl Iterator<Item = (u32, u32)> + Clone {
        (0..self.rows()).flat_map(|row| {
            self.row_columns(row)
                .iter()
                .map(move |&column| (row as u32, column))
        })
    }

    /// The position of each row's diagonal block, if all are stored.
    pub fn diagonal(&self) -> Option<Vec<u32>> {
        (0..self.rows())
            .map(|row| Some(self.find(row, row)? as u32))
            .collect()
    }

    /// The pattern of the transpose.
    pub fn transposed(&self) -> Self {
        memory::or_abort(self.try_transposed())
    }

    /// [`Self::transposed`], or the memory that it lacks.
    pub(crate) fn try_transposed(&self) -> Result<Self, MatrixError> {
        Self::from_entries(
            self.rows(),
            self.entries().map(|(row, column)| (column, row)),
        )
    }
}
