//! SciPy's `.npz` files, as `scipy.sparse.save_npz` and `load_npz` have them.
//!
//! SciPy has no ELL or HYB, so those are named arrays for `numpy.load`. [`crate::mtx::read`]
//! recognises all of them, and also `numpy.save`'s `.npy`, in which a right-hand side often comes.

mod archive;
mod read;
mod write;

pub(crate) use read::parse;
pub use write::{Format, write};

const ARCHIVE_MAGIC: &[u8] = b"PK";
const ARRAY_MAGIC: &[u8] = b"\x93NUMPY";

/// Whether a file that begins so is for [`parse`].
pub(crate) fn recognises(start: &[u8]) -> bool {
    start.starts_with(ARCHIVE_MAGIC) || start.starts_with(ARRAY_MAGIC)
}
