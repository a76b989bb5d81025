//! Streams between memory's 64-byte beats and rows of `N / 64` words.
//!
//! Each takes its place in memory as an `extent`, which is the
//! [`Stream`](ilufab_rdf::program::Opcode::Stream) instruction itself, and starts over while `clear`.

mod gatherer;
mod reader;
#[cfg(test)]
mod tests;
mod unpacker;
mod word_reader;
mod writer;

pub use gatherer::Gatherer;
pub use reader::Reader;
pub use unpacker::Unpacker;
pub use word_reader::WordReader;
pub use writer::Writer;

/// Beats that a stream buffers: enough to cover memory's latency twice at a row each cycle.
const BUFFERED_BEATS: usize = 128;
