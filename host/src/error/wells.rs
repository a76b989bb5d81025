use crate::limits::{MAX_BLOCK_SIZE, MAX_WELL_EQUATIONS};

/// Malformed wells. Fields count from 0, and messages from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum WellError {
    #[error(
        "wells with {equations} equations and {block_size} unknowns in a cell are not supported; \
         the limits are 1 to {MAX_WELL_EQUATIONS} and 1 to {MAX_BLOCK_SIZE}"
    )]
    Shape { block_size: usize, equations: usize },
    #[error("{what} of well {} has {found} entries where {expected} are needed", well + 1)]
    Length {
        well: usize,
        what: &'static str,
        expected: usize,
        found: usize,
    },
    #[error("{what} of well {} holds an infinity or a NaN", well + 1)]
    NotFinite { well: usize, what: &'static str },
    #[error("the wells have block size {wells}, and the matrix has {matrix}")]
    BlockSize { wells: usize, matrix: usize },
    #[error("well {} perforates block row {}, of only {rows}", well + 1, cell + 1)]
    Cell {
        well: usize,
        cell: usize,
        rows: usize,
    },
}
