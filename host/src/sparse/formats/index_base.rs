//! Indices that count from 0 or from 1.

use crate::error::FormatError;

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
