//! Elimination and sweeps as plain loops, which define what is right.

use std::sync::Arc;

use super::pivot::{fits_f32, invert_pivot, pivot_fits_f32};
use crate::error::{Error, FactorError, Result};
use crate::method::device::FactorKind;
use crate::options::Precond;
use crate::sparse::matrix::block::{
    Block, blocks, blocks_mut, identity, minus, multiply, row_times, times, with_block_size,
};
use crate::sparse::matrix::{Pattern, check_block_size, check_length};
use crate::sparse::memory;

/// The factors of a matrix, in storage that each factorisation reuses.
#[derive(Clone, Debug)]
pub struct IluFactors {
    pattern: Arc<Pattern>,
    block_size: usize,
    kind: FactorKind,
    diagonal: Vec<u32>,
    values: Vec<f64>,
    /// For each column, its position in the latest row that has it.
    marker: Vec<u32>,
}

impl IluFactors {
    /// Makes room for the factors of a pattern that stores its whole diagonal.
    ///
    /// With [`Precond::None`] they are those of the identity.
    pub fn new(pattern: Arc<Pattern>, block_size: usize, precond: Precond) -> Result<Self> {
        Self::of_kind(pattern, block_size, precond.try_into()?)
    }

    pub(crate) fn of_kind(
        pattern: Arc<Pattern>,
        block_size: usize,
        kind: FactorKind,
    ) -> Result<Self> {
        check_block_size(block_size)?;
        let position = |row| {
            pattern
                .find(row, row)
                .map(|at| at as u32)
                .ok_or(Error::Factor(FactorError::MissingPivot { row }))
        };
        Ok(Self {
            diagonal: memory::try_collect((0..pattern.rows()).map(position))?,
            values: memory::zeros(pattern.blocks() * block_size.pow(2))?,
            marker: memory::zeros(pattern.rows())?,
            pattern,
            block_size,
            kind,
        })
    }

    /// Factorises the matrix with these values. It allocates nothing.
    pub fn factorise(&mut self, values: &[f64]) -> Result<()> {
        check_length("the array of values", self.values.len(), values.len())?;
        with_block_size!(self.block_size, B => match self.kind {
            FactorKind::Identity => for &at in &self.diagonal {
                blocks_mut::<B>(&mut self.values)[at as usize] = identity();
            },
            FactorKind::Ilu0 | FactorKind::Dilu => self.eliminate::<B>(blocks(values))?,
        });
        Ok(())
    }

    fn eliminate<const B: usize>(&mut self, matrix: &[Block<B>]) -> Result<(), FactorError> {
        let (pattern, marker) = (&*self.pattern, &mut self.marker[..]);
        let (columns, factors) = (pattern.columns(), blocks_mut::<B>(&mut self.values));
        let dilu = self.kind == FactorKind::Dilu;
        marker.fill(u32::MAX);
        for (row, &pivot) in self.diagonal.iter().enumerate() {
            let (own, pivot) = (pattern.row(row), pivot as usize);
            for at in own.clone() {
                factors[at] = matrix[at];
                marker[columns[at] as usize] = at as u32;
            }
            for at in own.start..pivot {
                let earlier = columns[at] as usize;
                let earlier_pivot = self.diagonal[earlier] as usize;
                let upper = earlier_pivot + 1..pattern.row(earlier).end;
                let lower = multiply(&factors[at], &factors[earlier_pivot]);
                factors[at] = lower;
                let mut update = |target: usize, source: usize| {
                    let product = multiply(&lower, &factors[source]);
                    for (row, product) in factors[target].iter_mut().zip(&product) {
                        *row = minus(row, product);
                    }
                };
                // Walk the shorter row, so that one long row does not make the work quadratic.
                if dilu || upper.len() > 8 * own.len() {
                    for target in if dilu {
                        pivot..pivot + 1
                    } else {
                        at + 1..own.end
                    } {
                        if let Ok(offset) = columns[upper.clone()].binary_search(&columns[target]) {
                            update(target, upper.start + offset);
                        }
                    }
                } else {
                    for source in upper {
                        let target = marker[columns[source] as usize] as usize;
                        if own.contains(&target) {
                            update(target, source);
                        }
                    }
                }
            }
            factors[pivot] = invert_pivot(row, &factors[pivot])?;
        }
        Ok(())
    }

    /// Refuses factors that `f32` cannot hold.
    pub fn check_f32(&self) -> Result<(), FactorError> {
        with_block_size!(self.block_size, B => {
            let factors = blocks::<B>(&self.values);
            let fits = |row: usize| {
                fits_f32(factors[self.pattern.row(row)].as_flattened().as_flattened())
                    && pivot_fits_f32(&factors[self.diagonal[row] as usize])
            };
            match (0..self.pattern.rows()).find(|&row| !fits(row)) {
                Some(row) => Err(FactorError::OutOfF32Range { row }),
                None => Ok(()),
            }
        })
    }

    /// Rounds every entry to the nearest `f32`, after [`Self::check_f32`].
    pub fn round_to_f32(&mut self) -> Result<(), FactorError> {
        self.check_f32()?;
        for value in &mut self.values {
            *value = f64::from(*value as f32);
        }
        Ok(())
    }

    /// The pattern, which is that of the matrix.
    pub fn pattern(&self) -> &Arc<Pattern> {
        &self.pattern
    }

    /// The position of each row's inverse pivot.
    pub fn diagonal(&self) -> &[u32] {
        &self.diagonal
    }

    /// `L`, `D^-1` and `U` as row-major blocks, in the pattern's order.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// `z = M^-1 r`, by plain sequential sweeps.
    ///
    /// # Panics
    /// If a vector's length is not that of the matrix.
    pub fn apply(&self, r: &[f64], z: &mut [f64]) {
        assert_eq!(r.len(), self.pattern.rows() * self.block_size);
        z.copy_from_slice(r);
        let columns = self.pattern.columns();
        with_block_size!(self.block_size, B => {
            let (factors, z) = (blocks::<B>(&self.values), z.as_chunks_mut::<B>().0);
            for (row, &pivot) in self.diagonal.iter().enumerate() {
                let lower = self.pattern.row(row).start..pivot as usize;
                z[row] = minus(&z[row], &row_times(&factors[lower.clone()], &columns[lower], z));
            }
            for (row, &pivot) in self.diagonal.iter().enumerate().rev() {
                let upper = pivot as usize + 1..self.pattern.row(row).end;
                let rest = minus(&z[row], &row_times(&factors[upper.clone()], &columns[upper], z));
                z[row] = times(&factors[pivot as usize], &rest);
            }
        })
    }
}
