//! Arrays as large as a matrix. Where `vec!` would abort, these fail with the size.

use bytemuck::Zeroable;

use crate::error::MatrixError;

/// The error for `len` elements that could not be had.
pub fn refused<T>(len: usize) -> MatrixError {
    MatrixError::OutOfMemory {
        bytes: len.saturating_mul(size_of::<T>()),
    }
}

/// Zeros, which take no memory until they are written.
pub fn zeros<T: Zeroable>(len: usize) -> Result<Vec<T>, MatrixError> {
    bytemuck::allocation::try_zeroed_vec(len).map_err(|()| refused::<T>(len))
}

/// An empty array with room for `len` elements.
pub fn with_capacity<T>(len: usize) -> Result<Vec<T>, MatrixError> {
    let mut array = Vec::new();
    match array.try_reserve_exact(len) {
        Ok(()) => Ok(array),
        Err(_) => Err(refused::<T>(len)),
    }
}

/// `collect`, for an iterator that knows its length.
pub fn collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, MatrixError> {
    let mut array = with_capacity(items.len())?;
    array.extend(items);
    Ok(array)
}
