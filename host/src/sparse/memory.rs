//! Arrays as large as a matrix. Where `vec!` would abort, these fail with the size.

use std::alloc::{Layout, handle_alloc_error};

use bytemuck::Zeroable;

use crate::error::{Error, MatrixError};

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

/// [`collect`], for items that may be errors.
pub fn try_collect<T, E: From<MatrixError>>(
    items: impl ExactSizeIterator<Item = Result<T, E>>,
) -> Result<Vec<T>, E> {
    let mut array = with_capacity(items.len())?;
    for item in items {
        array.push(item?);
    }
    Ok(array)
}

/// `vec![value; len]`.
pub fn filled<T: Clone>(value: T, len: usize) -> Result<Vec<T>, MatrixError> {
    collect(std::iter::repeat_n(value, len))
}

/// `to_vec`.
pub fn copy<T: Copy>(items: &[T]) -> Result<Vec<T>, MatrixError> {
    let mut array = with_capacity(items.len())?;
    array.extend_from_slice(items);
    Ok(array)
}

/// Room for `more` elements. An array that must grow at least doubles.
#[inline]
pub fn reserve<T>(array: &mut Vec<T>, more: usize) -> Result<(), MatrixError> {
    if array.capacity() - array.len() >= more {
        return Ok(());
    }
    let len = (array.len().saturating_add(more)).max(2 * array.capacity());
    (array.try_reserve_exact(len - array.len())).map_err(|_| refused::<T>(len))
}

/// `push`.
#[inline]
pub fn push<T>(array: &mut Vec<T>, item: T) -> Result<(), MatrixError> {
    reserve(array, 1).map(|()| array.push(item))
}

/// The stable `sort_by_key`. That cannot fail for want of its scratch array, so this asks first.
pub fn sort_by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) -> Result<(), MatrixError> {
    /// The scratch array is half of the items, or all of them up to this size.
    const WHOLE_BYTES: usize = 8_000_000;
    if !items.is_sorted_by_key(&key) {
        let whole = items.len().min(WHOLE_BYTES / size_of::<T>().max(1));
        drop(std::hint::black_box(with_capacity::<T>(
            whole.max(items.len().div_ceil(2)),
        )?));
        items.sort_by_key(key);
    }
    Ok(())
}

/// For a released call that returns no error and can fail only for memory: aborts as `vec!` does.
pub fn or_abort<T>(result: Result<T, impl Into<Error>>) -> T {
    match result.map_err(Into::into) {
        Ok(value) => value,
        Err(Error::Matrix(MatrixError::OutOfMemory { bytes }))
            if let Ok(layout) = Layout::array::<u8>(bytes) =>
        {
            handle_alloc_error(layout)
        }
        Err(error) => panic!("{error}"),
    }
}
