//! Takes new values and factorises them in place, one task's rows at a time.
//!
//! Blocks are stored by columns, so a [`Block`] here holds the transpose, and the operands of
//! [`multiply`] change places.

use std::array::from_fn;
use std::ops::Range;

use super::buffer::{Buffer, Real};
use super::layout::{Layout, Row, Stream, for_each_common};
use super::simd::vectorised;
use crate::Precision;
use crate::factor::{FactorError, fits_f32, invert_pivot, pivot_fits_f32};
use crate::matrix::block::{Block, blocks, minus, multiply, with_block_size};

/// Which failure the sequential factorisation meets first: the least of these keys.
pub fn precedence(error: &FactorError) -> (bool, usize) {
    match *error {
        FactorError::SingularPivot { row }
        | FactorError::MissingPivot { row }
        | FactorError::Overflow { row } => (false, row),
        FactorError::OutOfF32Range { row } => (true, row),
    }
}

impl Layout {
    /// Copies the caller's blocks of `rows` into place, those of the diagonal into `diagonal`.
    ///
    /// # Safety
    /// Nothing else touches the blocks of those rows.
    pub unsafe fn load(&self, rows: Range<usize>, values: &[f64], diagonal: &Buffer<f64>) {
        with_block_size!(self.block_size, B => for row in rows {
            // SAFETY: the caller owns the row.
            unsafe { *block(diagonal, row) = self.load_row::<B>(row, blocks(values)) };
        });
    }

    /// Loads and factorises `rows`. It goes on after a failure, which it tells to `report`.
    ///
    /// # Safety
    /// As for [`Self::load`], and the earlier rows to which they are linked are done.
    pub unsafe fn factorise(
        &self,
        rows: Range<usize>,
        values: &[f64],
        precision: Precision,
        report: &dyn Fn(FactorError),
    ) {
        let narrow = precision == Precision::F32;
        with_block_size!(self.block_size, B => vectorised(#[inline(always)] || for row in rows {
            // SAFETY: the rows of a task are in an order that respects their links.
            if let Err(error) = unsafe { self.factorise_row::<B>(row, blocks(values), narrow) } {
                report(error);
            }
        }));
    }

    /// Returns the diagonal block.
    #[inline(always)]
    unsafe fn load_row<const B: usize>(&self, row: usize, values: &[Block<B>]) -> Block<B> {
        for (stream, own) in [
            (&self.lower, self.lower_row(row)),
            (&self.upper, self.upper_row(row)),
        ] {
            for at in own.start..own.end {
                let value = transposed(&values[stream.sources[at] as usize]);
                // SAFETY: these blocks are the row's, which the caller owns.
                unsafe {
                    *block(&stream.matrix, at) = value;
                    if at >= own.split {
                        *stream.factor(&own, at) = value;
                    }
                }
            }
        }
        transposed(&values[self.diagonal_sources[row] as usize])
    }

    #[inline(always)]
    unsafe fn factorise_row<const B: usize>(
        &self,
        row: usize,
        values: &[Block<B>],
        narrow: bool,
    ) -> Result<(), FactorError> {
        let (left, right) = (self.lower_row(row), self.upper_row(row));
        let has_updated = left.split < left.end || right.split < right.end;
        let mut fits = true;
        // SAFETY: this writes the row's own blocks, and reads those of earlier, linked rows.
        unsafe {
            let mut pivot = self.load_row(row, values);
            *block(&self.diagonal, row) = pivot;
            // The blocks that nothing updates come first, and the others by rising column, so
            // each is final when its turn comes.
            for at in left.start..left.end {
                let earlier = self.lower.columns[at] as usize;
                let above = self.upper_row(earlier);
                let multiplier = multiply(
                    &*block(&self.inverse, earlier),
                    &*self.lower.factor::<B>(&left, at),
                );
                if let Some(mirror) = self.upper.find(&above, row as u32) {
                    subtract_product(&mut pivot, &multiplier, &*self.upper.factor(&above, mirror));
                }
                if has_updated {
                    self.update(&self.lower, &left, &multiplier, &above);
                    self.update(&self.upper, &right, &multiplier, &above);
                }
            }
            let row_for_caller = self.order[row] as usize;
            let inverse = transposed(&invert_pivot(row_for_caller, &transposed(&pivot))?);
            *block(&self.inverse, row) = inverse;
            if narrow {
                for (stream, own) in [(&self.lower, &left), (&self.upper, &right)] {
                    for at in own.updated..own.updated + (own.end - own.split) {
                        let value = &*block::<f64, B>(&stream.updated, at);
                        fits &= store_narrow(&stream.narrow_updated, at, value);
                    }
                }
                fits &=
                    store_narrow(&self.narrow_inverse, row, &inverse) && pivot_fits_f32(&inverse);
            }
            match fits {
                true => Ok(()),
                false => Err(FactorError::OutOfF32Range {
                    row: row_for_caller,
                }),
            }
        }
    }

    /// Subtracts `multiplier` times the row `above` of `U` from the updated blocks of `row`.
    #[inline(always)]
    unsafe fn update<const B: usize>(
        &self,
        stream: &Stream,
        row: &Row,
        multiplier: &Block<B>,
        above: &Row,
    ) {
        let targets = &stream.columns[row.split..row.end];
        for group in [above.start..above.split, above.split..above.end] {
            for_each_common(
                &self.upper.columns[group.clone()],
                targets,
                // SAFETY: the caller owns `row`, and `above` is done.
                #[inline(always)]
                |source, target| unsafe {
                    subtract_product(
                        &mut *stream.factor(row, row.split + target),
                        multiplier,
                        &*self.upper.factor(above, group.start + source),
                    );
                },
            );
        }
    }
}

impl Stream {
    /// The factor's `f64` block at position `at` of `row`.
    #[inline(always)]
    fn factor<const B: usize>(&self, row: &Row, at: usize) -> *mut Block<B> {
        match at.checked_sub(row.split) {
            None => block(&self.matrix, at),
            Some(offset) => block(&self.updated, row.updated + offset),
        }
    }

    #[inline(always)]
    fn find(&self, row: &Row, column: u32) -> Option<usize> {
        let search = |group: Range<usize>| {
            let offset = self.columns[group.clone()].binary_search(&column).ok()?;
            Some(group.start + offset)
        };
        search(row.start..row.split).or_else(|| search(row.split..row.end))
    }
}

#[inline(always)]
fn block<T: Real, const B: usize>(buffer: &Buffer<T>, at: usize) -> *mut [[T; B]; B] {
    buffer.view().at(at, B * B).cast()
}

#[inline(always)]
fn transposed<const B: usize>(block: &Block<B>) -> Block<B> {
    from_fn(|i| from_fn(|j| block[j][i]))
}

/// `target -= a b`.
#[inline(always)]
fn subtract_product<const B: usize>(target: &mut Block<B>, a: &Block<B>, b: &Block<B>) {
    for (column, product) in target.iter_mut().zip(&multiply(b, a)) {
        *column = minus(column, product);
    }
}

/// Returns whether the block fits.
#[inline(always)]
unsafe fn store_narrow<const B: usize>(buffer: &Buffer<f32>, at: usize, value: &Block<B>) -> bool {
    // SAFETY: the caller owns the block.
    unsafe { *block::<f32, B>(buffer, at) = from_fn(|j| from_fn(|i| value[j][i] as f32)) };
    fits_f32(value.as_flattened())
}
