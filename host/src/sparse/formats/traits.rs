//! What all formats share.

use std::fmt::Debug;
use std::ops::{AddAssign, Mul};

use crate::error::Result;
use crate::sparse::matrix::{Coo, check_length};
use crate::sparse::memory;

/// The bytes of a row or column index.
pub const INDEX_BYTES: usize = size_of::<u32>();

/// A type of value: `f32` or `f64`.
pub trait Scalar:
    Copy + Debug + Default + PartialEq + AddAssign + Mul<Output = Self> + Into<f64> + sealed::Sealed
{
}

impl Scalar for f32 {}
impl Scalar for f64 {}

mod sealed {
    pub trait Sealed: bytemuck::Zeroable {}
    impl Sealed for f32 {}
    impl Sealed for f64 {}
}

/// A sparse matrix in any format.
pub trait Sparse<T: Scalar> {
    /// Rows and columns.
    fn shape(&self) -> (usize, usize);

    /// Calls `visit` with the row, column and value of each entry, in the order of storage.
    /// Stored zeros are entries; padding is not.
    fn for_each_entry(&self, visit: impl FnMut(usize, usize, T));

    /// The memory that its arrays take.
    fn bytes(&self) -> usize;

    /// `y = A x`.
    fn product(&self, x: &[T], y: &mut [T]) -> Result<()> {
        let (rows, columns) = self.shape();
        check_length("x", columns, x.len())?;
        check_length("y", rows, y.len())?;
        y.fill(T::default());
        self.for_each_entry(|row, column, value| y[row] += value * x[column]);
        Ok(())
    }

    /// `A x`.
    fn times(&self, x: &[T]) -> Result<Vec<T>> {
        let mut y = vec![T::default(); self.shape().0];
        self.product(x, &mut y)?;
        Ok(y)
    }

    /// The entries by row and then by column, with repeated ones added up.
    fn to_coo(&self) -> Coo<T> {
        memory::or_abort(sorted(self))
    }
}

/// [`Sparse::to_coo`], or the memory that it lacks.
pub fn sorted<T: Scalar>(matrix: &(impl Sparse<T> + ?Sized)) -> Result<Coo<T>> {
    let mut count = 0;
    matrix.for_each_entry(|_, _, _| count += 1);
    let mut entries = memory::with_capacity(count)?;
    matrix.for_each_entry(|row, column, value| entries.push((row as u32, column as u32, value)));
    memory::sort_by_key(&mut entries, |entry| (entry.0, entry.1))?;
    entries.dedup_by(|next, kept| {
        let repeated = (next.0, next.1) == (kept.0, kept.1);
        if repeated {
            kept.2 += next.2;
        }
        repeated
    });
    let (rows, columns) = matrix.shape();
    Ok(Coo::new(rows, columns, entries)?)
}
