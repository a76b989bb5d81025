//! The schedule's row order, which all vectors and layouts of a device share.

use std::ops::Range;

use super::buffer::View;
use crate::method::term::Term;
use crate::sparse::matrix::block::with_block_size;
use crate::sparse::order::Permutation;
use crate::sparse::real::Real;

pub struct Rows {
    pub permutation: Permutation,
    pub block_size: usize,
}

impl Rows {
    /// `y += T x`, on vectors in this order.
    pub fn add_term(&self, term: &mut Term, x: &[f64], y: &mut [f64]) {
        let new_of_old = self.permutation.new_of_old();
        term.add(1.0, |row| new_of_old[row as usize], x, y);
    }

    /// The length of a vector.
    pub fn scalars(&self) -> usize {
        self.permutation.old_of_new().len() * self.block_size
    }

    /// The values of `rows` in a vector.
    #[inline(always)]
    pub fn span(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.block_size..rows.end * self.block_size
    }

    /// Copies `rows` of a vector in the caller's order into `part`.
    pub fn gather<T: Real>(&self, rows: &Range<usize>, vector: &[f64], part: &mut [T]) {
        self.pick(&self.permutation.old_of_new()[rows.clone()], vector, part);
    }

    /// Copies `rows` in the caller's order out of a vector in this one.
    pub fn gather_back(&self, rows: &Range<usize>, vector: &[f64], part: &mut [f64]) {
        self.pick(&self.permutation.new_of_old()[rows.clone()], vector, part);
    }

    fn pick<T: Real>(&self, rows: &[u32], vector: &[f64], part: &mut [T]) {
        with_block_size!(self.block_size, B => {
            let (vector, part) = (vector.as_chunks::<B>().0, part.as_chunks_mut::<B>().0);
            for (to, &row) in part.iter_mut().zip(rows) {
                *to = vector[row as usize].map(T::nearest);
            }
        });
    }

    /// The reverse of [`Self::gather`].
    ///
    /// # Safety
    /// Nothing else touches those rows of `vector`.
    pub unsafe fn scatter<T: Real>(&self, rows: &Range<usize>, part: &[T], vector: View) {
        let order = &self.permutation.old_of_new()[rows.clone()];
        with_block_size!(self.block_size, B => {
            for (from, &row) in part.as_chunks::<B>().0.iter().zip(order) {
                let start = row as usize * B;
                // SAFETY: the caller owns the row.
                unsafe { vector.slice(start..start + B) }.copy_from_slice(&from.map(T::into));
            }
        });
    }
}
