/// Why a matrix cannot be put in a format.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say what the fields are")]
pub enum FormatError {
    #[error("{what} {index} is not within {first} to {last}")]
    Index {
        what: &'static str,
        index: i64,
        first: i64,
        last: i64,
    },
    #[error("a {rows} x {columns} matrix cannot be cut into {height} x {width} blocks")]
    Blocks {
        rows: usize,
        columns: usize,
        height: usize,
        width: usize,
    },
    #[error(
        "an ELL width of {width} is above the limit of {limit} for {entries} entries in {rows} \
         rows, (2 entries - 1) / rows + 1; use HYB with an automatic width"
    )]
    EllWidth {
        width: usize,
        limit: usize,
        entries: usize,
        rows: usize,
    },
    #[error(
        "DIA would store {fill:.1} values for each entry, on {diagonals} diagonals; the limit on \
         this fill ratio is {limit}"
    )]
    DiaFill {
        fill: f64,
        diagonals: usize,
        limit: f64,
    },
    #[error("{value:e}, at row {}, column {}, is outside the range of f32", row + 1, column + 1)]
    OutOfF32Range {
        row: usize,
        column: usize,
        value: f64,
    },
    #[error("{}: {reason}", path.display())]
    Npz {
        path: std::path::PathBuf,
        reason: String,
    },
    #[error("{}: {reason}", path.display())]
    File {
        path: std::path::PathBuf,
        reason: String,
    },
}
