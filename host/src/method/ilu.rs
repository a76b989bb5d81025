//! ILU0, DILU and the identity: one set of factors on the matrix's own pattern.

use super::device::Device;
use super::system::{Operator, Preconditioner};
use crate::error::Result;

pub struct Ilu<D: Device>(pub D::Factors);

impl<D: Device> Operator<D> for Ilu<D> {
    fn apply(&mut self, device: &mut D, r: &D::Vector, z: &mut D::Vector) -> Result<()> {
        device.sweep(&self.0, r, z)
    }
}

impl<D: Device> Preconditioner<D> for Ilu<D> {
    fn update(
        &mut self,
        device: &mut D,
        values: &[f64],
        twin: Option<&mut D::Matrix>,
    ) -> Result<f64> {
        device.factorise(&mut self.0, values, twin)
    }

    fn factors(&mut self) -> Option<&mut D::Factors> {
        Some(&mut self.0)
    }
}
