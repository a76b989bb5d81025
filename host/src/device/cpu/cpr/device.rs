//! The host's cores behind CPR's seam.

use std::sync::Arc;

use super::cycle::SlicedCycle;
use super::stage::Stage;
use super::steps::{CprSteps, Vectors};
use crate::device::cpu::buffer::Buffer;
use crate::device::cpu::device::{Cpu, CpuFactors, CpuMatrix};
use crate::device::cpu::schedule::Flow;
use crate::device::cpu::team::NO_SUMS;
use crate::error::Result;
use crate::method::bicgstab::bicgstab;
use crate::method::coupling::Coupling;
use crate::method::cpr::{Cells, CprDevice, HostStage, Weighing, WellTerms};
use crate::method::device::{Job, Vectors as _};
use crate::method::multigrid::{Hierarchy, Links};
use crate::method::run::Run;
use crate::method::summed::Summed;
use crate::sparse::memory;

pub struct CpuStage {
    host: HostStage,
    cycle: Option<SlicedCycle>,
    /// For each cell, the engine's row.
    new_of_old: Vec<u32>,
    vectors: Vectors,
}

impl CpuStage {
    fn parts(&mut self) -> (Stage<'_>, &mut Vectors) {
        let stage = Stage {
            host: &self.host,
            cycle: self.cycle.as_mut().expect("a hierarchy was adopted"),
            new_of_old: &self.new_of_old,
        };
        (stage, &mut self.vectors)
    }
}

impl CprDevice for Cpu {
    type Stage = CpuStage;

    fn stage(&mut self, cells: &Arc<Cells>, _: bool) -> Result<CpuStage> {
        Ok(CpuStage {
            host: HostStage::new(cells)?,
            cycle: None,
            new_of_old: memory::copy(self.engine.rows.permutation.new_of_old())?,
            vectors: Vectors::new(self.engine.rows.scalars())?,
        })
    }

    fn weigh(&mut self, stage: &mut CpuStage, weighing: Weighing<Self>) -> Result<()> {
        stage.host.weigh(weighing.on_host(), &mut self.engine);
        Ok(())
    }

    fn pressure_matrix(
        &mut self,
        CpuStage { host, .. }: &CpuStage,
        pattern: &Links,
        wells: &WellTerms,
    ) -> Result<Vec<f64>> {
        wells.pressure_matrix(&host.cells, &host.weighted, pattern)
    }

    fn adopt(&mut self, stage: &mut CpuStage, hierarchy: &Arc<Hierarchy>) -> Result<()> {
        stage.cycle = None;
        stage.cycle = Some(SlicedCycle::new(stage.host.adopt(hierarchy)?)?);
        Ok(())
    }

    fn coarsen(&mut self, stage: &mut CpuStage, wells: WellTerms) -> Result<()> {
        stage.host.coarsen(wells, &mut self.engine)?;
        let Stage { host, cycle, .. } = stage.parts().0;
        cycle.load(&mut self.engine, &host.pool);
        Ok(())
    }

    fn first_stage(
        &mut self,
        stage: &mut CpuStage,
        r: &Buffer<f64>,
        x1: &mut Buffer<f64>,
        rest: Option<&mut Buffer<f64>>,
    ) -> Result<()> {
        let (engine, stage, x1) = (&mut self.engine, stage.parts().0, x1.view());
        engine.team.run(Flow::Free, &|rows| {
            // SAFETY: each row belongs to one task, and `r` is borrowed.
            unsafe {
                stage.restrict(
                    &engine.rows,
                    &rows,
                    r.view().shared(engine.rows.span(&rows)),
                )
            };
            NO_SUMS
        });
        stage.cycle.run(engine);
        engine.team.run(Flow::Free, &|rows| {
            // SAFETY: each row belongs to one task.
            let part = unsafe { x1.slice(engine.rows.span(&rows)) };
            part.fill(0.0);
            stage.add_pressure(&engine.rows, &rows, 1.0, part);
            NO_SUMS
        });
        let Some(rest) = rest else {
            return Ok(());
        };
        stage.multiply(engine, rest.values_mut());
        self.combine(rest, -1.0, &[(1.0, r)])
    }

    fn fused_coupled_cpr_run(
        &mut self,
        matrix: &CpuMatrix,
        (stage, factors): (&mut CpuStage, &CpuFactors),
        coupling: &mut Coupling,
        job: &mut Job,
    ) -> Option<Result<Run>> {
        let (operator, (stage, vectors)) = (matrix.shared_with(factors)?, stage.parts());
        // SAFETY: this device made them all, and runs one operation at a time.
        let own = unsafe { CprSteps::new(&mut self.engine, operator, stage, vectors) };
        Some(coupling.begin(Ok(())).and_then(|()| {
            let mut steps = Summed(own.with_term(coupling.term), coupling.communicator);
            bicgstab(&mut steps, job.b, job.x, job.stop, job.progress)
        }))
    }

    fn fused_cpr_run(
        &mut self,
        matrix: &CpuMatrix,
        (stage, factors): (&mut CpuStage, Option<&CpuFactors>),
        job: &mut Job,
    ) -> Option<Result<Run>> {
        // The first stage's product is part of the operator's only if the values are the same.
        let operator = matrix.shared_with(factors?)?;
        let (stage, vectors) = stage.parts();
        // SAFETY: this device made them all, and runs one operation at a time.
        let mut steps = unsafe { CprSteps::new(&mut self.engine, operator, stage, vectors) };
        Some(bicgstab(&mut steps, job.b, job.x, job.stop, job.progress))
    }
}
