//! A linear term of the caller's own, in the caller's numbering.

use crate::error::{Error, Result, TermError};
use crate::method::term::Term;
use crate::sparse::memory;
use crate::sparse::order::Permutation;

pub type Callback<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<(), TermError> + 'a;

pub struct CallersTerm<'a> {
    pub callback: &'a mut Callback<'a>,
    /// The block rows that its vectors hold; `None` for all.
    pub cells: Option<&'a [u32]>,
    pub block_size: usize,
}

impl CallersTerm<'_> {
    /// The same for a shorter time.
    pub fn reborrow(&mut self) -> CallersTerm<'_> {
        CallersTerm {
            callback: self.callback,
            cells: self.cells,
            block_size: self.block_size,
        }
    }

    /// Its block rows among so many, in the numbering of `order`.
    pub fn rows(&self, order: Option<&Permutation>, count: usize) -> Result<Vec<u32>> {
        let place = |cell: u32| order.map_or(cell, |order| order.new_of_old()[cell as usize]);
        let Some(cells) = self.cells else {
            return Ok(memory::collect((0..count as u32).map(place))?);
        };
        if let Some(&cell) = cells.iter().find(|&&cell| cell as usize >= count) {
            return Err(Error::Unsupported(format!(
                "the term touches block row {}, and there are {count}",
                cell as usize + 1
            )));
        }
        Ok(memory::collect(cells.iter().copied().map(place))?)
    }

    /// Gives `work` the term on vectors of this length and order. The callback's failure comes
    /// before any other, which it may have caused.
    pub fn lend<T>(
        &mut self,
        order: Option<&Permutation>,
        length: usize,
        work: impl FnOnce(&mut Term) -> Result<T>,
    ) -> Result<T> {
        let rows = self.rows(order, length / self.block_size)?;
        let mut callback = |x: &[f64], y: &mut [f64]| (self.callback)(x, y).map_err(Error::Term);
        let mut term = Term::new(rows, self.block_size, &mut callback)?;
        let done = work(&mut term);
        term.finish().and(done)
    }

    /// `y += factor T x`
    pub fn add(
        &mut self,
        factor: f64,
        order: Option<&Permutation>,
        x: &[f64],
        y: &mut [f64],
    ) -> Result<()> {
        self.lend(order, x.len(), |term| {
            term.add(factor, |row| row, x, y);
            Ok(())
        })
    }
}
