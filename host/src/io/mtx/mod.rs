//! MatrixMarket text.

mod amgx;
mod header;
mod read;
mod write;

pub use read::parse;
pub use write::{write_contents, write_coo, write_matrix, write_vectors};
