//! ELLPACK: the same number of places for every row.

use super::ell_width::EllWidth;
use super::traits::{INDEX_BYTES, Scalar, Sparse, sorted};
use crate::error::Result;
use crate::sparse::matrix::Coo;
use crate::sparse::memory;

/// Rows padded to one width with column -1 and value 0, and stored column-major: the `k`th entry
/// of row `i` is at `k * rows + i`.
#[derive(Clone, Debug, PartialEq)]
pub struct Ell<T = f64> {
    shape: (usize, usize),
    width: usize,
    columns: Vec<i32>,
    values: Vec<T>,
}

impl<T: Scalar> Ell<T> {
    /// The column of a place that holds no entry.
    pub const PADDING: i32 = -1;

    /// As wide as the longest row, which is refused as [`EllWidth::Max`] is.
    pub fn from_coo(coo: &Coo<T>) -> Result<Self> {
        let sorted = sorted(coo)?;
        Self::head_of(&sorted, EllWidth::Max.resolve(&sorted)?)
    }

    /// The first `width` entries of each row of a sorted matrix.
    pub(super) fn head_of(sorted: &Coo<T>, width: usize) -> Result<Self> {
        let rows = sorted.rows();
        let mut columns = memory::filled(Self::PADDING, rows * width)?;
        let mut values = memory::zeros(rows * width)?;
        for entries in sorted.filled_rows() {
            for (k, &(row, column, value)) in entries.iter().take(width).enumerate() {
                columns[k * rows + row as usize] = column as i32;
                values[k * rows + row as usize] = value;
            }
        }
        Ok(Self {
            shape: sorted.shape(),
            width,
            columns,
            values,
        })
    }

    /// The places of each row.
    pub fn width(&self) -> usize {
        self.width
    }

    /// The column of each place.
    pub fn columns(&self) -> &[i32] {
        &self.columns
    }

    /// The value of each place.
    pub fn values(&self) -> &[T] {
        &self.values
    }

    pub(super) fn bytes_for(rows: usize, width: usize) -> usize {
        (rows * width).saturating_mul(INDEX_BYTES + size_of::<T>())
    }
}

impl<T: Scalar> Sparse<T> for Ell<T> {
    fn shape(&self) -> (usize, usize) {
        self.shape
    }

    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, T)) {
        let places = self.columns.iter().zip(&self.values);
        for (row, (&column, &value)) in (0..self.shape.0).cycle().zip(places) {
            if column != Self::PADDING {
                visit(row, column as usize, value);
            }
        }
    }

    fn bytes(&self) -> usize {
        Self::bytes_for(self.shape.0, self.width)
    }
}
