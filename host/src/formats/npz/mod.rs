//! SciPy's `.npz` files, as `scipy.sparse.save_npz` and `load_npz` have them.
//!
//! SciPy has no ELL or HYB, so those are named arrays for `numpy.load`. [`crate::mtx::read`]
//! recognises all of them.

mod archive;
mod read;
mod write;

pub(crate) use read::parse;
pub use write::{Format, write};

/// How every zip archive begins.
pub(crate) const MAGIC: &[u8] = b"PK";
