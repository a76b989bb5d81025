//! From the arrays of each format to triplets.

use std::io::Read;
use std::ops::Range;
use std::path::Path;

use super::archive::{Archive, read_all};
use super::array::{Array, Npy, Parsed};
use super::header;
use crate::error::{Error, FormatError, MatrixError, Result};
use crate::io::contents::{Contents, Declared};
use crate::options::Precision;
use crate::sparse::formats::{Bsr, Coo, Ell, IndexBase, dia, sorted};
use crate::sparse::matrix::{MAX_BLOCK_SIZE, check_count};
use crate::sparse::memory;

type Shape = (usize, usize);

const ARCHIVE_MAGIC: &[u8] = b"PK";

/// Whether a file that begins so is for [`parse`].
pub fn recognises(start: &[u8]) -> bool {
    start.starts_with(ARCHIVE_MAGIC) || start.starts_with(header::MAGIC)
}

/// Reads the matrix in an archive or a lone array. `accept` may yet refuse it, and says which rows
/// to keep. `path` is for messages.
pub fn parse(
    source: impl Read,
    path: &Path,
    accept: impl FnOnce(&Declared) -> Result<Range<usize>, String>,
) -> Result<Contents> {
    let bytes = read_all(source)?.map_err(Error::io(path))?;
    let contents = contents(bytes).and_then(|contents| keep_rows(contents, accept));
    contents.map_err(|cause| {
        let of_matrix = match cause.downcast_ref() {
            Some(Error::Matrix(error)) => Some(error),
            _ => cause.downcast_ref(),
        };
        if let Some(refused @ MatrixError::OutOfMemory { .. }) = of_matrix {
            return refused.clone().into();
        }
        let (path, reason) = (path.to_owned(), cause.to_string());
        FormatError::Npz { path, reason }.into()
    })
}

fn keep_rows(
    mut contents: Contents,
    accept: impl FnOnce(&Declared) -> Result<Range<usize>, String>,
) -> Parsed<Contents> {
    let (rows, columns) = (contents.coo.rows(), contents.coo.columns());
    let mut entries = contents.coo.into_entries();
    let kept = accept(&Declared {
        rows,
        columns,
        entries: entries.len(),
        block_size: contents.block_size,
        dense: false,
    })?;
    entries.retain(|entry| kept.contains(&(entry.0 as usize)));
    entries.shrink_to_fit();
    contents.coo = Coo::new(rows, columns, entries)?;
    Ok(contents)
}

fn contents(bytes: Vec<u8>) -> Parsed<Contents> {
    let contents = match bytes.starts_with(header::MAGIC) {
        true => dense(bytes)?,
        false => sparse(&bytes)?,
    };
    let coo = &contents.coo;
    if let Some(&(row, column, value)) = coo.entries().iter().find(|entry| !entry.2.is_finite()) {
        let (row, column) = (row as usize, column as usize);
        return Err(MatrixError::NotFinite { row, column, value }.into());
    }
    Ok(contents)
}

/// What `numpy.save` wrote. As in a MatrixMarket array, the zeros are entries.
fn dense(bytes: Vec<u8>) -> Parsed<Contents> {
    let (Array { shape, data }, precision) = Npy::new("values", &bytes)?.values()?;
    drop(bytes);
    let (rows, columns) = match shape[..] {
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        _ => return Err("the array is neither a vector nor a matrix".into()),
    };
    let entry = |(at, value): (usize, f64)| ((at / columns) as u32, (at % columns) as u32, value);
    let entries = memory::collect(data.into_iter().enumerate().map(entry))?;
    Ok(Contents {
        precision,
        ..Contents::new(Coo::new(rows, columns, entries)?)
    })
}

fn sparse(bytes: &[u8]) -> Parsed<Contents> {
    let mut reader = Reader {
        archive: Archive::new(bytes)?,
        precision: Precision::F64,
        block_size: None,
    };
    let format = reader.archive.text("format")?;
    let coo = match reader.sizes("shape")?[..] {
        [rows, columns] => reader.matrix(&format, (rows, columns))?,
        [length] => reader.matrix(&format, (1, length))?.into_transposed(),
        _ => return Err("the matrix has more than two dimensions".into()),
    };
    if reader.archive.has("block_size") {
        reader.block_size = reader.sizes("block_size")?.first().copied();
    }
    Ok(Contents {
        block_size: reader.block_size,
        precision: reader.precision,
        ..Contents::new(coo)
    })
}

struct Reader<'a> {
    archive: Archive<'a>,
    precision: Precision,
    block_size: Option<usize>,
}

