//! The arrays of each format, under SciPy's names.

use std::io::{self, Cursor, Write};
use std::path::Path;

use npyz::{AutoSerialize, DType, Order, Serialize, WriteOptions, WriterBuilder};
use zip::ZipWriter;
use zip::write::SimpleFileOptions;

use crate::error::Result;
use crate::io::output::Output;
use crate::sparse::formats::{Bsr, Coo, Csr, Dia, Ell, EllWidth, Hyb, Scalar, Sparse};

/// The format in which a file holds a matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Format {
    /// [`Coo`], sorted by row.
    Coo,
    /// [`Csr`].
    Csr,
    /// [`Bsr`].
    Bsr,
    /// [`Dia`].
    Dia {
        /// The limit of [`Dia::from_coo`].
        max_fill: f64,
    },
    /// [`Ell`].
    Ell,
    /// [`Hyb`].
    Hyb(EllWidth),
}

/// Converts a matrix and writes it, atomically. `block_size` is the side of [`Format::Bsr`]'s
/// blocks; other formats keep it in an array that SciPy ignores.
pub fn write<T: Scalar>(
    path: impl AsRef<Path>,
    coo: &Coo<T>,
    format: Format,
    block_size: usize,
) -> Result<()> {
    write_to(Output::create(path.as_ref())?, coo, format, block_size)
}

/// [`write()`], for a caller that watches over the temporary file.
pub fn write_to<T: Scalar>(
    output: Output,
    coo: &Coo<T>,
    format: Format,
    block_size: usize,
) -> Result<()> {
    let mut archive = Writer(ZipWriter::new(Cursor::new(Vec::new())));
    let name = match format {
        Format::Coo => archive.triplets("", &coo.to_coo()).map(|()| "coo"),
        Format::Csr => {
            let csr = Csr::from_coo(coo);
            archive
                .compressed(csr.row_starts(), csr.columns(), &[], csr.values())
                .map(|()| "csr")
        }
        Format::Bsr => {
            let bsr = Bsr::from_coo(coo, (block_size, block_size))?;
            archive
                .compressed(
                    bsr.row_starts(),
                    bsr.columns(),
                    &[block_size; 2],
                    bsr.values(),
                )
                .map(|()| "bsr")
        }
        Format::Dia { max_fill } => archive
            .diagonals(&Dia::from_coo(coo, max_fill)?)
            .map(|()| "dia"),
        Format::Ell => archive.padded(&Ell::from_coo(coo)?).map(|()| "ell"),
        Format::Hyb(width) => {
            let hyb = Hyb::from_coo(coo, width)?;
            let padded = archive.padded(hyb.ell());
            padded
                .and_then(|()| archive.triplets("coo_", hyb.rest()))
                .map(|()| "hyb")
        }
    };
    let bytes = name.and_then(|name| archive.finish(name, coo.shape(), block_size));
    output.write(|file| file.write_all(&bytes?))
}

/// Writes vectors of `length` values, given one after another, as NumPy's `.npy`: of shape
/// `(length,)` if there is one, and else as the columns of an array.
pub fn write_npy(out: impl Write, length: usize, values: &[f64]) -> io::Result<()> {
    let (shape, order) = match values.len().checked_div(length).unwrap_or(1) {
        1 => (vec![length as u64], Order::C),
        columns => (vec![length as u64, columns as u64], Order::Fortran),
    };
    let options = WriteOptions::<f64>::new().default_dtype();
    let mut array = options.shape(&shape).order(order).writer(out).begin_nd()?;
    array.extend(values.iter().copied())?;
    array.finish()
}

struct Writer(ZipWriter<Cursor<Vec<u8>>>);

