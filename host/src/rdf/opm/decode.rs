//! From OPM's buffers back to block matrices.

use ilufab_rdf::opm::{BLOCK, Block, Buffers, Limits};

use crate::error::Result;
use crate::sparse::matrix::{BlockCsr, Pattern};
use crate::sparse::memory;

/// A matrix and its ILU0, both in the order of the buffers that they came from.
///
/// The buffers hold no trace of a block of zeros, so neither do these.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Factorised {
    /// The matrix.
    pub matrix: BlockCsr,
    /// `L`, `D^-1` and `U`, as [`crate::factor`] lays them out.
    pub factors: BlockCsr,
    /// The block rows of each colour.
    pub rows_per_color: Vec<usize>,
}

/// Checks buffers from any source against the layout and `limits`, and decodes them.
pub fn decode(buffers: &Buffers, limits: &Limits) -> Result<Factorised> {
    let decoded = buffers.decode(limits)?;
    let mut factors = decoded.lower;
    for (row, (blocks, upper)) in factors.iter_mut().zip(decoded.upper).enumerate() {
        blocks.push((row, decoded.inverse_pivots[row]));
        blocks.extend(upper);
    }
    Ok(Factorised {
        matrix: compress(&decoded.a)?,
        factors: compress(&factors)?,
        rows_per_color: decoded.rows_per_color,
    })
}

fn compress(rows: &[Vec<(usize, Block)>]) -> Result<BlockCsr> {
    let count = rows.iter().map(Vec::len).sum();
    let mut row_starts = memory::with_capacity(rows.len() + 1)?;
    let mut columns = memory::with_capacity(count)?;
    let mut values = memory::with_capacity(count * BLOCK * BLOCK)?;
    row_starts.push(0);
    for blocks in rows {
        for (column, block) in blocks {
            columns.push(*column as u32);
            values.extend(block);
        }
        row_starts.push(columns.len() as u32);
    }
    Ok(BlockCsr::new(
        Pattern::new(row_starts, columns)?,
        BLOCK,
        values,
    )?)
}
