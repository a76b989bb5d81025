//! Between the caller's numbering of the unknowns and the solver's.

use serde::Serialize;

use crate::error::{Error, MatrixError, Result};
use crate::options::Unknowns;
use crate::sparse::matrix::{BlockCsr, Coo, check_block_size, check_count};
use crate::sparse::memory;

/// Cells with equally many unknowns, then rows of no cell.
///
/// The solver sees the cells one by one, and then the extra rows packed into further blocks. Rows
/// of the identity fill the last of those; their unknowns stay zero, so they change no norm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Layout {
    #[serde(skip)]
    rows: usize,
    block_size: usize,
    unknowns: Unknowns,
    extra_rows: usize,
}

impl Layout {
    /// Checks that the rows before the extra ones are whole cells.
    pub fn new(
        rows: usize,
        block_size: usize,
        unknowns: Unknowns,
        extra_rows: usize,
    ) -> Result<Self> {
        check_block_size(block_size)?;
        check_count("rows", rows.next_multiple_of(block_size))?;
        if extra_rows == 0 && !rows.is_multiple_of(block_size) {
            return Err(MatrixError::NotWholeBlocks { rows, block_size }.into());
        }
        if extra_rows > 0 && (extra_rows >= rows || !(rows - extra_rows).is_multiple_of(block_size))
        {
            return Err(Error::Unsupported(format!(
                "{rows} rows are not whole blocks of {block_size} followed by {extra_rows} extra rows"
            )));
        }
        Ok(Self {
            rows,
            block_size,
            unknowns,
            extra_rows,
        })
    }

    /// The length of the caller's vectors.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The unknowns of a cell.
    pub fn block_size(&self) -> usize {
        self.block_size
    }

    /// The order of the cells' unknowns.
    pub fn unknowns(&self) -> Unknowns {
        self.unknowns
    }

    /// The rows after the cells.
    pub fn extra_rows(&self) -> usize {
        self.extra_rows
    }

    /// The number of cells.
    pub fn cells(&self) -> usize {
        (self.rows - self.extra_rows) / self.block_size
    }

    /// Whether it is nothing but cells, one by one.
    pub fn is_plain(&self) -> bool {
        self.unknowns == Unknowns::ByCell && self.extra_rows == 0
    }

    fn padded_rows(&self) -> usize {
        self.rows.next_multiple_of(self.block_size)
    }

    /// The solver's number for the caller's unknown.
    pub(super) fn place(&self, at: usize) -> usize {
        if self.unknowns == Unknowns::ByCell || at >= self.rows - self.extra_rows {
            return at;
        }
        let cells = self.cells();
        at % cells * self.block_size + at / cells
    }

    /// The solver's matrix.
    pub fn blocks(&self, coo: Coo) -> Result<BlockCsr> {
        let (rows, columns) = (coo.rows(), coo.columns());
        if rows != columns {
            return Err(MatrixError::NotSquare { rows, columns }.into());
        }
        if rows != self.rows {
            let needed = self.rows;
            let message = format!("the matrix has {rows} rows where {needed} are needed");
            return Err(Error::Unsupported(message));
        }
        if self.is_plain() {
            return Ok(coo.into_blocks(self.block_size)?);
        }
        let (mut entries, padded) = (coo.into_entries(), self.padded_rows());
        for (row, column, _) in &mut entries {
            [*row, *column] = [*row, *column].map(|at| self.place(at as usize) as u32);
        }
        for row in rows as u32..padded as u32 {
            memory::push(&mut entries, (row, row, 1.0))?;
        }
        Ok(Coo::new(padded, padded, entries)?.into_blocks(self.block_size)?)
    }

    /// The way back from [`Self::blocks`], less the zeros within blocks, which may be only filling.
    pub fn entries(&self, matrix: &BlockCsr) -> Result<Coo> {
        let mut callers = memory::filled(None, self.padded_rows())?;
        (0..self.rows).for_each(|at| callers[self.place(at)] = Some(at as u32));
        let mut entries = Vec::new();
        for (row, column, value) in matrix.triplets() {
            if let (Some(row), Some(column)) = (callers[row as usize], callers[column as usize])
                && (value != 0.0 || self.block_size == 1)
            {
                memory::push(&mut entries, (row, column, value))?;
            }
        }
        Ok(Coo::new(self.rows, self.rows, entries)?)
    }

    /// The caller's vectors, one after another, as the solver's.
    pub fn inward(&self, vectors: Vec<f64>) -> Result<Vec<f64>> {
        self.renumber(vectors, [self.rows, self.padded_rows()], |at| {
            [at, self.place(at)]
        })
    }

    /// The solver's vectors, one after another, as the caller's.
    pub fn outward(&self, vectors: Vec<f64>) -> Result<Vec<f64>> {
        self.renumber(vectors, [self.padded_rows(), self.rows], |at| {
            [self.place(at), at]
        })
    }

    fn renumber(
        &self,
        vectors: Vec<f64>,
        [old_length, new_length]: [usize; 2],
        places: impl Fn(usize) -> [usize; 2],
    ) -> Result<Vec<f64>> {
        if self.is_plain() || vectors.is_empty() {
            return Ok(vectors);
        }
        let mut moved = memory::zeros(vectors.len() / old_length * new_length)?;
        for (old, new) in (vectors.chunks_exact(old_length)).zip(moved.chunks_mut(new_length)) {
            (0..self.rows)
                .map(&places)
                .for_each(|[from, to]| new[to] = old[from]);
        }
        Ok(moved)
    }
}
