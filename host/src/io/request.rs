//! What a caller wants of a file, the sizes that it accepts, and how a failure names the file.

use std::io::{BufRead, Read};
use std::ops::Range;
use std::path::Path;

use super::contents::{Contents, Declared};
use super::lines::{Lines, Parsed};
use super::text;
use crate::error::{Error, FormatError, MatrixError, ParseError, Result};
use crate::sparse::matrix::Coo;
use crate::sparse::memory;

/// How many rows or columns a matrix may have beyond [`ROWS_PER_ENTRY`] for each entry.
pub const SPARE_ROWS: usize = 1 << 20;
/// The rows or columns that each entry adds to a matrix's allowance.
pub const ROWS_PER_ENTRY: usize = 16;

/// A reader's result, before [`Request::blame`] puts the file's name to a failure.
pub type Attempt<T> = Result<T, Box<dyn std::error::Error>>;

/// Part number `part`, from 0, when `rows` are cut into `parts` of equal length.
pub fn share(rows: usize, part: usize, parts: usize) -> Range<usize> {
    let edge = |part: usize| rows * part.min(parts) / parts.max(1);
    edge(part)..edge(part + 1)
}

#[derive(Clone, Copy)]
pub enum Wanted {
    /// A matrix of any shape.
    Matrix,
    /// One [`share`] of a matrix's block rows.
    Share {
        block_size: Option<usize>,
        part: usize,
        parts: usize,
    },
    /// A vector, or `several`.
    Vectors { length: usize, several: bool },
}

impl Wanted {
    /// Checks what a file declares, and says which rows to keep.
    pub fn accept(self, declared: &Declared) -> Parsed<Range<usize>> {
        let Declared { rows, columns, .. } = *declared;
        match self {
            Self::Matrix => check_claim(rows.max(columns), declared).map(|()| 0..rows),
            Self::Share {
                block_size,
                part,
                parts,
            } => {
                check_claim(rows.max(columns), declared)?;
                let side = block_size.or(declared.block_size).unwrap_or(1).max(1);
                let kept = share(rows.div_ceil(side), part, parts);
                Ok(kept.start * side..kept.end.saturating_mul(side))
            }
            Self::Vectors { length, .. } if declared.has_rhs && rows == length => Ok(0..0),
            Self::Vectors { length, several } => match (rows, columns) {
                _ if declared.has_rhs => Err(misfit(rows, columns, length)),
                shape if shape == (length, 1) || shape == (1, length) => Ok(0..rows),
                (_, 2..) if several && rows == length => {
                    check_claim(rows.saturating_mul(columns - 1), declared).map(|()| 0..rows)
                }
                _ => Err(misfit(rows, columns, length)),
            },
        }
    }

    /// [`Self::accept`] for a file that is already read. It also refuses NaN and infinities.
    pub fn narrow(self, mut contents: Contents) -> Attempt<Contents> {
        let (rows, columns) = (contents.coo.rows(), contents.coo.columns());
        let declared = Declared {
            block_size: contents.block_size,
            has_rhs: contents.rhs.is_some(),
            ..Declared::of(&contents.coo)
        };
        let mut entries = contents.coo.into_entries();
        if let Some(&(row, column, value)) = entries.iter().find(|entry| !entry.2.is_finite()) {
            let (row, column) = (row as usize, column as usize);
            return Err(MatrixError::NotFinite { row, column, value }.into());
        }
        for (what, vectors) in [("b", &contents.rhs), ("x0", &contents.x0)] {
            let mut values = vectors.iter().flatten().enumerate();
            if let Some((at, &value)) = values.find(|(_, value)| !value.is_finite()) {
                let row = at % rows.max(1);
                return Err(MatrixError::VectorNotFinite { what, row, value }.into());
            }
        }
        let kept = self.accept(&declared)?;
        entries.retain(|entry| kept.contains(&(entry.0 as usize)));
        entries.shrink_to_fit();
        contents.coo = Coo::new(rows, columns, entries)?;
        Ok(contents)
    }
}

pub fn misfit(rows: usize, columns: usize, length: usize) -> String {
    format!("the file is {rows} x {columns}, but the matrix needs a vector of length {length}")
}

