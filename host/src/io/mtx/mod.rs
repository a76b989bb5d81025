//! MatrixMarket files, plain or gzipped. The readers also take [SciPy's `.npz`](crate::formats::npz).
//!
//! Reading streams, and memory follows what a file holds, never what it declares.

mod header;
mod lines;
mod read;
mod write;

pub use read::{Contents, parse, read, read_share, read_vector, read_vectors, share};
pub use write::{write_contents, write_coo, write_matrix, write_vectors};

/// The longest line, in bytes.
pub const MAX_LINE: usize = 1 << 20;
/// How much text, after decompression, a file may have beyond [`TEXT_PER_ENTRY`] for each entry.
pub const SPARE_TEXT: u64 = 16 << 20;
/// The bytes of text that each entry adds to a file's allowance.
pub const TEXT_PER_ENTRY: u64 = 256;
/// How many rows or columns a matrix may have beyond [`ROWS_PER_ENTRY`] for each entry.
pub const SPARE_ROWS: usize = 1 << 20;
/// The rows or columns that each entry adds to a matrix's allowance.
pub const ROWS_PER_ENTRY: usize = 16;

pub use crate::error::ParseError;

/// The cause of a [`ParseError`], which gets its place from the line being read.
type Parsed<T> = Result<T, String>;