impl Writer {
    fn array<E: Serialize>(
        &mut self,
        name: &str,
        dtype: DType,
        shape: &[usize],
        order: Order,
        data: impl IntoIterator<Item = E>,
    ) -> io::Result<()> {
        let shape: Vec<u64> = shape.iter().map(|&side| side as u64).collect();
        let large = shape.iter().product::<u64>() >= 1 << 28;
        self.0.start_file(
            format!("{name}.npy"),
            SimpleFileOptions::default().large_file(large),
        )?;
        let options = WriteOptions::new().dtype(dtype).shape(&shape).order(order);
        let mut buffered = io::BufWriter::new(&mut self.0);
        let mut array = options.writer(&mut buffered).begin_nd()?;
        array.extend(data)?;
        array.finish()?;
        buffered.flush()
    }

    fn numbers<E: AutoSerialize + Copy>(
        &mut self,
        name: &str,
        shape: &[usize],
        order: Order,
        data: &[E],
    ) -> io::Result<()> {
        self.array(name, E::default_dtype(), shape, order, data.iter().copied())
    }

    fn values<T: Scalar>(
        &mut self,
        name: &str,
        shape: &[usize],
        order: Order,
        data: &[T],
    ) -> io::Result<()> {
        let wide = data.iter().map(|&value| value.into());
        if size_of::<T>() == size_of::<f64>() {
            return self.array::<f64>(name, f64::default_dtype(), shape, order, wide);
        }
        self.array(
            name,
            f32::default_dtype(),
            shape,
            order,
            wide.map(|value| value as f32),
        )
    }

    /// Every index fits an `i32`, which is what SciPy uses then.
    fn indices(&mut self, name: &str, indices: impl Iterator<Item = u32>) -> io::Result<()> {
        let indices: Vec<i32> = indices.map(u32::cast_signed).collect();
        self.numbers(name, &[indices.len()], Order::C, &indices)
    }

    fn triplets<T: Scalar>(&mut self, prefix: &str, coo: &Coo<T>) -> io::Result<()> {
        let entries = || coo.entries().iter();
        self.indices(&format!("{prefix}row"), entries().map(|entry| entry.0))?;
        self.indices(&format!("{prefix}col"), entries().map(|entry| entry.1))?;
        let values: Vec<T> = entries().map(|entry| entry.2).collect();
        self.values(&format!("{prefix}data"), &[values.len()], Order::C, &values)
    }

    fn compressed<T: Scalar>(
        &mut self,
        starts: &[u32],
        columns: &[u32],
        block: &[usize],
        values: &[T],
    ) -> io::Result<()> {
        self.indices("indptr", starts.iter().copied())?;
        self.indices("indices", columns.iter().copied())?;
        self.values(
            "data",
            &[&[columns.len()], block].concat(),
            Order::C,
            values,
        )
    }

    fn diagonals<T: Scalar>(&mut self, dia: &Dia<T>) -> io::Result<()> {
        let count = dia.offsets().len();
        self.numbers("offsets", &[count], Order::C, dia.offsets())?;
        self.indices("stored_zeros", dia.stored_zeros().iter().copied())?;
        self.values("data", &[count, dia.shape().1], Order::C, dia.values())
    }

    fn padded<T: Scalar>(&mut self, ell: &Ell<T>) -> io::Result<()> {
        let shape = [ell.shape().0, ell.width()];
        self.numbers("ell_col", &shape, Order::Fortran, ell.columns())?;
        self.values("ell_data", &shape, Order::Fortran, ell.values())
    }

    fn finish(
        mut self,
        format: &str,
        (rows, columns): (usize, usize),
        block_size: usize,
    ) -> io::Result<Vec<u8>> {
        let three_letters = DType::Plain("|S3".parse().expect("a type of NumPy"));
        self.array(
            "format",
            three_letters,
            &[],
            Order::C,
            [format.as_bytes().to_vec()],
        )?;
        self.numbers("shape", &[2], Order::C, &[rows as i64, columns as i64])?;
        if block_size > 1 {
            self.numbers("block_size", &[], Order::C, &[block_size as i64])?;
        }
        Ok(self.0.finish()?.into_inner())
    }
}
