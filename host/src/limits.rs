//! The sizes that every part accepts, and that messages quote.

/// The largest side of a block.
pub const MAX_BLOCK_SIZE: usize = 6;
/// The most rows, columns or stored blocks of a matrix: every index fits an `i32`.
pub const MAX_INDEX: usize = i32::MAX as usize;
/// The most equations of a well.
pub const MAX_WELL_EQUATIONS: usize = MAX_BLOCK_SIZE + 2;
