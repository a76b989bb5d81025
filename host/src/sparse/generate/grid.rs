//! The size of a grid.

use crate::error::{Error, Result};

/// The most cells of a generated grid.
pub const MAX_CELLS: usize = 50_000_000;

/// The cells of a grid that is within the limits.
pub fn cell_count(grid: &[usize]) -> Result<usize> {
    let cells = grid
        .iter()
        .fold(1, |cells: usize, &side| cells.saturating_mul(side));
    if (1..=3).contains(&grid.len()) && (1..=MAX_CELLS).contains(&cells) {
        return Ok(cells);
    }
    Err(Error::Unsupported(format!(
        "a grid has 1 to 3 sides and 1 to {MAX_CELLS} cells, which {grid:?} has not"
    )))
}
