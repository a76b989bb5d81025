//! What a Krylov method works on: an operator, a preconditioner and a communicator.

use super::coupling::Coupling;
pub use super::coupling::{Alone, Communicator};
use super::device::{Device, Job, Vectors};
use super::pressure::Control;
use super::run::Run;
use crate::error::Result;
use crate::sparse::wells::Wells;

/// A part `T` of the operator that only the host can apply: `y += T x`.
pub type HostTerm<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<()> + 'a;

/// A linear map on a device's vectors.
pub trait Operator<S: Vectors> {
    /// Maps `from` into `to`.
    fn apply(&mut self, space: &mut S, from: &S::Vector, to: &mut S::Vector) -> Result<()>;
}

/// A device's matrix as an operator.
pub struct Product<'a, D: Device>(pub &'a D::Matrix);

impl<D: Device> Operator<D> for Product<'_, D> {
    fn apply(&mut self, device: &mut D, x: &D::Vector, y: &mut D::Vector) -> Result<()> {
        device.product(self.0, x, y)
    }
}

/// The map `M^-1`, built from the values of a matrix.
pub trait Preconditioner<D: Device>: Operator<D> + Send {
    /// Takes new values, and returns the seconds that went to factorising. `twin` is to be loaded
    /// with them too, as in [`Device::factorise`].
    fn update(
        &mut self,
        device: &mut D,
        values: &[f64],
        twin: Option<&mut D::Matrix>,
    ) -> Result<f64>;

    /// Its factors, if it is just one sweep over them. That opens the device's short cuts.
    fn factors(&mut self) -> Option<&mut D::Factors> {
        None
    }

    /// Learns of the operator's wells.
    fn set_wells(&mut self, _wells: &Wells) {}

    /// Does what was left until the wells are known. It comes before the applies.
    fn prepare(&mut self, _device: &mut D) -> Result<()> {
        Ok(())
    }

    /// An apply for an operator that may have a term. One of several stages needs that between them.
    fn apply_with(
        &mut self,
        device: &mut D,
        r: &D::Vector,
        z: &mut D::Vector,
        _term: Option<&mut HostTerm>,
    ) -> Result<()> {
        self.apply(device, r, z)
    }

    /// The device's short cut for a whole run, if it is more than one sweep and there is one.
    fn fused_bicgstab(
        &mut self,
        _device: &mut D,
        _matrix: &D::Matrix,
        _job: &mut Job,
    ) -> Option<Result<Run>> {
        None
    }

    /// [`Self::fused_bicgstab`] with a term or other processes, as [`Device::fused_coupled_run`].
    fn coupled_bicgstab(
        &mut self,
        _device: &mut D,
        _matrix: &D::Matrix,
        _coupling: &mut Coupling,
        _job: &mut Job,
    ) -> Option<Result<Run>> {
        None
    }

    /// The settings of its pressure stage, if it has one.
    fn control(&mut self) -> Option<&mut Control> {
        None
    }
}

/// A right-preconditioned system.
pub struct System<'a, S: Vectors> {
    /// Where the vectors are.
    pub space: &'a mut S,
    /// `A`
    pub operator: &'a mut dyn Operator<S>,
    /// `M^-1`
    pub preconditioner: &'a mut dyn Operator<S>,
    /// Who shares the vectors.
    pub communicator: &'a dyn Communicator,
}

impl<S: Vectors> System<'_, S> {
    /// `z = M^-1 r` and `w = A z`.
    pub fn step(&mut self, r: &S::Vector, z: &mut S::Vector, w: &mut S::Vector) -> Result<()> {
        self.preconditioner.apply(self.space, r, z)?;
        self.operator.apply(self.space, z, w)
    }

    /// [`Vectors::dots`], over all processes.
    pub fn dots(&mut self, x: &S::Vector, others: &[&S::Vector]) -> Result<Vec<f64>> {
        let mut products = self.space.dots(x, others)?;
        self.communicator.sum(&mut products);
        Ok(products)
    }
}
