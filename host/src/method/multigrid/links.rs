//! Patterns of any shape.

use std::ops::Range;

use crate::error::Result;
use crate::sparse::matrix::{Pattern, check_count};
use crate::sparse::memory;

/// Compressed rows without values.
#[derive(Clone)]
pub struct Links {
    /// Where each row begins, and then where the last one ends.
    pub starts: Vec<u32>,
    pub columns: Vec<u32>,
}

impl Links {
    pub fn of(pattern: &Pattern) -> Result<Self> {
        Ok(Self {
            starts: memory::copy(pattern.row_starts())?,
            columns: memory::copy(pattern.columns())?,
        })
    }

    /// Rising columns below `width`, from those that `visit` names for a row, in any order and
    /// with repeats.
    pub fn collect<I: Iterator<Item = u32>>(
        rows: usize,
        width: usize,
        visit: impl Fn(usize) -> I,
    ) -> Result<Self> {
        let mut seen_in = memory::filled(u32::MAX, width)?;
        let (mut starts, mut columns) = (memory::with_capacity(rows + 1)?, Vec::new());
        let mut own = Vec::new();
        starts.push(0);
        for row in 0..rows {
            visit(row).for_each(|column| {
                if std::mem::replace(&mut seen_in[column as usize], row as u32) != row as u32 {
                    own.push(column);
                }
            });
            own.sort_unstable();
            memory::reserve(&mut columns, own.len())?;
            columns.append(&mut own);
            check_count("entries of a multigrid level", columns.len())?;
            starts.push(columns.len() as u32);
        }
        columns.shrink_to_fit();
        Ok(Self { starts, columns })
    }

    /// The pattern of the product with `right`, which has `width` columns.
    pub fn times(&self, right: &Self, width: usize) -> Result<Self> {
        Self::collect(self.rows(), width, |row| {
            let middles = self.row_columns(row).iter();
            middles.flat_map(|&middle| right.row_columns(middle as usize).iter().copied())
        })
    }

    /// The transpose, given the `width`, and for each of its entries the position here.
    pub fn transposed(&self, width: usize) -> Result<(Self, Vec<u32>)> {
        let mut starts = memory::zeros::<u32>(width + 1)?;
        for &column in &self.columns {
            starts[column as usize + 1] += 1;
        }
        for column in 0..width {
            starts[column + 1] += starts[column];
        }
        let mut next = memory::copy(&starts)?;
        let (mut columns, mut sources) = (memory::zeros(self.len())?, memory::zeros(self.len())?);
        for row in 0..self.rows() {
            for at in self.row(row) {
                let next = &mut next[self.columns[at] as usize];
                (columns[*next as usize], sources[*next as usize]) = (row as u32, at as u32);
                *next += 1;
            }
        }
        Ok((Self { starts, columns }, sources))
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.starts.len() - 1
    }

    /// The number of entries.
    #[inline]
    pub fn len(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn start(&self, row: usize) -> usize {
        self.starts[row] as usize
    }

    /// The positions of a row's entries.
    #[inline]
    pub fn row(&self, row: usize) -> Range<usize> {
        self.start(row)..self.start(row + 1)
    }

    /// The same, counted from where the row `first` begins.
    #[inline]
    pub fn row_after(&self, first: usize, row: usize) -> Range<usize> {
        self.start(row) - self.start(first)..self.start(row + 1) - self.start(first)
    }

    #[inline]
    pub fn row_columns(&self, row: usize) -> &[u32] {
        &self.columns[self.row(row)]
    }

    /// The position of an entry, among rising columns.
    pub fn find(&self, row: usize, column: u32) -> Option<usize> {
        Some(self.start(row) + self.row_columns(row).binary_search(&column).ok()?)
    }

    /// The position of each row's diagonal entry, which is stored.
    pub fn diagonal(&self) -> Result<Vec<u32>> {
        let own = |row| self.find(row, row as u32).expect("the diagonal is stored") as u32;
        Ok(memory::collect((0..self.rows()).map(own))?)
    }
}
