//! The one kernel: a walk over a triangle that substitutes, multiplies, or does both at once.

use std::ops::Range;

use super::buffer::{Buffer, View};
use super::layout::{Layout, Row, Stream};
use super::simd::{Column, Quad, Stored};
use crate::sparse::prefetch::prefetch;

/// How far ahead of the blocks in use their stream is fetched, in bytes.
const PREFETCH: usize = 2048;
/// The same for the rows of a caller's vector.
const PREFETCH_ROWS: usize = 64;

/// The vectors of a sweep, each with a part for every row.
#[derive(Clone, Copy)]
pub struct Operands<'a, T = f64> {
    /// Holds a substitution's right-hand side, and then its solution.
    pub solved: View<'a, T>,
    /// What the matrix multiplies, or what [`DIVIDE_GIVEN`] solves for. A sweep only reads it.
    pub input: View<'a, T>,
    /// Takes the product: an upward sweep sets it, and a downward sweep adds to it.
    pub product: View<'a, T>,
}

impl<'a> Operands<'a> {
    /// For a substitution alone.
    pub fn in_place(vector: View<'a>) -> Self {
        Self {
            solved: vector,
            input: vector,
            product: vector,
        }
    }

    /// For a product alone.
    pub fn product(input: &'a mut [f64], product: &'a mut [f64]) -> Self {
        Self {
            input: View::of(input),
            ..Self::in_place(View::of(product))
        }
    }
}

// How a substitution forms a row from its right-hand side `y` and the sum `s` over solved rows.
/// It does not.
pub const SKIP: u8 = 0;
/// `D^-1 (y - s)`
pub const DIVIDE: u8 = 1;
/// `y - D^-1 s`
pub const CORRECT: u8 = 2;
/// [`DIVIDE`], with `y` taken from an input in the caller's order.
pub const DIVIDE_GIVEN: u8 = 3;

pub const DOWN: bool = false;
pub const UP: bool = true;

/// A type in which blocks are stored, and where those of that type are.
pub trait FactorValue: Stored {
    /// The blocks that are not the matrix's.
    fn blocks(stream: &Stream) -> &Buffer<Self>;
    fn inverse(layout: &Layout) -> &Buffer<Self>;
    fn matrix(stream: &Stream) -> &Buffer<Self>;
    fn diagonal(layout: &Layout) -> &Buffer<Self>;
}

impl FactorValue for f64 {
    fn blocks(stream: &Stream) -> &Buffer<f64> {
        &stream.updated
    }
    fn inverse(layout: &Layout) -> &Buffer<f64> {
        &layout.inverse
    }
    fn matrix(stream: &Stream) -> &Buffer<f64> {
        &stream.matrix
    }
    fn diagonal(layout: &Layout) -> &Buffer<f64> {
        &layout.diagonal
    }
}

impl FactorValue for f32 {
    fn blocks(stream: &Stream) -> &Buffer<f32> {
        &stream.narrow_updated
    }
    fn inverse(layout: &Layout) -> &Buffer<f32> {
        &layout.narrow_inverse
    }
    fn matrix(stream: &Stream) -> &Buffer<f32> {
        &stream.narrow_matrix
    }
    fn diagonal(layout: &Layout) -> &Buffer<f32> {
        &layout.narrow_diagonal
    }
}

/// It reads the matrix's blocks as `M`, and the factors' own as `F`. Its vectors and its
/// arithmetic are those of `Q`.
///
/// # Safety
/// As for a [`SweepFn`](super::kernels::SweepFn), and the processor has the instructions of `Q`.
#[inline(always)]
pub unsafe fn sweep<
    Q: Quad,
    const B: usize,
    M: FactorValue,
    F: FactorValue,
    const WAY: bool,
    const SOLVE: u8,
    const MULTIPLY: bool,
