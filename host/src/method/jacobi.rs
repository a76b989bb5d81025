//! Block Jacobi: the inverse of each diagonal block, as the factors of the diagonal alone.

use std::sync::Arc;

use super::device::{Device, FactorKind, Planner};
use super::system::{Operator, Preconditioner};
use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

pub struct Jacobi<D: Device> {
    factors: D::Factors,
    /// Where each diagonal block is among the matrix's.
    positions: Vec<usize>,
    blocks: usize,
    diagonal: Vec<f64>,
}

impl<D: Device> Jacobi<D> {
    pub fn plan(planner: &mut impl Planner<Device = D>, pattern: &Pattern) -> Result<Self> {
        let rows = pattern.rows();
        let diagonal = Pattern::from_entries(rows, (0..rows as u32).map(|row| (row, row)))?;
        let position = |row| pattern.find(row, row).expect("the diagonal is stored");
        Ok(Self {
            factors: planner.factors(&Arc::new(diagonal), FactorKind::Dilu)?,
            positions: memory::collect((0..rows).map(position))?,
            blocks: pattern.blocks(),
            diagonal: Vec::new(),
        })
    }
}

impl<D: Device> Operator<D> for Jacobi<D> {
    fn apply(&mut self, device: &mut D, r: &D::Vector, z: &mut D::Vector) -> Result<()> {
        device.sweep(&self.factors, r, z)
    }
}

impl<D: Device> Preconditioner<D> for Jacobi<D> {
    fn update(
        &mut self,
        device: &mut D,
        values: &[f64],
        twin: Option<&mut D::Matrix>,
    ) -> Result<f64> {
        if let Some(matrix) = twin {
            device.load(matrix, values)?;
        }
        let area = values.len() / self.blocks;
        if self.diagonal.is_empty() {
            self.diagonal = memory::zeros(self.positions.len() * area)?;
        }
        for (block, &at) in self.diagonal.chunks_exact_mut(area).zip(&self.positions) {
            block.copy_from_slice(&values[at * area..][..area]);
        }
        device.factorise(&mut self.factors, &self.diagonal, None)
    }

    fn factors(&mut self) -> Option<&mut D::Factors> {
        Some(&mut self.factors)
    }
}
