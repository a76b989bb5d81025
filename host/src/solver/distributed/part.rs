//! A rank's share of the pattern, as its caller describes it.

use std::collections::HashMap;

use crate::error::{Error, MatrixError, Result};
use crate::sparse::matrix::{check_count, check_entry};

/// The block rows that a rank holds, in a numbering of its own.
///
/// Each row of the system is *owned* by one rank. A row that a rank holds but does not own is its
/// *overlap*: the preconditioner there covers it, with blocks that come from the owner. So of an
/// overlap row the caller's blocks, and its entries of `b` and `x`, are never read.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a> {
    /// Where each held row begins among the columns, and then where the last one ends.
    pub row_starts: &'a [u32],
    /// Places in `ids`, in any order. An owned row lists all its blocks.
    pub columns: &'a [u32],
    /// The number by which all ranks know each held row; any will do. More may follow, for rows
    /// that are only read as columns. With those in place of overlap, the method is block-Jacobi.
    pub ids: &'a [u64],
    /// Whether this rank owns each held row.
    pub owned: &'a [bool],
}

impl Part<'_> {
    /// Checks it, and gives the place of each id.
    pub(super) fn places(&self) -> Result<HashMap<u64, u32>> {
        let (starts, rows, known) = (self.row_starts, self.owned.len(), self.ids.len());
        check_count("block rows", known)?;
        check_count("blocks", self.columns.len())?;
        let ends = [starts.first(), starts.last()].map(|end| end.map(|&end| end as usize));
        if ends != [Some(0), Some(self.columns.len())] || !starts.is_sorted() {
            return Err(MatrixError::RowStarts.into());
        }
        if starts.len() != rows + 1 || known < rows {
            return Err(Error::Unsupported(format!(
                "{} block rows have {known} ids and {rows} marks of ownership",
                starts.len() - 1
            )));
        }
        for row in self.owned_rows() {
            for block in self.blocks(row) {
                check_entry(row, self.columns[block as usize], rows, known)?;
            }
        }
        let mut places = HashMap::with_capacity(known);
        match (self.ids.iter().zip(0..)).find(|&(&id, place)| places.insert(id, place).is_some()) {
            Some((id, _)) => Err(Error::Unsupported(format!("two rows have the id {id}"))),
            None => Ok(places),
        }
    }

    pub(super) fn owns(&self, place: u32) -> bool {
        self.owned.get(place as usize) == Some(&true)
    }

    pub(super) fn owned_rows(&self) -> impl Iterator<Item = u32> {
        (0..self.owned.len() as u32).filter(|&row| self.owns(row))
    }

    pub(super) fn blocks(&self, row: u32) -> std::ops::Range<u32> {
        self.row_starts[row as usize]..self.row_starts[row as usize + 1]
    }
}
