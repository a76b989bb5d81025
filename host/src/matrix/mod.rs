//! Sparse matrices: block CSR for solving, and scalar triplets for exchange.

pub(crate) mod block;
mod block_csr;
mod coo;
mod pattern;
pub(crate) mod residual;
mod vector;

pub use block_csr::BlockCsr;
pub use coo::Coo;
pub use pattern::Pattern;
pub(crate) use vector::{
    all_finite, check_values, check_vector, first_not_finite, power_of_two_below,
};
pub use vector::{norm, relative_difference};

/// The largest side of a block.
pub const MAX_BLOCK_SIZE: usize = 6;
/// The most rows, columns or stored blocks of a matrix: every index fits an `i32`.
pub const MAX_INDEX: usize = i32::MAX as usize;

/// A malformed matrix or vector. Fields count from 0, and messages from 1.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum MatrixError {
    #[error("block size {0} is not supported; the sizes are 1 to {MAX_BLOCK_SIZE}")]
    BlockSize(usize),
    #[error("the matrix has no rows")]
    Empty,
    #[error("the matrix is not square: it has {rows} rows and {columns} columns")]
    NotSquare { rows: usize, columns: usize },
    #[error("the {rows} rows are not a multiple of the block size {block_size}")]
    NotWholeBlocks { rows: usize, block_size: usize },
    #[error("{count} {what} are more than the limit of {MAX_INDEX}")]
    TooLarge { what: &'static str, count: usize },
    #[error("row starts must begin at 0, never fall, and end at the number of blocks")]
    RowStarts,
    #[error("the columns of block row {} are not in rising order without repeats", row + 1)]
    Unsorted { row: usize },
    #[error("entry ({}, {}) is outside the {rows} x {columns} matrix", row + 1, column + 1)]
    OutOfRange {
        row: usize,
        column: usize,
        rows: usize,
        columns: usize,
    },
    #[error("{what} has {found} entries where {expected} are needed")]
    Length {
        what: &'static str,
        expected: usize,
        found: usize,
    },
    #[error("the matrix holds {value} at row {}, column {}", row + 1, column + 1)]
    NotFinite {
        row: usize,
        column: usize,
        value: f64,
    },
    #[error("{what} holds {value} at row {}", row + 1)]
    VectorNotFinite {
        what: &'static str,
        row: usize,
        value: f64,
    },
    #[error("the order does not hold each of the {rows} block rows once")]
    NotPermutation { rows: usize },
}

pub(crate) fn check_block_size(block_size: usize) -> Result<(), MatrixError> {
    match block_size {
        1..=MAX_BLOCK_SIZE => Ok(()),
        _ => Err(MatrixError::BlockSize(block_size)),
    }
}

pub(crate) fn check_length(
    what: &'static str,
    expected: usize,
    found: usize,
) -> Result<(), MatrixError> {
    if expected == found {
        return Ok(());
    }
    Err(MatrixError::Length {
        what,
        expected,
        found,
    })
}

pub(crate) fn check_count(what: &'static str, count: usize) -> Result<(), MatrixError> {
    match count {
        0..=MAX_INDEX => Ok(()),
        _ => Err(MatrixError::TooLarge { what, count }),
    }
}

pub(crate) fn check_entry(
    row: u32,
    column: u32,
    rows: usize,
    columns: usize,
) -> Result<(), MatrixError> {
    let (row, column) = (row as usize, column as usize);
    if row < rows && column < columns {
        return Ok(());
    }
    Err(MatrixError::OutOfRange {
        row,
        column,
        rows,
        columns,
    })
}