>(
    layout: &Layout,
    rows: Range<usize>,
    vectors: Operands<Q::Lane>,
) {
    let count = layout.order.len();
    let (stream, steps) = match WAY {
        DOWN => (&layout.lower, rows),
        UP => (&layout.upper, layout.upper_steps(&rows)),
    };
    let (matrix, factors) = (M::matrix(stream).view(), F::blocks(stream).view());
    let (diagonal, inverse) = (M::diagonal(layout).view(), F::inverse(layout).view());
    let columns = stream.columns.as_ptr();
    let Operands {
        solved, product, ..
    } = vectors;
    // Going up, the matrix multiplies the very solution that the sweep is finding.
    let same_input = WAY == UP && SOLVE != SKIP;
    let input = if same_input { solved } else { vectors.input };
    let at = |vector: View<Q::Lane>, row: usize| vector.at(row, B).cast::<[Q::Lane; B]>();
    let starts = &stream.starts[steps.start..=steps.end];

    for (step, ends) in steps.zip(starts.windows(2)) {
        let row = if WAY == UP { count - 1 - step } else { step };
        let own = Row::between(ends[0], ends[1]);
        let split = if SOLVE == SKIP { own.end } else { own.split };
        prefetch(
            columns
                .wrapping_add(own.start)
                .wrapping_byte_add(PREFETCH / 2),
        );
        prefetch(ends.as_ptr().wrapping_byte_add(PREFETCH / 2));
        // SAFETY: the layout's positions lie in its buffers, which end in slack and which no sweep
        // writes, and its columns lie in the vectors. The caller rules out races on those, and
        // vouches for the instructions.
        unsafe {
            let mut known = Column::<Q, B>::new([0.0.into(); B]);
            let mut sum = known;
            for position in own.start..split {
                let column = *columns.add(position) as usize;
                let block = fetch::<B, _, DOWN>(matrix, position);
                if SOLVE != SKIP {
                    known = known.add(Column::product(block, &*at(solved, column)));
                }
                if MULTIPLY && !same_input {
                    sum = sum.add(Column::product(block, &*at(input, column)));
                }
            }
            if same_input {
                sum = known;
            }
            for (position, factor) in (split..own.end).zip(own.updated..) {
                let column = *columns.add(position) as usize;
                let block = fetch::<B, _, DOWN>(factors, factor);
                known = known.add(Column::product(block, &*at(solved, column)));
                if MULTIPLY {
                    let block = fetch::<B, _, DOWN>(matrix, position);
                    sum = sum.add(Column::product(block, &*at(input, column)));
                }
            }

            let y = if MULTIPLY && WAY == DOWN {
                let block = fetch::<B, _, DOWN>(diagonal, row);
                let own = Column::product(block, &*at(input, row));
                let total = sum.add(own.add(Column::new(*at(product, row))));
                *at(product, row) = total.values();
                total
            } else if SOLVE == DIVIDE_GIVEN {
                if let Some(&later) = layout.order.get(row + PREFETCH_ROWS) {
                    prefetch(at(input, later as usize));
                }
                Column::new(*at(input, *layout.order.get_unchecked(row) as usize))
            } else {
                Column::new(*at(solved, row))
            };
            if SOLVE != SKIP {
                let pivot = fetch::<B, _, WAY>(inverse, row);
                *at(solved, row) = match SOLVE {
                    DIVIDE | DIVIDE_GIVEN => {
                        Column::<Q, B>::product(pivot, &y.sub(known).values()).values()
                    }
                    _ => y.sub(Column::product(pivot, &known.values())).values(),
                };
            }
            if MULTIPLY && WAY == UP {
                *at(product, row) = sum.values();
            }
        }
    }
}

/// The address of a block in an array that is read the given way, whose later blocks it asks for.
#[inline(always)]
pub fn fetch<const B: usize, T: Stored, const WAY: bool>(
    blocks: View<T>,
    index: usize,
) -> *const T {
    let block = blocks.at(index, B * B);
    let ahead = match WAY {
        DOWN => block.wrapping_byte_add(PREFETCH),
        UP => block.wrapping_byte_sub(PREFETCH),
    };
    // The processor's own prefetcher fills in a line that is skipped now and then.
    for line in 0..(size_of::<[[T; B]; B]>() / 64).max(1) {
        prefetch(ahead.wrapping_byte_add(64 * line));
    }
    block
}

/// Asks for as many indices as `range` has, some way beyond it. There are more arrays in flight
/// than the processor's own prefetcher follows.
#[inline(always)]
pub fn fetch_indices<T, const WAY: bool>(indices: &[T], range: &Range<usize>) {
    let first = indices.as_ptr().wrapping_add(range.start);
    let ahead = match WAY {
        DOWN => first.wrapping_byte_add(PREFETCH / 2),
        UP => first.wrapping_byte_sub(PREFETCH / 2),
    };
    for line in 0..(range.len() * size_of::<T>()).div_ceil(64) {
        prefetch(ahead.wrapping_byte_add(64 * line));
    }
}
