//! An OpenCL device behind CPR's seam.

use std::sync::Arc;

use super::stage::GpuStage;
use crate::device::gpu::device::Gpu;
use crate::device::gpu::engine::{Engine, Vector};
use crate::device::gpu::factors::GpuFactors;
use crate::device::gpu::fused::Queued;
use crate::device::gpu::matrix::GpuMatrix;
use crate::device::gpu::state::State;
use crate::error::{FactorError, PressureError, Result};
use crate::method::cpr::{Cells, CprDevice, Weighing, WellTerms};
use crate::method::device::Job;
use crate::method::multigrid::{Hierarchy, Links};
use crate::method::run::Run;

impl Queued for (&GpuStage, Option<&GpuFactors>) {
    fn queue<'a>(&self, engine: &Engine, r: &'a Vector, z: &'a Vector) -> Result<&'a Vector> {
        let (stage, factors) = *self;
        stage.solve_pressure(engine, r, factors.map(|_| &stage.rest))?;
        if let Some(factors) = factors {
            factors.apply(engine, &stage.rest, z)?;
        }
        (stage.add_pressure(engine, z, factors.is_some())).map(|()| z)
    }
}

impl CprDevice for Gpu {
    type Stage = GpuStage;

    fn stage(&mut self, cells: &Arc<Cells>, _: bool) -> Result<GpuStage> {
        GpuStage::new(&self.engine, cells)
    }

    fn weigh(&mut self, stage: &mut GpuStage, it: Weighing<Self>) -> Result<()> {
        let sent = (it.twin.map(|twin| &twin.values)).or(it.factors.values.as_ref());
        let values = &sent.expect("they were factorised").buffer;
        stage.weigh(&mut self.engine, values, it.index, it.weights)
    }

    fn pressure_matrix(
        &mut self,
        stage: &GpuStage,
        pattern: &Links,
        wells: &WellTerms,
    ) -> Result<Vec<f64>> {
        wells.pressure_matrix(&stage.on_host, &stage.fetch(&mut self.engine)?, pattern)
    }

    fn adopt(&mut self, stage: &mut GpuStage, hierarchy: &Arc<Hierarchy>) -> Result<()> {
        stage.adopt(&self.engine.queue, hierarchy)
    }

    fn coarsen(&mut self, stage: &mut GpuStage, wells: WellTerms) -> Result<()> {
        stage.set_wells(&self.engine.queue, &wells)?;
        let ((), state) = (self.engine).attempt(State::new(), |engine| stage.coarsen(engine))?;
        match state.fault() {
            None => Ok(()),
            Some(FactorError::SingularPivot { .. }) => Err(PressureError::Singular.into()),
            Some(_) => Err(PressureError::Overflow.into()),
        }
    }

    fn first_stage(
        &mut self,
        stage: &mut GpuStage,
        r: &Vector,
        x1: &mut Vector,
        rest: Option<&mut Vector>,
    ) -> Result<()> {
        let job = |engine: &mut Engine| {
            stage.solve_pressure(engine, r, rest.as_deref())?;
            stage.add_pressure(engine, x1, false)
        };
        self.engine.attempt(State::new(), job).map(drop)
    }

    fn fused_cpr_run(
        &mut self,
        matrix: &GpuMatrix,
        (stage, factors): (&mut GpuStage, Option<&GpuFactors>),
        job: &mut Job,
    ) -> Option<Result<Run>> {
        Some(self.run_fused(matrix, &(&*stage, factors), job))
    }
}
