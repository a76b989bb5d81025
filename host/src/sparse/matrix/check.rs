//! Checks of sizes and indices.

use crate::error::MatrixError;
use crate::limits::{MAX_BLOCK_SIZE, MAX_INDEX};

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
