//! Copies the caller's blocks into the layout, where they are stored by columns.

use std::ops::Range;

use super::buffer::Buffer;
use super::job::{Goal, LoadJob};
use super::layout::Layout;
use super::sweep::{DOWN, UP, fetch, fetch_indices};
use super::vector::are_finite;
use crate::sparse::matrix::block::{Block, blocks, with_block_size};
use crate::sparse::prefetch::prefetch;

/// Asks for the caller's blocks around the diagonal of `row`: all that a 7-point stencil has.
#[inline(always)]
pub fn fetch_values<const B: usize>(job: &LoadJob, row: usize) {
    if let Some(&diagonal) = job.layout.diagonal_sources.get(row) {
        let blocks = job.values.as_ptr().cast::<Block<B>>();
        let first = blocks.wrapping_add(diagonal as usize).wrapping_sub(3);
        for line in 0..(7 * size_of::<Block<B>>()).div_ceil(64) + 1 {
            prefetch(first.wrapping_byte_add(64 * line));
        }
    }
}

/// Copies the caller's blocks of `rows` into place. Returns whether they are finite.
///
/// # Safety
/// As for [`factorise`](super::factor::factorise).
#[inline(always)]
pub unsafe fn load_rows<const B: usize>(job: &LoadJob, rows: &Range<usize>) -> bool {
    let Layout { lower, upper, .. } = job.layout;
    let values = blocks::<B>(job.values);
    let diagonal = match job.goal {
        Goal::Triangle => &job.layout.inverse,
        _ => &job.layout.diagonal,
    };
    let steps = job.layout.upper_steps(rows);
    fetch_indices::<_, DOWN>(&lower.starts, rows);
    fetch_indices::<_, UP>(&upper.starts, &steps);
    let [left, left_updated] = lower.positions(rows);
    let [right, right_updated] = upper.positions(&steps);
    // SAFETY: these blocks are those of the rows, which the caller owns.
    unsafe {
        load::<B, DOWN>(values, &lower.sources, &lower.matrix, left)
            & load::<B, DOWN>(values, &job.layout.diagonal_sources, diagonal, rows.clone())
            & load::<B, UP>(values, &upper.sources, &upper.matrix, right)
            & load::<B, DOWN>(values, &lower.updated_sources, &lower.updated, left_updated)
            & load::<B, UP>(
                values,
                &upper.updated_sources,
                &upper.updated,
                right_updated,
            )
    }
}

/// Fills `positions` of an array that the pass goes through the given way.
#[inline(always)]
unsafe fn load<const B: usize, const WAY: bool>(
    values: &[Block<B>],
    sources: &[u32],
    target: &Buffer<f64>,
    positions: Range<usize>,
) -> bool {
    fetch_indices::<_, WAY>(sources, &positions);
    let (first, target, sources) = (positions.start, target.view(), &sources[positions]);
    for step in 0..sources.len() {
        let at = if WAY == DOWN {
            step
        } else {
            sources.len() - 1 - step
        };
        // SAFETY: sources are positions in the pattern, and there is a block of values for each.
        let value = unsafe { values.get_unchecked(sources[at] as usize) };
        let block = fetch::<B, f64, WAY>(target, first + at);
        // SAFETY: the caller owns the block.
        unsafe { *block.cast::<Block<B>>().cast_mut() = transposed(value) };
    }
    // SAFETY: the caller owns the blocks.
    are_finite(unsafe { target.shared(first * B * B..(first + sources.len()) * B * B) })
}

/// Whether the matrix's blocks of `rows` have the bits of the caller's.
///
/// # Safety
/// Nothing writes the layout meanwhile.
pub unsafe fn holds(layout: &Layout, values: &[f64], rows: Range<usize>) -> bool {
    let Layout { lower, upper, .. } = layout;
    let ([left, _], [right, _]) = (
        lower.positions(&rows),
        upper.positions(&layout.upper_steps(&rows)),
    );
    let parts = [
        (&lower.sources, &lower.matrix, left),
        (&layout.diagonal_sources, &layout.diagonal, rows),
        (&upper.sources, &upper.matrix, right),
    ];
    with_block_size!(layout.block_size, B => parts.into_iter().all(|(sources, buffer, part)| {
        // SAFETY: the caller's promise.
        let held = &blocks::<B>(unsafe { buffer.whole() })[part.clone()];
        let pairs = held.iter().zip(&sources[part]).flat_map(|(held, &source)| {
            let given = transposed(&blocks::<B>(values)[source as usize]);
            held.as_flattened().iter().zip(given.into_iter().flatten())
        });
        pairs.fold(0, |changed, (held, given)| changed | (held.to_bits() ^ given.to_bits())) == 0
    }))
}

#[inline(always)]
pub fn transposed<const B: usize>(block: &Block<B>) -> Block<B> {
    let mut result = *block;
    for (i, row) in block.iter().enumerate() {
        for (j, &value) in row.iter().enumerate() {
            result[j][i] = value;
        }
    }
    result
}
