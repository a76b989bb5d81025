//! What the reader of any format gives.

use crate::error::Result;
use crate::options::Precision;
use crate::sparse::formats::{self, Csr, IndexBase};
use crate::sparse::matrix::{BlockCsr, Coo, check_block_size};
use crate::sparse::memory;

/// What a file holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contents {
    /// The entries, stored zeros included, with any symmetry written out.
    pub coo: Coo,
    /// The side of the blocks, if the file states one.
    pub block_size: Option<usize>,
    /// Whether the file held its values as `f32`, as an `.npz` may.
    pub precision: Precision,
    /// The first lines of comment above the entries.
    pub comments: Vec<String>,
    /// The right-hand sides that the file holds beside the matrix, one after another.
    pub rhs: Option<Vec<f64>>,
    /// The initial guesses that the file holds, likewise.
    pub x0: Option<Vec<f64>>,
}

impl Contents {
    /// A file that holds nothing but `coo`.
    pub(crate) fn new(coo: Coo) -> Self {
        Self {
            coo,
            block_size: None,
            precision: Precision::F64,
            comments: Vec::new(),
            rhs: None,
            x0: None,
        }
    }

    /// A full array, row after row. As in a MatrixMarket array, the zeros are entries.
    pub(crate) fn by_rows(
        rows: usize,
        columns: usize,
        values: impl ExactSizeIterator<Item = f64>,
    ) -> Result<Self> {
        let entry = |(at, value)| ((at / columns) as u32, (at % columns) as u32, value);
        let entries = memory::collect(values.enumerate().map(entry))?;
        Ok(Self::new(Coo::new(rows, columns, entries)?))
    }

    /// A full array, column after column.
    pub(crate) fn by_columns(
        rows: usize,
        columns: usize,
        values: impl ExactSizeIterator<Item = f64>,
    ) -> Result<Self> {
        let transpose = Self::by_rows(columns, rows, values)?.coo;
        Ok(Self::new(transpose.into_transposed()))
    }

    /// Overrides the file's block size, if one is given, and checks that it tiles the matrix.
    pub fn set_block_size(&mut self, block_size: Option<usize>) -> Result<()> {
        let block_size = block_size.or(self.block_size);
        if let Some(side) = block_size {
            check_block_size(side)?;
            formats::grid((self.coo.rows(), self.coo.columns()), (side, side))?;
        }
        self.block_size = block_size;
        Ok(())
    }

    /// In blocks of `block_size`, or else of the size that the file states, or else of 1.
    pub fn to_blocks(&self, block_size: Option<usize>) -> Result<BlockCsr> {
        let block_size = block_size.or(self.block_size).unwrap_or(1);
        Ok(BlockCsr::from_coo(&self.coo, block_size)?)
    }

    /// [`Self::to_blocks`], with a third less memory at the peak.
    pub fn into_blocks(self, block_size: Option<usize>) -> Result<BlockCsr> {
        let block_size = block_size.or(self.block_size).unwrap_or(1);
        Ok(self.coo.into_blocks(block_size)?)
    }
}

/// What a file declares, from which the caller of a reader decides whether to go on.
#[derive(Clone, Copy)]
pub struct Declared {
    pub rows: usize,
    pub columns: usize,
    pub entries: usize,
    pub block_size: Option<usize>,
    /// Whether a right-hand side comes with the matrix.
    pub has_rhs: bool,
}

impl Declared {
    pub fn of(coo: &Coo) -> Self {
        Self {
            rows: coo.rows(),
            columns: coo.columns(),
            entries: coo.entries().len(),
            block_size: None,
            has_rhs: false,
        }
    }
}

/// The entries of compressed rows.
pub fn by_starts(
    shape: (usize, usize),
    base: IndexBase,
    starts: &[i64],
    columns: &[i64],
    values: &[f64],
) -> Result<Coo> {
    formats::sorted(&Csr::from_arrays(shape, base, starts, columns, values)?)
}
