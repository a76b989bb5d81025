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

pub use crate::error::MatrixError;
pub use crate::limits::{MAX_BLOCK_SIZE, MAX_INDEX};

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
