//! From the arrays of each format to triplets.

use std::error::Error;
use std::io::Read;
use std::path::Path;

use super::ARRAY_MAGIC;
use super::archive::{Archive, Array, lone_values};
use crate::io::mtx::Contents;
use crate::options::Precision;
use crate::sparse::formats::{Bsr, Coo, Ell, FormatError, IndexBase, Sparse, dia};
use crate::sparse::matrix::{MAX_BLOCK_SIZE, MatrixError, check_count};

/// Every failure ends as text behind the file's name.
type Parsed<T> = Result<T, Box<dyn Error>>;
type Shape = (usize, usize);

/// Reads the matrix in an archive or a lone array, which `accept` may yet refuse. `path` is for messages.
pub fn parse<T>(
    mut source: impl Read,
    path: &Path,
    accept: impl FnOnce(Contents) -> Result<T, String>,
) -> crate::error::Result<T> {
    let mut bytes = Vec::new();
    source
        .read_to_end(&mut bytes)
        .map_err(crate::error::Error::io(path))?;
    let contents = contents(bytes).map_err(|cause| cause.to_string());
    let path = path.to_owned();
    Ok(contents
        .and_then(accept)
        .map_err(|reason| FormatError::Npz { path, reason })?)
}

fn contents(bytes: Vec<u8>) -> Parsed<Contents> {
    let contents = match bytes.starts_with(ARRAY_MAGIC) {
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
    let (Array { shape, data }, precision) = lone_values(bytes)?;
    let (rows, columns) = match shape[..] {
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        _ => return Err("the array is neither a vector nor a matrix".into()),
    };
    let entry = |(at, value): (usize, f64)| ((at / columns) as u32, (at % columns) as u32, value);
    Ok(Contents {
        coo: Coo::new(
            rows,
            columns,
            data.into_iter().enumerate().map(entry).collect(),
        )?,
        block_size: None,
        precision,
        comments: Vec::new(),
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
        [length] => reader.matrix(&format, (1, length))?.transposed(),
        _ => return Err("the matrix has more than two dimensions".into()),
    };
    if reader.archive.has("block_size") {
        reader.block_size = reader.sizes("block_size")?.first().copied();
    }
    Ok(Contents {
        comments: Vec::new(),
        coo,
        block_size: reader.block_size,
        precision: reader.precision,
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
        self.indices(name)?.iter().map(size).collect()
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
            "csc" => Ok(self.compressed((shape.1, shape.0))?.transposed()),
            "dia" => self.diagonals(shape),
            "ell" => self.padded(shape),
            "hyb" => {
                let parts = [self.padded(shape)?, self.triplets("coo_", shape)?];
                let entries = parts.each_ref().map(Coo::entries).concat();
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
            let columns = rows.split_off(rows.len().saturating_sub(values.len()));
            if rows.is_empty() {
                rows = vec![0; columns.len()];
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
        Ok(Bsr::from_arrays(
            shape,
            block,
            IndexBase::Zero,
            &starts,
            &columns,
            &values.data,
        )?
        .to_coo())
    }

    fn diagonals(&mut self, shape: Shape) -> Parsed<Coo> {
        let (offsets, values) = (self.indices("offsets")?, self.values("data")?);
        let length = match values.shape[..] {
            [count, length] if count == offsets.len() => length,
            _ => return Err("`data` does not have a row for each of `offsets`".into()),
        };
        let mut stored_zeros = Vec::new();
        if self.archive.has("stored_zeros") {
            stored_zeros.extend(
                self.sizes("stored_zeros")?
                    .iter()
                    .map(|&place| place as u32),
            );
        }
        let mut entries = Vec::new();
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
                entries.push(((place / width) as u32, column, value));
            }
        }
        Ok(Coo::new(shape.0, shape.1, entries)?)
    }
}
