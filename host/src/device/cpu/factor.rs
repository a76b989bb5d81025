//! Takes new values and factorises them in place, one task's rows at a time.
//!
//! Blocks are stored by columns, so a [`Block`] here holds the transpose.

use std::ops::Range;

use super::buffer::Buffer;
use super::job::{Goal, LoadJob};
use super::layout::Layout;
use super::load::{fetch_values, load_rows, transposed};
use super::plan::{Place, Update};
use super::simd::{Column, Quad};
use super::sweep::{DOWN, fetch};
use super::vector::are_finite;
use crate::method::factor::{FactorError, by_cofactors, invert_pivot, pivot_fits_f32};
use crate::options::Precision;
use crate::sparse::matrix::block::{Block, blocks};
use crate::sparse::prefetch::prefetch;
use crate::sparse::real::Real;

/// Rows that are loaded together: few enough to be in a near cache when they are eliminated.
const BATCH: usize = 64;
/// How many blocks ahead the earlier rows that elimination reads are fetched.
const AHEAD: usize = 12;

/// Does a task's rows.
///
/// # Safety
/// The layout has this block size, and the processor the instructions of `Q`. Nothing else touches
/// the blocks of `rows`, and the earlier rows to which they are linked are done.
#[inline(always)]
pub unsafe fn factorise<Q: Quad<Lane = f64>, const B: usize>(job: &LoadJob, rows: Range<usize>) {
    let mut spare = Vec::new();
    for start in rows.clone().step_by(BATCH) {
        let batch = start..rows.end.min(start + BATCH);
        // SAFETY: the rows of a task are in an order that respects their links.
        unsafe {
            if !load_rows::<B>(job, &batch) {
                // The solver finds the value, and names its place.
                job.report(FactorError::Overflow { row: start });
            }
            let Goal::Eliminate(plan) = job.goal else {
                batch.for_each(|row| fetch_values::<B>(job, row + BATCH));
                continue;
            };
            for row in batch.clone() {
                // Elimination keeps the processor busy, and leaves the memory free for this.
                fetch_values::<B>(job, row + BATCH);
                if job.layout.precision == Precision::F32 {
                    fetch_narrow::<B>(job.layout, row);
                }
                let updates = plan.updates(job.layout, row, &mut spare);
                if let Err(error) = eliminate::<Q, B>(job.layout, &plan.mirrors, updates, row) {
                    job.report(error);
                }
            }
            if job.layout.precision == Precision::F32 && !narrow_rows::<B>(job.layout, &batch) {
                let unfit = |&row: &usize| !narrow_rows::<B>(job.layout, &(row..row + 1));
                (batch.filter(unfit))
                    .for_each(|row| job.report(FactorError::OutOfF32Range { row }));
            }
        }
    }
}

#[inline(always)]
unsafe fn eliminate<Q: Quad<Lane = f64>, const B: usize>(
    layout: &Layout,
    mirrors: &[Place],
    mut updates: &[Update],
    row: usize,
) -> Result<(), FactorError> {
    let Layout { lower, upper, .. } = layout;
    let sources = [&upper.matrix, &upper.updated].map(array::<f64, B>);
    let targets = [&lower.updated, &upper.updated].map(array::<f64, B>);
    let (inverses, left) = (array::<f64, B>(&layout.inverse), layout.lower_row(row));
    let (columns, shared) = (&lower.columns[..], array::<f64, B>(&lower.matrix));
    // SAFETY: this writes the row's own blocks, and reads those of earlier, linked rows. Each
    // position of the lower stream has a column and a mirror.
    unsafe {
        let mut pivot = Column::<Q, B>::block(layout.diagonal.view().at(row, B * B));
        // The blocks that nothing updates come first, and the others by rising column, so each
        // is final when its turn comes.
        for at in left.start..left.end {
            if let Some(&earlier) = columns.get(at + AHEAD) {
                prefetch_block(inverses.add(earlier as usize));
                prefetch_block(mirrors.get_unchecked(at + AHEAD).of(sources));
            }
            let (earlier, mirror) = (*columns.get_unchecked(at), *mirrors.get_unchecked(at));
            let own = match at.checked_sub(left.split) {
                None => shared.add(at),
                Some(offset) => targets[0].add(left.updated + offset),
            };
            let own = Column::<Q, B>::block(own.cast::<f64>());
            let mut multiplier = own;
            for (column, by) in multiplier.iter_mut().zip(&*inverses.add(earlier as usize)) {
                *column = Column::combine(&own, by);
            }
            if mirror != Place::NOWHERE {
                subtract_product(&mut pivot, &multiplier, &*mirror.of(sources));
            }
            while let [update, rest @ ..] = updates
                && update.lower as usize == at
            {
                if let Some(later) = rest.get(AHEAD) {
                    prefetch_block(later.upper.of(sources));
                }
                let target = update.target.of(targets);
                let mut value = Column::block(target.cast::<f64>());
                subtract_product(&mut value, &multiplier, &*update.upper.of(sources));
                Column::store(&value, target.cast());
                updates = rest;
            }
        }
        let inverse = fetch::<B, f64, DOWN>(layout.inverse.view(), row);
        let inverse = &mut *inverse.cast::<Block<B>>().cast_mut();
        let pivot = transposed(&stored(&pivot));
        // Apart, the common way stays in registers.
        match by_cofactors(&pivot) {
            Some(found) => *inverse = transposed(&found),
            None => invert_slowly(row, pivot, inverse)?,
        }
    }
    Ok(())
}

