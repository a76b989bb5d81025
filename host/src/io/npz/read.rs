//! From the arrays of each format to triplets.

use super::archive::Archive;
use super::array::{Array, Npy};
use super::header;
use crate::error::{FormatError, Result};
use crate::io::contents::Contents;
use crate::io::request::{Attempt, Request, unless_memory};
use crate::options::Precision;
use crate::sparse::formats::{Bsr, Coo, Ell, IndexBase, dia, sorted};
use crate::sparse::matrix::check_count;
use crate::sparse::memory;

type Shape = (usize, usize);

/// Reads the matrix in an archive or a lone array.
pub fn parse(bytes: Vec<u8>, request: Request) -> Result<Contents> {
    let contents = match bytes.starts_with(header::MAGIC) {
        true => dense(bytes),
        false => sparse(&bytes),
    };
    let path = request.path.to_owned();
    (contents.and_then(|contents| request.wanted.narrow(contents)))
        .map_err(|cause| unless_memory(cause, |reason| FormatError::Npz { path, reason }.into()))
}

/// What `numpy.save` wrote.
fn dense(bytes: Vec<u8>) -> Attempt<Contents> {
    let (Array { shape, data }, precision) = Npy::new("values", &bytes)?.values()?;
    drop(bytes);
    let (rows, columns) = match shape[..] {
        [rows] => (rows, 1),
        [rows, columns] => (rows, columns),
        _ => return Err("the array is neither a vector nor a matrix".into()),
    };
    Ok(Contents {
        precision,
        ..Contents::by_rows(rows, columns, data.into_iter())?
    })
}

fn sparse(bytes: &[u8]) -> Attempt<Contents> {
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
    fn sizes(&mut self, name: &'static str) -> Attempt<Vec<usize>> {
        let size = |&size: &i64| {
            let size = usize::try_from(size).map_err(|_| format!("`{name}` holds {size}"))?;
            check_count("rows or columns", size)?;
            Ok(size)
        };
        memory::try_collect(self.indices(name)?.iter().map(size))
    }

    fn indices(&mut self, name: &str) -> Attempt<Vec<i64>> {
        Ok(self.archive.integers(name)?.data)
    }

    fn values(&mut self, name: &str) -> Attempt<Array<f64>> {
        let (values, precision) = self.archive.values(name)?;
        self.precision = precision;
        Ok(values)
    }

    fn matrix(&mut self, format: &str, shape: Shape) -> Attempt<Coo> {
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

    fn triplets(&mut self, prefix: &str, shape: Shape) -> Attempt<Coo> {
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

    fn compressed(&mut self, shape: Shape) -> Attempt<Coo> {
        let mut values = self.values("data")?;
        let block = match values.shape[..] {
            [_] => (1, 1),
            [_, height, width] => (height, width),
            _ => return Err("`data` is neither a list of values nor one of blocks".into()),
        };
        if block.0 == block.1 && block.0 > 1 {
            self.block_size = Some(block.0);
        }
        let (starts, mut columns) = (self.indices("indptr")?, self.indices("indices")?);
        // SciPy passes over spare entries past the last row.
        let used = starts.last().map_or(0, |&end| end as usize);
        if used < columns.len() && values.shape[0] == columns.len() {
            columns.truncate(used);
            values.data.truncate(used * block.0 * block.1);
        }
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

    fn diagonals(&mut self, shape: Shape) -> Attempt<Coo> {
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

    fn padded(&mut self, shape: Shape) -> Attempt<Coo> {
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
