//! Test problems, made in memory. The same parameters always give the same system.

mod reservoir;

pub use reservoir::Reservoir;

use crate::error::{Error, Result};
use crate::sparse::matrix::{BlockCsr, Pattern, check_count};

/// The finite-difference Laplacian with Dirichlet boundaries on a grid of one to three sides.
///
/// The diagonal is twice the number of sides, and neighbours are -1. The first side runs fastest.
pub fn laplacian(grid: &[usize]) -> Result<BlockCsr> {
    let cells = cell_count(grid)?;
    check_count("entries", cells * (2 * grid.len() + 1))?;
    let mut entries = Vec::new();
    for cell in 0..cells {
        entries.push((cell as u32, cell as u32));
        let mut stride = 1;
        for &side in grid {
            if cell / stride % side + 1 < side {
                let (near, far) = (cell as u32, (cell + stride) as u32);
                entries.extend([(near, far), (far, near)]);
            }
            stride *= side;
        }
    }
    let pattern = Pattern::from_entries(cells, entries.iter().copied())?;
    let diagonal = 2.0 * grid.len() as f64;
    let values = pattern
        .entries()
        .map(|(row, column)| if row == column { diagonal } else { -1.0 })
        .collect();
    Ok(BlockCsr::new(pattern, 1, values)?)
}

/// The most cells of a generated grid.
pub const MAX_CELLS: usize = 50_000_000;

fn cell_count(grid: &[usize]) -> Result<usize> {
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
