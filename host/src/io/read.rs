//! Matrices and vectors from a file of any format.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::contents::{Contents, Declared};
use super::{mtx, npz};
use crate::error::{Error, Result};
use crate::sparse::memory;

/// How many rows or columns a matrix may have beyond [`ROWS_PER_ENTRY`] for each entry.
pub const SPARE_ROWS: usize = 1 << 20;
/// The rows or columns that each entry adds to a matrix's allowance.
pub const ROWS_PER_ENTRY: usize = 16;

/// Reads a matrix of any shape.
pub fn read(path: impl AsRef<Path>) -> Result<Contents> {
    let path = path.as_ref();
    parse(open(path)?, path)
}

/// Reads a matrix from any source. `name` is for messages.
pub fn parse(source: impl Read, name: impl AsRef<Path>) -> Result<Contents> {
    parse_rows(source, name.as_ref(), |declared| 0..declared.rows)
}

/// Reads a matrix, but keeps the entries of one [`share`] of its block rows only. Without a
/// `block_size` it is the file's.
pub fn read_share(
    path: impl AsRef<Path>,
    block_size: Option<usize>,
    part: usize,
    parts: usize,
) -> Result<Contents> {
    let path = path.as_ref();
    parse_rows(open(path)?, path, |declared| {
        let side = block_size.or(declared.block_size).unwrap_or(1).max(1);
        let rows = share(declared.rows.div_ceil(side), part, parts);
        rows.start * side..rows.end.saturating_mul(side)
    })
}

/// Part number `part`, from 0, when `rows` are cut into `parts` of equal length.
pub fn share(rows: usize, part: usize, parts: usize) -> Range<usize> {
    let edge = |part: usize| rows * part.min(parts) / parts.max(1);
    edge(part)..edge(part + 1)
}

fn parse_rows(
    source: impl Read,
    path: &Path,
    kept: impl FnOnce(&Declared) -> Range<usize>,
) -> Result<Contents> {
    parse_any(source, path, |declared| {
        check_claim(declared.rows.max(declared.columns), declared).map(|()| kept(declared))
    })
}

/// Reads a vector of `length` values: a column or a row, in array or coordinate form.
pub fn read_vector(path: impl AsRef<Path>, length: usize) -> Result<Vec<f64>> {
    read_dense(path.as_ref(), length, false)
}

/// Reads one or more columns of `length` values, and gives them one after another.
pub fn read_vectors(path: impl AsRef<Path>, length: usize) -> Result<Vec<f64>> {
    read_dense(path.as_ref(), length, true)
}

fn read_dense(path: &Path, length: usize, several: bool) -> Result<Vec<f64>> {
    let mut dense = false;
    let Contents { coo, .. } = parse_any(open(path)?, path, |declared| {
        dense = declared.dense;
        match (declared.rows, declared.columns) {
            shape if shape == (length, 1) || shape == (1, length) => Ok(()),
            (rows, columns @ 2..) if several && rows == length => {
                check_claim(rows.saturating_mul(columns - 1), declared)
            }
            (rows, columns) => Err(format!(
                "the file is {rows} x {columns}, but the matrix needs a vector of length {length}"
            )),
        }
        .map(|()| 0..declared.rows)
    })?;
    let mut values = memory::zeros::<f64>(coo.rows() * coo.columns())?;
    for &(row, column, value) in coo.entries() {
        let sum = &mut values[column as usize * coo.rows() + row as usize];
        *sum = if dense { value } else { *sum + value };
    }
    Ok(values)
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(Error::io(path))
}

/// Refuses a size, which callers will allocate for, that is out of all proportion to the entries.
fn check_claim(size: usize, declared: &Declared) -> Result<(), String> {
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

/// Tells the format by the first bytes, and runs its reader. `accept` checks what the file
/// declares, and says which rows to keep.
fn parse_any(
    source: impl Read,
    path: &Path,
    accept: impl FnOnce(&Declared) -> Result<Range<usize>, String>,
) -> Result<Contents> {
    const GZIP_FIRST_BYTE: u8 = 0x1f;
    let mut source = BufReader::with_capacity(1 << 16, source);
    match source.fill_buf().map_err(Error::io(path))? {
        [GZIP_FIRST_BYTE, ..] => mtx::parse(&mut MultiGzDecoder::new(source), path, accept),
        start if npz::recognises(start) => npz::parse(source, path, accept),
        _ => mtx::parse(&mut source, path, accept),
    }
}
