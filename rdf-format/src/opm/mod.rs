//! The RDF layout of OPM Flow's FPGA solver, which ilufab writes and reads for exchange.
//!
//! [`Buffers`] holds the arrays. They may come from anywhere, so [`Buffers::validate`] checks
//! them against the layout and the kernel's [`Limits`], and [`Buffers::decode`] turns them back
//! into blocks. [`StreamWriter`] makes them, one colour at a time.

mod decode;
mod limits;
mod read;
mod write;

use serde::{Deserialize, Serialize};

pub use decode::{BlockRows, Decoded};
pub use limits::{Limit, Limits};
pub use write::{Capacity, StreamWriter};

/// The side of a block. OPM's kernel is wired for this one alone.
pub const BLOCK: usize = 3;
/// A block, row by row.
pub type Block = [f64; BLOCK * BLOCK];
/// A scalar enters a stream only if its magnitude is above this.
pub const DROP_THRESHOLD: f64 = 1e-80;

// A colour's segment of each array is padded to a multiple of these lengths.
const COLUMN_LINE: usize = 16;
const VALUE_LINE: usize = 32;
const OFFSET_LINE: usize = 64;
const DIAGONAL_LINE: usize = 8;
/// A row of an inverted pivot takes this many places of `blockDiag`.
const DIAGONAL_ROW: usize = 4;
/// `colorSizes` is a header this long, an entry for each colour, and zeros up to a whole line.
pub const HEADER: usize = 8;
/// The length of such an entry.
pub const ENTRY: usize = 4;
const TABLE_LINE: usize = 16;

/// One of the three matrices that the kernel streams.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The reordered matrix.
    A,
    /// The strictly lower factor, with the inverted pivots multiplied in.
    L,
    /// The strictly upper factor, streamed from the last row to the first.
    U,
}

impl Part {
    /// The parts in the order of the result sizes.
    pub const ALL: [Self; 3] = [Self::A, Self::L, Self::U];

    /// Which of `count` colours or rows stands at a position of this part's stream.
    fn in_stream_order(self, position: usize, count: usize) -> usize {
        match self {
            Self::U => count - 1 - position,
            _ => position,
        }
    }
}

/// The five arrays of one matrix. They serialise under OPM's names.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Stream {
    /// The lengths of the arrays, then those of each colour's segments.
    #[serde(rename = "colorSizes")]
    pub color_sizes: Vec<i32>,
    /// The scalar columns that the kernel fetches for each colour.
    #[serde(rename = "PIndicesAddr")]
    pub p_indices_addr: Vec<i32>,
    /// The kept scalars, row by row.
    #[serde(rename = "nnzValues")]
    pub nnz_values: Vec<f64>,
    /// For each value, the place of its column in the colour's list.
    #[serde(rename = "colIndices")]
    pub col_indices: Vec<i16>,
    /// For each value, how many rows it lies past the value before.
    #[serde(rename = "NROffsets")]
    pub nr_offsets: Vec<u8>,
}

impl Stream {
    /// The six entries of the header that the result sizes repeat; zero where it is cut short.
    pub fn result_sizes(&self) -> [i32; 6] {
        [0, 3, 4, 2, 5, 6].map(|at| self.color_sizes.get(at).copied().unwrap_or(0))
    }
}

/// Everything that OPM's host hands to its kernel for one factorised matrix.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Buffers {
    /// Rows, values, colours, and the lengths of `PIndicesAddr`, `NROffsets` and `blockDiag`:
    /// for A, then L, then U.
    #[serde(rename = "resultSizes")]
    pub result_sizes: [i32; 18],
    /// The same as capacities, which hold for any values on this pattern.
    #[serde(rename = "resultSizesAfterAnalysis")]
    pub result_sizes_after_analysis: [i32; 18],
    /// The reordered matrix.
    #[serde(rename = "A")]
    pub a: Stream,
    /// The lower factor.
    #[serde(rename = "L")]
    pub l: Stream,
    /// The upper factor.
    #[serde(rename = "U")]
    pub u: Stream,
    /// The rows of the inverted pivots, last row first.
    #[serde(rename = "blockDiag")]
    pub block_diag: Vec<f64>,
}

impl Buffers {
    /// The arrays of one matrix.
    pub fn stream(&self, part: Part) -> &Stream {
        match part {
            Part::A => &self.a,
            Part::L => &self.l,
            Part::U => &self.u,
        }
    }
}

/// Why buffers cannot be written or run.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The matrix needs more than OPM's kernel has.
    #[error("OPM's layout allows {allowed} {limit}, and {} needs {need}", subject(*.color))]
    Exceeds {
        /// Which limit.
        limit: Limit,
        /// Its value.
        allowed: usize,
        /// What would have been enough.
        need: usize,
        /// The matrix and colour (from 0) at fault, unless the limit is on the whole.
        color: Option<(Part, usize)>,
    },
    /// The arrays do not follow the layout.
    #[error("not OPM's layout: {0}")]
    Malformed(String),
}

fn subject(color: Option<(Part, usize)>) -> String {
    match color {
        Some((part, color)) => format!("colour {} of {part:?}", color + 1),
        None => "this matrix".into(),
    }
}

/// The length of `blockDiag` that a colour of so many block rows takes.
fn diagonal_segment(block_rows: usize) -> usize {
    (block_rows * BLOCK * DIAGONAL_ROW).next_multiple_of(DIAGONAL_LINE)
}

/// The length that OPM declares for a list of so many block columns, often more than it takes.
pub fn declared_columns(block_columns: usize) -> usize {
    BLOCK * block_columns.next_multiple_of(COLUMN_LINE)
}
