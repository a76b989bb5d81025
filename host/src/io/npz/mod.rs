//! SciPy's `.npz` files, as `scipy.sparse.save_npz` and `load_npz` have them.
//!
//! SciPy has no ELL or HYB, so those are named arrays for `numpy.load`. [`crate::mtx::read`]
//! recognises all of them, and also `numpy.save`'s `.npy`, in which a right-hand side often comes.

mod archive;
mod array;
mod header;
mod read;
pub(crate) mod write;

pub(crate) use header::MAGIC;
pub(crate) use read::parse;
#[doc(hidden)]
pub use write::write_to;
pub use write::{Format, write};
