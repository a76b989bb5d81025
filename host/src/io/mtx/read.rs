//! From the lines of a file to triplets.

use std::io::{BufRead, Read};
use std::ops::Range;

use super::header::Header;
use crate::error::Result;
use crate::io::contents::{Contents, Declared};
use crate::io::lines::{Lines, Parsed, quote, real_number, whole_number};
use crate::io::request::{Attempt, Request, Wanted};
use crate::sparse::matrix::Coo;
use crate::sparse::memory;

type Entries = Vec<(u32, u32, f64)>;

pub fn parse(source: &mut dyn Read, request: Request) -> Result<Contents> {
    request.by_lines(source, |lines| contents(lines, request.wanted))
}

fn contents(lines: &mut Lines<impl BufRead>, wanted: Wanted) -> Attempt<Contents> {
    let header = Header::read(lines)?;
    let Header {
        rows,
        columns,
        amgx,
        ..
    } = header;
    let kept = wanted.accept(&Declared {
        rows,
        columns,
        entries: header.entries.saturating_add(amgx.diagonal_values(rows)),
        block_size: header.block_size,
        has_rhs: amgx.rhs,
    })?;
    let mut entries = read_entries(lines, &header, &kept)?;
    let trailer = amgx.trailer(lines, rows)?;
    let side = amgx.block_size.unwrap_or(1);
    for (at, &value) in trailer.diagonal.iter().enumerate() {
        let row = at / side;
        if kept.contains(&row) {
            let column = row - row % side + at % side;
            memory::push(&mut entries, (row as u32, column as u32, value))?;
        }
    }
    if lines.advance_to_data()? {
        let declared = header.entries;
        return Err(
            format!("the file has more than the {declared} entries that it declares").into(),
        );
    }
    Ok(Contents {
        block_size: header.block_size,
        comments: header.comments,
        rhs: trailer.rhs,
        x0: trailer.x0,
        ..Contents::new(Coo::new(rows, columns, entries)?)
    })
}

fn read_entries(
    lines: &mut Lines<impl BufRead>,
    header: &Header,
    kept: &Range<usize>,
) -> Attempt<Entries> {
    let declared = header.entries;
    let mut entries = Entries::new();
    let mut array_positions = header.array_positions();
    let mut mirror = header.symmetry.mirror();
    for found in 0..declared {
        if !lines.advance_to_data()? {
            return Err(format!("the file ends after {found} of its {declared} entries").into());
        }
        let ((row, column), word) = if header.dense {
            let position = array_positions.next().expect("one for each entry");
            (position, lines.words(1, "one value")?[0])
        } else if header.vector {
            let [row, value, _] = lines.words(2, "an index and a value")?;
            (position(row, b"1", header)?, value)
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
            )
            .into());
        }
        memory::reserve(&mut entries, 2)?;
        let mut keep = |entry: (u32, u32, f64)| {
            if kept.contains(&(entry.0 as usize)) {
                entries.push(entry);
            }
        };
        keep((row, column, value));
        if let Some(image) = mirror(row, column, value)? {
            keep(image);
        }
    }
    Ok(entries)
}

#[inline]
fn position(row: &[u8], column: &[u8], header: &Header) -> Parsed<(u32, u32)> {
    let (row, column) = (whole_number(row)?, whole_number(column)?);
    let Header { rows, columns, .. } = *header;
    let base = u64::from(!header.amgx.base0);
    let (down, across) = (row.wrapping_sub(base), column.wrapping_sub(base));
    if down < rows as u64 && across < columns as u64 {
        return Ok((down as u32, across as u32));
    }
    Err(format!(
        "entry ({row}, {column}) is outside the {rows} x {columns} matrix, whose indices count from {base}"
    ))
}
