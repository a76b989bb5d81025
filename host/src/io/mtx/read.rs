//! Entries into matrices and vectors.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::Range;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;

use super::header::{Header, Symmetry};
use super::lines::{Lines, quote, real_number, whole_number};
use super::{ParseError, Parsed, ROWS_PER_ENTRY, SPARE_ROWS};
use crate::error::{Error, Result};
use crate::io::npz;
use crate::options::Precision;
use crate::sparse::formats;
use crate::sparse::matrix::{BlockCsr, Coo, check_block_size};

type Entries = Vec<(u32, u32, f64)>;

/// What a file holds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Contents {
    /// The entries, stored zeros included, with any symmetry written out.
    pub coo: Coo,
    /// The side of the blocks, if the file states one.
    pub block_size: Option<usize>,
    /// Whether the file held its values as `f32`, as an `.npz` may.
    pub precision: Precision,
    /// The first lines of comment above the entries.
    pub comments: Vec<String>,
}

impl Contents {
    /// Overrides the file's block size, if one is given, and checks that it tiles the matrix.
    pub fn set_block_size(&mut self, block_size: Option<usize>) -> Result<()> {
        let block_size = block_size.or(self.block_size);
        if let Some(side) = block_size {
            check_block_size(side)?;
            formats::grid((self.coo.rows(), self.coo.columns()), (side, side))?;
        }
        self.block_size = block_size;
        Ok(())
    }

    /// In blocks of `block_size`, or else of the size that the file states, or else of 1.
    pub fn to_blocks(&self, block_size: Option<usize>) -> Result<BlockCsr> {
        let block_size = block_size.or(self.block_size).unwrap_or(1);
        Ok(BlockCsr::from_coo(&self.coo, block_size)?)
    }

    /// [`Self::to_blocks`], with a third less memory at the peak.
    pub fn into_blocks(self, block_size: Option<usize>) -> Result<BlockCsr> {
        let block_size = block_size.or(self.block_size).unwrap_or(1);
        Ok(self.coo.into_blocks(block_size)?)
    }
}

/// Reads a matrix of any shape.
pub fn read(path: impl AsRef<Path>) -> Result<Contents> {
    let path = path.as_ref();
    parse(open(path)?, path)
}

/// Reads a matrix from any source. `name` is for messages.
pub fn parse(source: impl Read, name: impl AsRef<Path>) -> Result<Contents> {
    parse_rows(source, name.as_ref(), |header| 0..header.rows)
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
    parse_rows(open(path)?, path, |header| {
        let side = block_size.or(header.block_size).unwrap_or(1).max(1);
        let rows = share(header.rows.div_ceil(side), part, parts);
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
    kept: impl FnOnce(&Header) -> Range<usize>,
) -> Result<Contents> {
    let (header, entries) = parse_with(source, path, |header| {
        check_claim(header.rows.max(header.columns), header).map(|()| kept(header))
    })?;
    Ok(Contents {
        coo: Coo::new(header.rows, header.columns, entries)?,
        block_size: header.block_size,
        precision: header.precision,
        comments: header.comments,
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
    let (header, entries) = parse_with(open(path)?, path, |header| {
        match (header.rows, header.columns) {
            shape if shape == (length, 1) || shape == (1, length) => Ok(()),
            (rows, columns @ 2..) if several && rows == length => {
                check_claim(rows.saturating_mul(columns - 1), header)
            }
            (rows, columns) => Err(format!(
                "the file is {rows} x {columns}, but the matrix needs a vector of length {length}"
            )),
        }
        .map(|()| 0..header.rows)
    })?;
    let mut values = vec![0.0; header.rows * header.columns];
    for (row, column, value) in entries {
        let sum = &mut values[column as usize * header.rows + row as usize];
        *sum = if header.dense { value } else { *sum + value };
    }
    Ok(values)
}

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(Error::io(path))
}

/// Refuses a size, which callers will allocate for, that is out of all proportion to the entries.
fn check_claim(size: usize, header: &Header) -> Parsed<()> {
    let Header {
        rows,
        columns,
        entries,
        ..
    } = *header;
    if size.saturating_sub(SPARE_ROWS) <= entries.saturating_mul(ROWS_PER_ENTRY) {
        return Ok(());
    }
    Err(format!(
        "{rows} x {columns} is too large for {entries} entries: the limit is {SPARE_ROWS} plus {ROWS_PER_ENTRY} for each entry"
    ))
}

/// `accept` checks the header, and says which rows to keep.
fn parse_with(
    source: impl Read,
    path: &Path,
    accept: impl FnOnce(&Header) -> Parsed<Range<usize>>,
) -> Result<(Header, Entries)> {
    const BUFFER: usize = 1 << 16;
    const GZIP_FIRST_BYTE: u8 = 0x1f;
    let mut source = BufReader::with_capacity(BUFFER, source);
    let bytes: Box<dyn Read> = match source.fill_buf().map_err(Error::io(path))? {
        [GZIP_FIRST_BYTE, ..] => Box::new(MultiGzDecoder::new(source)),
        start if npz::recognises(start) => {
            return npz::parse(source, path, |contents| {
                let header = Header::of(&contents);
                let (rows, entries) = (accept(&header)?, contents.coo.entries().iter().copied());
                Ok((
                    header,
                    entries
                        .filter(|entry| rows.contains(&(entry.0 as usize)))
                        .collect(),
                ))
            });
        }
        _ => Box::new(source),
    };
    let text = DecodeReaderBytesBuilder::new().build(bytes);
    let mut lines = Lines::new(BufReader::with_capacity(BUFFER, text));
    let parsed = Header::read(&mut lines).and_then(|header| {
        let entries = read_entries(&mut lines, &header, accept(&header)?)?;
        Ok((header, entries))
    });
    Ok(parsed.map_err(|cause| ParseError {
        path: path.to_owned(),
        line: lines.number,
        cause,
    })?)
}

fn read_entries(
    lines: &mut Lines<impl BufRead>,
    header: &Header,
    kept: Range<usize>,
) -> Parsed<Entries> {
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
        entries
            .try_reserve(2)
            .map_err(|_| format!("out of memory after {found} entries"))?;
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
    Ok(entries)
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