impl Reader<'_> {
    fn sizes(&mut self, name: &'static str) -> Parsed<Vec<usize>> {
        let size = |&size: &i64| {
            let size = usize::try_from(size).map_err(|_| format!("`{name}` holds {size}"))?;
            check_count("rows or columns", size)?;
            Ok(size)
        };
        memory::try_collect(self.indices(name)?.iter().map(size))
    }

    fn indices(&mut self, name: &str) -> Parsed<Vec<i64>> {
        Ok(self.archive.integers(name)?.data)
    }

    fn values(&mut self, name: &str) -> Parsed<Array<f64>> {
        let (values, precision) = self.archive.values(name)?;
        self.precision = precision;
        Ok(values)
    }

    fn matrix(&mut self, format: &str, shape: Shape) -> Parsed<Coo> {
        match format {
            "coo" => self.triplets("", shape),
            "csr" | "bsr" => self.compressed(shape),
            "csc" => Ok(self.compressed((shape.1, shape.0))?.into_transposed()),
            "dia" => self.diagonals(shape),
            "ell" => self.padded(shape),
            "hyb" => {
                let parts = [self.padded(shape)?, self.triplets("coo_", shape)?];
                let [mut entries, rest] = parts.map(Coo::into_entries);
                memory::reserve(&mut entries, rest.len())?;
                entries.extend(rest);
                Ok(Coo::new(shape.0, shape.1, entries)?)
            }
            _ => Err(format!(
                "the format {format:?} is not one of coo, csr, csc, bsr, dia, ell, hyb"
            )
            .into()),
        }
    }

    fn triplets(&mut self, prefix: &str, shape: Shape) -> Parsed<Coo> {
        let values = self.values(&format!("{prefix}data"))?.data;
        let (rows, columns) = if self.archive.has("coords") {
            // SciPy's form for one dimension, where no rows are stored, and for any other number.
            let mut rows = self.indices("coords")?;
            let start = rows.len().saturating_sub(values.len());
            let columns = memory::collect(rows.drain(start..))?;
            if rows.is_empty() {
                rows = memory::zeros(columns.len())?;
            }
            (rows, columns)
        } else {
            (
                self.indices(&format!("{prefix}row"))?,
                self.indices(&format!("{prefix}col"))?,
            )
        };
        Ok(Coo::from_arrays(
            shape,
            IndexBase::Zero,
            &rows,
            &columns,
            &values,
        )?)
    }

    fn compressed(&mut self, shape: Shape) -> Parsed<Coo> {
        let values = self.values("data")?;
        let block = match values.shape[..] {
            [_] => (1, 1),
            [_, height, width] => (height, width),
            _ => return Err("`data` is neither a list of values nor one of blocks".into()),
        };
        if block.0 == block.1 && (2..=MAX_BLOCK_SIZE).contains(&block.0) {
            self.block_size = Some(block.0);
        }
        let (starts, columns) = (self.indices("indptr")?, self.indices("indices")?);
        let matrix = Bsr::from_arrays(
            shape,
            block,
            IndexBase::Zero,
            &starts,
            &columns,
            &values.data,
        )?;
        Ok(sorted(&matrix)?)
    }

    fn diagonals(&mut self, shape: Shape) -> Parsed<Coo> {
        let (offsets, values) = (self.indices("offsets")?, self.values("data")?);
        let length = match values.shape[..] {
            [count, length] if count == offsets.len() => length,
            _ => return Err("`data` does not have a row for each of `offsets`".into()),
        };
        let mut stored_zeros = Vec::new();
        if self.archive.has("stored_zeros") {
            let places = self.sizes("stored_zeros")?;
            stored_zeros = memory::collect(places.iter().map(|&place| place as u32))?;
        }
        let nonzero = values.data.iter().filter(|&&value| value != 0.0).count();
        let mut entries = memory::with_capacity(nonzero + stored_zeros.len())?;
        dia::walk(
            shape,
            &offsets,
            (&values.data, length),
            &stored_zeros,
            |row, column, value| {
                entries.push((row as u32, column as u32, value));
            },
        );
        Ok(Coo::new(shape.0, shape.1, entries)?)
    }

    fn padded(&mut self, shape: Shape) -> Parsed<Coo> {
        let (columns, values) = (self.archive.integers("ell_col")?, self.values("ell_data")?);
        let width = match values.shape[..] {
            [rows, width] if rows == shape.0 && columns.shape == values.shape => width,
            _ => return Err("`ell_col` and `ell_data` are not both rows by width".into()),
        };
        let mut entries = Vec::new();
        for (place, (&column, &value)) in columns.data.iter().zip(&values.data).enumerate() {
            if column != i64::from(Ell::<f64>::PADDING) {
                let column = IndexBase::Zero.rebase("column index", column, shape.1)?;
                memory::push(&mut entries, ((place / width) as u32, column, value))?;
            }
        }
        Ok(Coo::new(shape.0, shape.1, entries)?)
    }
}
