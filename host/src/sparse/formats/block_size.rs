//! The size of the blocks that a scalar pattern shows.

use super::compressed::{Bsr, Csr};
use super::traits::Sparse;
use crate::sparse::matrix::MAX_BLOCK_SIZE;

/// The most compact size whose blocks show, or else 1.
pub fn likely_block_size(csr: &Csr) -> usize {
    let shown = |side| Some((bytes_if_blocks_show(csr, side)?, side));
    let best = (2..=MAX_BLOCK_SIZE).filter_map(shown).min();
    best.map_or(1, |(_, side)| side)
}

/// The bytes in BSR, if the blocks are all full, or if their grid fits the entries clearly better
/// than any shifted grid and [`couples_unknowns`]. That finds blocks whose zeros were left out.
pub fn bytes_if_blocks_show(csr: &Csr, side: usize) -> Option<usize> {
    let ((rows, columns), entries) = (csr.shape(), csr.values().len());
    if entries == 0 || rows % side != 0 || columns % side != 0 {
        return None;
    }
    let aligned = count_blocks(csr, side, 0);
    let show = aligned * side * side == entries
        || couples_unknowns(csr, side)
            && (1..side).all(|shift| 4 * count_blocks(csr, side, shift) >= 5 * aligned);
    show.then(|| Bsr::<f64>::bytes_for(rows / side, aligned, side * side))
}

/// Whether the blocks off the diagonal have nearly their share of entries off their own diagonals.
/// Those of a scalar stencil have not, though a grid whose lines are whole blocks fits it well.
fn couples_unknowns(csr: &Csr, side: usize) -> bool {
    let (mut outer, mut coupling) = (0, 0);
    csr.for_each_entry(|row, column, _| {
        if row / side != column / side {
            outer += 1;
            coupling += usize::from(row % side != column % side);
        }
    });
    4 * coupling * side >= 3 * outer * (side - 1)
}

/// The blocks that hold an entry, on a grid that starts `shift` rows and columns in and wraps round.
pub fn count_blocks(csr: &Csr, side: usize, shift: usize) -> usize {
    let (rows, columns) = csr.shape();
    let mut met = Vec::new();
    let mut count = 0;
    for first in (shift..rows).step_by(side) {
        met.clear();
        for row in (first..first + side).map(|row| row % rows) {
            let own = csr.row_starts()[row] as usize..csr.row_starts()[row + 1] as usize;
            let block_of = |&column: &u32| (column as usize + columns - shift) % columns / side;
            met.extend(csr.columns()[own].iter().map(block_of));
        }
        met.sort_unstable();
        met.dedup();
        count += met.len();
    }
    count
}
