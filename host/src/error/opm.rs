use ilufab_rdf::opm::{self as layout, BLOCK, DROP_THRESHOLD, Limit};

/// Why a matrix cannot go into OPM's layout. Fields count from 0, and messages from 1.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum OpmError {
    #[error("{0}{advice}", advice = advice(.0))]
    Layout(#[from] layout::Error),
    #[error("OPM's layout holds only {BLOCK}x{BLOCK} blocks, not {0}x{0}; use the native layout")]
    BlockSize(usize),
    #[error("the colours must not be empty, and must hold the {rows} block rows between them")]
    ColorSizes { rows: usize },
    #[error(
        "not a valid colouring: block rows {} and {} are linked, and both are in colour {}",
        row + 1, column + 1, color + 1
    )]
    Linked {
        row: usize,
        column: usize,
        color: usize,
    },
    #[error("the matrix has another pattern than the one that was analysed")]
    OtherPattern,
    #[error(
        "OPM's layout drops values up to {DROP_THRESHOLD:e}, which empties the pivot of block row \
         {}; scale the matrix or use the native layout",
        row + 1
    )]
    DroppedPivot { row: usize },
    #[error(
        "OPM's layout inverts by cofactors, and the determinant of the pivot of block row {} \
         cancels or leaves the range of f64; scale the matrix or use the native layout",
        row + 1
    )]
    Cofactors { row: usize },
}

fn advice(error: &layout::Error) -> &'static str {
    match error {
        layout::Error::Exceeds {
            limit: Limit::Colors,
            ..
        } => "; use the native layout, or graph colouring",
        layout::Error::Exceeds { .. } => "; the native layout has no such limit",
        _ => "",
    }
}
