//! What the reader of any format gives.

use crate::error::Result;
use crate::options::Precision;
use crate::sparse::formats;
use crate::sparse::matrix::{BlockCsr, Coo, check_block_size};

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
    /// Whether each place is given once, so that there is nothing to add up.
    pub dense: bool,
}
