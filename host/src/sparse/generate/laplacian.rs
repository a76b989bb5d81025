//! The model problem of finite differences.

use super::grid::cell_count;
use crate::error::Result;
use crate::sparse::matrix::{BlockCsr, Pattern, check_count};
use crate::sparse::memory;

/// The finite-difference Laplacian with Dirichlet boundaries on a grid of one to three sides.
///
/// The diagonal is twice the number of sides, and neighbours are -1. The first side runs fastest.
pub fn laplacian(grid: &[usize]) -> Result<BlockCsr> {
    let cells = cell_count(grid)?;
    let most = cells * (2 * grid.len() + 1);
    check_count("entries", most)?;
    let mut entries = memory::with_capacity(most)?;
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
    let mut values = memory::with_capacity(pattern.blocks())?;
    let value = |(row, column)| if row == column { diagonal } else { -1.0 };
    pattern
        .entries()
        .for_each(|place| values.push(value(place)));
    Ok(BlockCsr::new(pattern, 1, values)?)
}
