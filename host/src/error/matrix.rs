use crate::limits::{MAX_BLOCK_SIZE, MAX_INDEX};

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
    #[error("out of memory: cannot allocate {bytes} bytes")]
    OutOfMemory { bytes: usize },
}
