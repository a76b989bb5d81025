//! Storage formats for sparse matrices of any shape. Users know them as [`crate::formats`].

mod block_size;
mod compressed;
mod coo;
pub(crate) mod dia;
mod ell;
mod ell_width;
mod hyb;
mod index_base;
mod info;
mod traits;

pub(crate) use block_size::bytes_if_blocks_show;
pub(crate) use compressed::grid;
pub use compressed::{Bsr, Csr};
pub use dia::Dia;
pub use ell::Ell;
pub use ell_width::EllWidth;
pub use hyb::Hyb;
pub use index_base::IndexBase;
pub use info::{Footprint, Info, RowLengths};
pub(crate) use traits::sorted;
pub use traits::{Scalar, Sparse};

pub use crate::error::FormatError;
pub use crate::sparse::matrix::Coo;
