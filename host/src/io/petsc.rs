//! PETSc's binary files: big-endian objects one after another, as a rule `A`, `b` and a guess.

use std::io::Read;

use super::contents::{Contents, by_starts};
use super::lines::split;
use super::request::{Attempt, Request};
use super::source::open;
use crate::options::Precision;
use crate::sparse::formats::IndexBase;
use crate::sparse::memory;

const VECTOR: i64 = 1_211_214;
const MATRIX: i64 = 1_211_216;
const INDEX_SET: i64 = 1_211_218;
/// In place of the number of entries.
const DENSE: i64 = -1;

/// The size of an integer, if a file that begins so is PETSc's.
pub fn integer_bytes(start: &[u8]) -> Option<usize> {
    let begins = |&size: &usize| matches!(start.get(..size).map(integer), Some(VECTOR | MATRIX));
    [4, 8].into_iter().find(begins)
}

fn integer(bytes: &[u8]) -> i64 {
    let sign = i64::from(bytes[0].cast_signed() >> 7);
    bytes
        .iter()
        .fold(sign, |number, &byte| number << 8 | i64::from(byte))
}

struct Matrix<'a> {
    shape: (usize, usize),
    /// The lengths of the rows and the columns of the entries, unless it is dense.
    pattern: Option<(&'a [u8], &'a [u8])>,
    values: &'a [u8],
}

struct Cursor<'a> {
    rest: &'a [u8],
    integer_bytes: usize,
    value_bytes: usize,
}

impl<'a> Cursor<'a> {
    fn take(&mut self, count: usize, size: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..count.checked_mul(size)?)
    }

    fn integer(&mut self) -> Option<i64> {
        self.take(1, self.integer_bytes).map(integer)
    }

    fn count(&mut self) -> Option<usize> {
        self.integer()?.try_into().ok()
    }

    fn matrix(&mut self) -> Option<Matrix<'a>> {
        let shape = (self.count()?, self.count()?);
        let (entries, pattern) = match self.integer()? {
            DENSE => (shape.0.checked_mul(shape.1)?, None),
            entries => {
                let entries = entries.try_into().ok()?;
                let lengths = self.take(shape.0, self.integer_bytes)?;
                (
                    entries,
                    Some((lengths, self.take(entries, self.integer_bytes)?)),
                )
            }
        };
        let values = self.take(entries, self.value_bytes)?;
        Some(Matrix {
            shape,
            pattern,
            values,
        })
    }

    /// The matrices and the vectors, if the objects fill the file exactly.
    fn objects(mut self) -> Option<(Vec<Matrix<'a>>, Vec<&'a [u8]>)> {
        let (mut matrices, mut vectors) = (Vec::new(), Vec::new());
        while !self.rest.is_empty() {
            match self.integer()? {
                MATRIX => matrices.push(self.matrix()?),
                VECTOR => vectors.push(self.count().and_then(|n| self.take(n, self.value_bytes))?),
                INDEX_SET => {
                    _ = self
                        .count()
                        .and_then(|n| self.take(n, self.integer_bytes))?
                }
                _ => return None,
            }
        }
        Some((matrices, vectors))
    }
}

pub fn parse(bytes: &[u8], request: Request) -> Attempt<Contents> {
    let integer_bytes = integer_bytes(bytes).ok_or("this is no file of PETSc")?;
    // The size of a value is not recorded, but the objects must fill the file. Too large a size
    // may do so by swallowing one of them.
    let fitting = [16, 4, 8].into_iter().filter_map(|value_bytes| {
        let cursor = Cursor {
            rest: bytes,
            integer_bytes,
            value_bytes,
        };
        Some((value_bytes, cursor.objects()?))
    });
    let fitting = fitting.max_by_key(|(_, (matrices, vectors))| matrices.len() + vectors.len());
    let (size, (matrices, vectors)) = fitting.ok_or(
        "this PETSc file is cut short or damaged, or holds more than matrices and vectors",
    )?;
    if size == 16 {
        return Err("complex values, and those of quadruple precision, are not supported".into());
    }
    let value = |bytes: &[u8]| match integer(bytes) {
        bits if size == 4 => f32::from_bits(bits as u32).into(),
        bits => f64::from_bits(bits as u64),
    };
    let values = |bytes: &[u8]| memory::collect(bytes.chunks(size).map(value));
    let integers = |bytes: &[u8]| memory::collect(bytes.chunks(integer_bytes).map(integer));

    let mut contents = match matrices[..] {
        [] => {
            let length = vectors[0].len();
            if vectors.iter().any(|vector| vector.len() != length) {
                return Err("the vectors of this PETSc file are not of one length".into());
            }
            let all = values(&vectors.concat())?;
            Contents::by_columns(length / size, vectors.len(), all.into_iter())?
        }
        [
            Matrix {
                shape,
                pattern: None,
                values: all,
            },
        ] => Contents::by_rows(shape.0, shape.1, all.chunks(size).map(value))?,
        [
            Matrix {
                shape,
                pattern: Some((lengths, columns)),
                values: all,
            },
        ] => {
            let mut starts = memory::zeros::<i64>(shape.0 + 1)?;
            for (row, length) in integers(lengths)?.into_iter().enumerate() {
                starts[row + 1] = starts[row].saturating_add(length);
            }
            let coo = by_starts(
                shape,
                IndexBase::Zero,
                &starts,
                &integers(columns)?,
                &values(all)?,
            );
            Contents::new(coo?)
        }
        _ => return Err(
            "this PETSc file holds several matrices; write the one to solve to a file of its own"
                .into(),
        ),
    };
    if let [
        Matrix {
            shape: (rows, _), ..
        },
    ] = matrices[..]
    {
        let vector = |at: usize, name| match vectors.get(at) {
            Some(bytes) if bytes.len() / size != rows => Attempt::Err(
                format!(
                    "{name} has {} values, but the matrix has {rows} rows",
                    bytes.len() / size
                )
                .into(),
            ),
            bytes => Ok(bytes.map(|bytes| values(bytes)).transpose()?),
        };
        (contents.rhs, contents.x0) = (vector(0, "b")?, vector(1, "the guess")?);
        contents.block_size = block_size(request);
    }
    if size == 4 {
        contents.precision = Precision::F32;
    }
    Ok(contents)
}

/// From the options in `NAME.info`. PETSc writes a size of 1 for any matrix that was given none.
fn block_size(request: Request) -> Option<usize> {
    let path = request
        .on_disk
        .then(|| request.path.with_added_extension("info"))?;
    let mut options = Vec::new();
    open(&path)
        .ok()?
        .take(1 << 16)
        .read_to_end(&mut options)
        .ok()?;
    let size = split(&options)
        .skip_while(|&word| word != b"-matload_block_size")
        .nth(1)?;
    str::from_utf8(size)
        .ok()?
        .parse()
        .ok()
        .filter(|&size| size > 1)
}
