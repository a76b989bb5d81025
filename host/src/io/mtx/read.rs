//! From the lines of a file to triplets.

use std::io::{BufRead, Read};
use std::ops::Range;
use std::path::Path;

use super::header::{Header, Symmetry};
use super::lines::{Lines, Parsed, quote, real_number, whole_number};
use crate::error::{MatrixError, ParseError, Result};
use crate::io::contents::{Contents, Declared};
use crate::io::text;
use crate::sparse::matrix::Coo;
use crate::sparse::memory;

type Entries = Vec<(u32, u32, f64)>;

/// Reads a matrix. `accept` checks the header, and says which rows to keep. `path` is for messages.
pub fn parse(
    source: &mut dyn Read,
    path: &Path,
    accept: impl FnOnce(&Declared) -> Parsed<Range<usize>>,
) -> Result<Contents> {
    let mut lines = Lines::new(text::decode(source));
    let parsed = Header::read(&mut lines).and_then(|header| {
        let kept = accept(&Declared {
            rows: header.rows,
            columns: header.columns,
            entries: header.entries,
            block_size: header.block_size,
            dense: header.dense,
        })?;
        Ok((read_entries(&mut lines, &header, kept)?, header))
    });
    let (entries, header) = parsed.map_err(|cause| ParseError {
        path: path.to_owned(),
        line: lines.number,
        cause,
    })?;
    Ok(Contents {
        block_size: header.block_size,
        comments: header.comments,
        ..Contents::new(Coo::new(header.rows, header.columns, entries?)?)
    })
}

/// The inner error is a lack of memory, which is no fault of a line.
fn read_entries(
    lines: &mut Lines<impl BufRead>,
    header: &Header,
    kept: Range<usize>,
) -> Parsed<Result<Entries, MatrixError>> {
    let declared = header.entries;
    let mut entries = Entries::new();
    let mut array_positions = header.array_positions();
    let mut stored_below = None;
    for found in 0..declared {
        if !lines.advance_to_data()? {
            return Err(format!(
                "the file ends after {found} of its {declared} entries"
            ));
        }
        let ((row, column), word) = if header.dense {
            let position = array_positions.next().expect("one for each entry");
            (position, lines.words(1, "one value")?[0])
        } else if header.pattern {
            let [row, column, _] = lines.words(2, "a row and a column")?;
            (position(row, column, header)?, &b"1"[..])
        } else {
            let [row, column, value] = lines.words(3, "a row, a column and a value")?;
            (position(row, column, header)?, value)
        };
        let value = real_number(word)?;
        if !value.is_finite() {
            return Err(format!(
                "{} at row {}, column {} is not a finite number",
                quote(word),
                row + 1,
                column + 1
            ));
        }
        if let Err(refused) = memory::reserve(&mut entries, 2) {
            return Ok(Err(refused));
        }
        let mut keep = |row: u32, column, value| {
            if kept.contains(&(row as usize)) {
                entries.push((row, column, value));
            }
        };
        keep(row, column, value);

        match header.symmetry {
            Symmetry::General => {}
            Symmetry::Skew if row == column && value != 0.0 => {
                return Err("a skew-symmetric matrix has only zeros on its diagonal".into());
            }
            _ if row == column => {}
            _ if *stored_below.get_or_insert(row > column) != (row > column) => {
                return Err("the file has entries on both sides of the diagonal; keep one side, or call it \"general\"".into());
            }
            Symmetry::Symmetric => keep(column, row, value),
            Symmetry::Skew => keep(column, row, -value),
        }
    }
    if lines.advance_to_data()? {
        return Err(format!(
            "the file has more than the {declared} entries that it declares"
        ));
    }
    Ok(Ok(entries))
}

#[inline]
fn position(row: &[u8], column: &[u8], header: &Header) -> Parsed<(u32, u32)> {
    let (row, column) = (whole_number(row)?, whole_number(column)?);
    let Header { rows, columns, .. } = *header;
    if (1..=rows as u64).contains(&row) && (1..=columns as u64).contains(&column) {
        return Ok((row as u32 - 1, column as u32 - 1));
    }
    Err(format!(
        "entry ({row}, {column}) is outside the {rows} x {columns} matrix, whose indices count from 1"
    ))
}
