//! HYB: ELL for the regular part of each row, and triplets for the rest.

use super::ell::Ell;
use super::ell_width::EllWidth;
use super::traits::{Scalar, Sparse, sorted};
use crate::error::Result;
use crate::sparse::matrix::Coo;
use crate::sparse::memory;

/// The first entries of each row in ELL, and the rest as triplets in row order.
#[derive(Clone, Debug, PartialEq)]
pub struct Hyb<T = f64> {
    ell: Ell<T>,
    rest: Coo<T>,
}

impl<T: Scalar> Hyb<T> {
    /// Splits a matrix. A width that is refused is refused before its memory is asked for.
    pub fn from_coo(coo: &Coo<T>, width: EllWidth) -> Result<Self> {
        let sorted = sorted(coo)?;
        let width = width.resolve(&sorted)?;
        let mut rest = Vec::new();
        for &entry in sorted.filled_rows().flat_map(|row| row.iter().skip(width)) {
            memory::push(&mut rest, entry)?;
        }
        Ok(Self {
            ell: Ell::head_of(&sorted, width)?,
            rest: Coo::new(coo.rows(), coo.columns(), rest)?,
        })
    }

    /// The regular part.
    pub fn ell(&self) -> &Ell<T> {
        &self.ell
    }

    /// The entries beyond the ELL width.
    pub fn rest(&self) -> &Coo<T> {
        &self.rest
    }
}

impl<T: Scalar> Sparse<T> for Hyb<T> {
    fn shape(&self) -> (usize, usize) {
        self.ell.shape()
    }

    fn for_each_entry(&self, mut visit: impl FnMut(usize, usize, T)) {
        self.ell.for_each_entry(&mut visit);
        self.rest.for_each_entry(visit);
    }

    fn bytes(&self) -> usize {
        self.ell.bytes() + self.rest.bytes()
    }
}
