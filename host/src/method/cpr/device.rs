//! The seam for CPR's first stage.

use std::sync::Arc;

use super::weights::Cells;
use super::wells::WellTerms;
use crate::error::Result;
use crate::method::coupling::Coupling;
use crate::method::device::{Device, Job};
use crate::method::multigrid::{Hierarchy, Links};
use crate::method::run::Run;

/// New values, which the device has just factorised.
pub struct Weighing<'a, D: Device> {
    pub values: &'a [f64],
    /// The matrix that took them too, if one did.
    pub twin: Option<&'a D::Matrix>,
    pub factors: &'a D::Factors,
    /// Which unknown is the pressure.
    pub index: usize,
    /// The caller's weights.
    pub weights: Option<&'a [f64]>,
}

impl<'a, D: Device> Weighing<'a, D> {
    /// The values, the index and the weights.
    pub fn on_host(&self) -> (&'a [f64], usize, Option<&'a [f64]>) {
        (self.values, self.index, self.weights)
    }
}

/// A device that runs the first stage. The calls come in the order in which they stand here, and
/// each may come again.
pub trait CprDevice: Device + Sized {
    /// The weights, the pressure's columns and the hierarchy, on the device.
    type Stage: Send;

    /// Makes room for the weights and the columns. Without a second stage no `rest` is asked for.
    fn stage(&mut self, cells: &Arc<Cells>, has_sweep: bool) -> Result<Self::Stage>;

    /// Computes them.
    fn weigh(&mut self, stage: &mut Self::Stage, weighing: Weighing<Self>) -> Result<()>;

    /// The pressure matrix on a pattern that has the wells' links, for the host to build a hierarchy.
    fn pressure_matrix(
        &mut self,
        stage: &Self::Stage,
        pattern: &Links,
        wells: &WellTerms,
    ) -> Result<Vec<f64>>;

    /// Makes room for a hierarchy, in place of any earlier one.
    fn adopt(&mut self, stage: &mut Self::Stage, hierarchy: &Arc<Hierarchy>) -> Result<()>;

    /// Computes the hierarchy's values. Its finest pattern has the wells' links.
    fn coarsen(&mut self, stage: &mut Self::Stage, wells: WellTerms) -> Result<()>;

    /// `x1 = E cycle(W r)`, and `rest = r - A x1` with the wells.
    fn first_stage(
        &mut self,
        stage: &mut Self::Stage,
        r: &Self::Vector,
        x1: &mut Self::Vector,
        rest: Option<&mut Self::Vector>,
    ) -> Result<()>;

    /// As [`Device::fused_coupled_run`]. The term comes after each stage.
    fn fused_coupled_cpr_run(
        &mut self,
        _matrix: &Self::Matrix,
        _stages: (&mut Self::Stage, &Self::Factors),
        _coupling: &mut Coupling,
        _job: &mut Job,
    ) -> Option<Result<Run>> {
        None
    }

    /// As [`Device::fused_run`], for BiCGStab. Without factors there is no second stage.
    fn fused_cpr_run(
        &mut self,
        _matrix: &Self::Matrix,
        _stages: (&mut Self::Stage, Option<&Self::Factors>),
        _job: &mut Job,
    ) -> Option<Result<Run>> {
        None
    }
}
