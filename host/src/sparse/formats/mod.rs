//! Storage formats for sparse matrices of any shape, in `f32` or `f64`.
//!
//! Each format is made from a [`Coo`] and is a [`Sparse`], which gives it a product and the way
//! back. [`npz`] reads and writes them as SciPy does, and [`Info`] helps to choose among them.
//!
//! ```
//! use ilufab::formats::{Csr, EllWidth, Hyb, IndexBase, Sparse};
//!
//! let csr = Csr::from_arrays((2, 3), IndexBase::One, &[1, 3, 4], &[1, 3, 2], &[1.0, 2.0, 3.0])?;
//! let hyb = Hyb::from_coo(&csr.to_coo(), EllWidth::User(1))?;
//! assert_eq!(hyb.times(&[1.0, 1.0, 1.0])?, [3.0, 3.0]);
//! assert_eq!(Csr::from_coo(&hyb.to_coo()), csr);
//! # Ok::<(), ilufab::Error>(())
//! ```

mod compressed;
mod coo;
pub(crate) mod dia;
mod ell;
mod hyb;
mod info;

use std::fmt::Debug;
use std::ops::{AddAssign, Mul};

pub(crate) use compressed::grid;
pub use compressed::{Bsr, Csr};
pub use dia::Dia;
pub use ell::Ell;
pub use hyb::{EllWidth, Hyb};
pub use info::{Footprint, Info, RowLengths};

use crate::error::Result;
pub use crate::sparse::matrix::Coo;
use crate::sparse::matrix::check_length;

/// The bytes of a row or column index.
const INDEX_BYTES: usize = size_of::<u32>();

/// A type of value: `f32` or `f64`.
pub trait Scalar:
    Copy + Debug + Default + PartialEq + AddAssign + Mul<Output = Self> + Into<f64> + sealed::Sealed
{
}

impl Scalar for f32 {}
impl Scalar for f64 {}

mod sealed {
    pub trait Sealed {}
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
        let mut entries = Vec::new();
        self.for_each_entry(|row, column, value| entries.push((row as u32, column as u32, value)));
        entries.sort_by_key(|entry| (entry.0, entry.1));
        entries.dedup_by(|next, kept| {
            let repeated = (next.0, next.1) == (kept.0, kept.1);
            if repeated {
                kept.2 += next.2;
            }
            repeated
        });
        let (rows, columns) = self.shape();
        Coo::new(rows, columns, entries).expect("a format holds only entries within its shape")
    }
}

/// What the first row or column is called in arrays from elsewhere.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndexBase {
    /// As in C and Python.
    Zero = 0,
    /// As in Fortran, Julia and MATLAB.
    One = 1,
}

impl IndexBase {
    /// The zero-based form of an index into `count` things.
    pub(crate) fn rebase(
        self,
        what: &'static str,
        index: i64,
        count: usize,
    ) -> Result<u32, FormatError> {
        let first = self as i64;
        let last = first + count.min(u32::MAX as usize) as i64 - 1;
        if !(first..=last).contains(&index) {
            return Err(FormatError::Index {
                what,
                index,
                first,
                last,
            });
        }
        Ok((index - first) as u32)
    }
}

pub use crate::error::FormatError;