/// Refuses a size, which callers will allocate for, that is out of all proportion to the entries.
fn check_claim(size: usize, declared: &Declared) -> Parsed<()> {
    let Declared {
        rows,
        columns,
        entries,
        ..
    } = *declared;
    if size.saturating_sub(SPARE_ROWS) <= entries.saturating_mul(ROWS_PER_ENTRY) {
        return Ok(());
    }
    Err(format!(
        "{rows} x {columns} is too large for {entries} entries: the limit is {SPARE_ROWS} plus {ROWS_PER_ENTRY} for each entry"
    ))
}

/// The columns of an array that was accepted as vectors, one after another.
pub fn flatten(coo: &Coo) -> Result<Vec<f64>, MatrixError> {
    let mut values = memory::zeros::<f64>(coo.rows() * coo.columns())?;
    for &(row, column, value) in coo.entries() {
        let sum = &mut values[column as usize * coo.rows() + row as usize];
        // Adding to zero would lose the sign of -0.
        *sum = if *sum == 0.0 { value } else { *sum + value };
    }
    Ok(values)
}

/// The vectors in `array`, which a file calls `name` and holds beside `matrix`.
pub fn companion(array: Coo, name: &str, matrix: &Coo) -> Attempt<Vec<f64>> {
    // A sparse array is written out to the length that the matrix claims.
    let length = matrix.rows();
    check_claim(length, &Declared::of(matrix))?;
    let (rows, columns) = (array.rows(), array.columns());
    if rows != length && (rows, columns) != (1, length) {
        return Err(
            format!("`{name}` is {rows} x {columns}, but the matrix has {length} rows").into(),
        );
    }
    let several = true;
    let checked = Wanted::Vectors { length, several }.narrow(Contents::new(array));
    Ok(flatten(
        &checked.map_err(|cause| format!("`{name}`: {cause}"))?.coo,
    )?)
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub path: &'a Path,
    /// Whether `path` is more than a name for messages, so that files may lie beside it.
    pub on_disk: bool,
    pub wanted: Wanted,
}

impl<'a> Request<'a> {
    pub fn file(path: &'a Path, wanted: Wanted) -> Self {
        Self {
            path,
            on_disk: true,
            wanted,
        }
    }

    /// Runs a reader of text. Its failure is that of the line at which it stopped.
    pub fn by_lines<T>(
        self,
        source: &mut dyn Read,
        read: impl FnOnce(&mut Lines<&mut dyn BufRead>) -> Attempt<T>,
    ) -> Result<T> {
        let mut text = text::decode(source);
        let mut lines = Lines::new(&mut text as &mut dyn BufRead);
        read(&mut lines).map_err(|cause| self.blame_line(lines.number, cause))
    }

    pub fn blame_line(self, line: u64, cause: Box<dyn std::error::Error>) -> Error {
        let path = self.path.to_owned();
        unless_memory(cause, |cause| ParseError { path, line, cause }.into())
    }

    /// For a failure that has no line.
    pub fn blame(self, cause: impl Into<Box<dyn std::error::Error>>) -> Error {
        let path = self.path.to_owned();
        unless_memory(cause.into(), |reason| {
            FormatError::File { path, reason }.into()
        })
    }

    /// What is wanted of a file that a reader has taken whole.
    pub fn finish(self, contents: Attempt<Contents>) -> Result<Contents> {
        (contents.and_then(|contents| self.wanted.narrow(contents)))
            .map_err(|cause| self.blame(cause))
    }
}

/// A lack of memory is no fault of the file, and keeps its type.
pub fn unless_memory(
    cause: Box<dyn std::error::Error>,
    blame: impl FnOnce(String) -> Error,
) -> Error {
    let of_matrix = match cause.downcast_ref() {
        Some(Error::Matrix(error)) => Some(error),
        _ => cause.downcast_ref(),
    };
    match of_matrix {
        Some(refused @ MatrixError::OutOfMemory { .. }) => refused.clone().into(),
        _ => blame(cause.to_string()),
    }
}
