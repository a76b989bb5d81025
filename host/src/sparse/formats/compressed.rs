//! Compressed rows, of blocks or of scalars.

use super::index_base::IndexBase;
use super::traits::{INDEX_BYTES, Scalar, Sparse, sorted};
use crate::error::{Error, FormatError, Result};
use crate::sparse::matrix::{Coo, MatrixError, check_count, check_length};
use crate::sparse::memory;

/// Block CSR of any shape, with row-major blocks. Every scalar of a stored block is an entry.
///
/// The solver's own [`BlockCsr`](crate::matrix::BlockCsr) is square and shares its pattern.
#[derive(Clone, Debug, PartialEq)]
pub struct Bsr<T = f64> {
    shape: (usize, usize),
    block: (usize, usize),
    row_starts: Vec<u32>,
    columns: Vec<u32>,
    values: Vec<T>,
}

/// The number of block rows and block columns.
pub(crate) fn grid(
    (rows, columns): (usize, usize),
    (height, width): (usize, usize),
) -> Result<(usize, usize)> {
    check_count("rows", rows)?;
    check_count("columns", columns)?;
    check_count("values of a block", height.saturating_mul(width))?;
    if height == 0 || width == 0 || rows % height != 0 || columns % width != 0 {
        return Err(FormatError::Blocks {
            rows,
            columns,
            height,
            width,
        }
        .into());
    }
    Ok((rows / height, columns / width))
}

impl<T: Scalar> Bsr<T> {
    /// Stores each `block` of that height and width that holds an entry.
    pub fn from_coo(coo: &Coo<T>, block: (usize, usize)) -> Result<Self> {
        let (block_rows, _) = grid(coo.shape(), block)?;
        let (height, width) = (block.0 as u32, block.1 as u32);
        let place = |entry: &(u32, u32, T)| (entry.0 / height, entry.1 / width);
        let mut entries = sorted(coo)?.into_entries();
        memory::sort_by_key(&mut entries, place)?;
        let blocks = || entries.chunk_by(|a, b| place(a) == place(b));
        let (count, area) = (blocks().count(), block.0 * block.1);
        check_count("values", count * area)?;

        let mut bsr = Self {
            shape: coo.shape(),
            block,
            row_starts: memory::with_capacity(block_rows + 1)?,
            columns: memory::with_capacity(count)?,
            values: memory::zeros(count * area)?,
        };
        for (entries, values) in blocks().zip(bsr.values.chunks_exact_mut(area)) {
            let (row, column) = place(&entries[0]);
            bsr.row_starts
                .resize(row as usize + 1, bsr.columns.len() as u32);
            bsr.columns.push(column);
            for &(row, column, value) in entries {
                values[(row % height * width + column % width) as usize] = value;
            }
        }
        bsr.row_starts.resize(block_rows + 1, count as u32);
        Ok(bsr)
    }

    /// From arrays whose indices count blocks. A row may be unsorted; repeated blocks add up.
    pub fn from_arrays<I: Copy + Into<i64>>(
        shape: (usize, usize),
        block: (usize, usize),
        base: IndexBase,
        row_starts: &[I],
        columns: &[I],
        values: &[T],
    ) -> Result<Self> {
        let (block_rows, block_columns) = grid(shape, block)?;
        check_count("values", values.len())?;
        check_length("the array of row starts", block_rows + 1, row_starts.len())?;
        check_length(
            "the array of values",
            columns.len() * block.0 * block.1,
            values.len(),
        )?;
        let rebase = |what, indices: &[I], count| {
            let rebased = indices
                .iter()
                .map(|&index| Ok(base.rebase(what, index.into(), count)?));
            memory::try_collect::<_, Error>(rebased)
        };
        let row_starts = rebase("row start", row_starts, columns.len() + 1)?;
        let ends = (row_starts[0], row_starts[block_rows] as usize);
        if ends != (0, columns.len()) || !row_starts.is_sorted() {
            return Err(MatrixError::RowStarts.into());
        }
        let unsorted = Self {
            shape,
            block,
            row_starts,
            columns: rebase("column index", columns, block_columns)?,
            values: memory::copy(values)?,
        };
        Self::from_coo(&sorted(&unsorted)?, block)
    }

    /// The height and width of a block.
    pub fn block(&self) -> (usize, usize) {
        self.block
    }

    /// Where each block row begins in [`Self::columns`], and then where the last one ends.
    pub fn row_starts(&self) -> &[u32] {
        &self.row_starts
    }

    /// The block column of each block, rising within a row.
    pub fn columns(&self) -> &[u32] {
        &self.columns
    }

    /// The blocks.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub(super) fn bytes_for(block_rows: usize, blocks: usize, area: usize) -> usize {
        (block_rows + 1 + blocks) * INDEX_BYTES + blocks * area * size_of::<T>()
    }
}

impl<T: Scalar> Sparse<T> for Bsr<T> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, T)) {
        let (height, width) = self.block;
        let mut blocks = self
            .columns
            .iter()
            .zip(self.values.chunks_exact(height * width));
        for (row, ends) in self.row_starts.windows(2).enumerate() {
            for (&column, block) in blocks.by_ref().take((ends[1] - ends[0]) as usize) {
                for (down, values) in block.chunks_exact(width).enumerate() {
                    for (right, &value) in values.iter().enumerate() {
                        visit(row * height + down, column as usize * width + right, value);
                    }
                }
            }
        }
    }

    fn bytes(&self) -> usize {
        let area = self.block.0 * self.block.1;
        Self::bytes_for(self.row_starts.len() - 1, self.columns.len(), area)
    }
}

/// Compressed sparse rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Csr<T = f64>(Bsr<T>);

impl<T: Scalar> Csr<T> {
    /// Compresses the rows.
    pub fn from_coo(coo: &Coo<T>) -> Self {
        Self(memory::or_abort(Bsr::from_coo(coo, (1, 1))))
    }

    /// From its three arrays. A row may be unsorted; repeated entries add up.
    pub fn from_arrays<I: Copy + Into<i64>>(
        shape: (usize, usize),
        base: IndexBase,
        row_starts: &[I],
        columns: &[I],
        values: &[T],
    ) -> Result<Self> {
        Bsr::from_arrays(shape, (1, 1), base, row_starts, columns, values).map(Self)
    }

    /// Where each row begins in [`Self::columns`], and then where the last one ends.
    pub fn row_starts(&self) -> &[u32] {
        self.0.row_starts()
    }

    /// The column of each entry, rising within a row.
    pub fn columns(&self) -> &[u32] {
        self.0.columns()
    }

    /// The value of each entry.
    pub fn values(&self) -> &[T] {
        self.0.values()
    }
}

impl<T: Scalar> Sparse<T> for Csr<T> {
    fn shape(&self) -> (usize, usize) {
        self.0.shape
    }

    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, T)) {
        for (row, ends) in self.row_starts().windows(2).enumerate() {
            let own = ends[0] as usize..ends[1] as usize;
            for (&column, &value) in self.columns()[own.clone()].iter().zip(&self.values()[own]) {
                visit(row, column as usize, value);
            }
        }
    }

    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}