#[inline(never)]
fn invert_slowly<const B: usize>(
    row: usize,
    pivot: Block<B>,
    inverse: &mut Block<B>,
) -> Result<(), FactorError> {
    invert_pivot(row, &pivot).map(|found| *inverse = transposed(&found))
}

/// Asks for the places of a row's narrow blocks, as many as a 7-point stencil has.
#[inline(always)]
fn fetch_narrow<const B: usize>(layout: &Layout, row: usize) {
    let ask = |buffer: &Buffer<f32>, first: usize, blocks: usize| {
        for line in 0..(blocks * B * B).div_ceil(16) {
            prefetch(buffer.view().near(first * B * B + 16 * line));
        }
    };
    ask(&layout.lower.narrow_matrix, layout.lower_row(row).start, 3);
    ask(&layout.upper.narrow_matrix, layout.upper_row(row).start, 3);
    ask(&layout.narrow_diagonal, row, 1);
    ask(&layout.narrow_inverse, row, 1);
}

/// Stores all blocks of `rows` as `f32`. Returns whether they fit.
#[inline(always)]
unsafe fn narrow_rows<const B: usize>(layout: &Layout, rows: &Range<usize>) -> bool {
    let Layout { lower, upper, .. } = layout;
    let [left, left_updated] = lower.positions(rows);
    let [right, right_updated] = upper.positions(&layout.upper_steps(rows));
    let parts = [
        (&lower.matrix, &lower.narrow_matrix, left),
        (&lower.updated, &lower.narrow_updated, left_updated),
        (&upper.matrix, &upper.narrow_matrix, right),
        (&upper.updated, &upper.narrow_updated, right_updated),
        (&layout.diagonal, &layout.narrow_diagonal, rows.clone()),
        (&layout.inverse, &layout.narrow_inverse, rows.clone()),
    ];
    let span = |blocks: &Range<usize>| blocks.start * B * B..blocks.end * B * B;
    let mut fits = true;
    // SAFETY: the caller owns the rows.
    unsafe {
        for (from, to, part) in parts {
            let (from, to) = (
                from.view().shared(span(&part)),
                to.view().slice(span(&part)),
            );
            (to.iter_mut().zip(from)).for_each(|(to, &from)| *to = from as f32);
            fits &= are_finite(to);
        }
        for inverse in blocks::<B>(layout.inverse.view().shared(span(rows))) {
            fits &= pivot_fits_f32(inverse);
        }
    }
    fits
}

#[inline(always)]
fn prefetch_block<const B: usize>(block: *const Block<B>) {
    for line in 0..size_of::<Block<B>>().div_ceil(64) {
        prefetch(block.wrapping_byte_add(64 * line));
    }
}

#[inline(always)]
fn array<T: Real, const B: usize>(buffer: &Buffer<T>) -> *mut [[T; B]; B] {
    buffer.view().at(0, 0).cast()
}

#[inline(always)]
fn stored<Q: Quad<Lane = f64>, const B: usize>(columns: &[Column<Q, B>; B]) -> Block<B> {
    let mut block = [[0.0; B]; B];
    for (to, from) in block.iter_mut().zip(columns) {
        *to = from.values();
    }
    block
}

/// `target -= a b`.
#[inline(always)]
fn subtract_product<Q: Quad<Lane = f64>, const B: usize>(
    target: &mut [Column<Q, B>; B],
    a: &[Column<Q, B>; B],
    b: &Block<B>,
) {
    for (column, by) in target.iter_mut().zip(b) {
        *column = column.sub(Column::combine(a, by));
    }
}
