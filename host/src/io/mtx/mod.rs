//! MatrixMarket text.

mod header;
mod lines;
mod read;
mod write;

pub use lines::{MAX_LINE, SPARE_TEXT, TEXT_PER_ENTRY};
pub use read::parse;
pub use write::{write_contents, write_coo, write_matrix, write_vectors};
