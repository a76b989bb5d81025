//! The hardware behind CPR's seam.

use std::borrow::Cow;
use std::sync::Arc;

use super::blocked::Sources;
use super::plan::{Matrix, StagePlan};
use crate::device::fpga::device::{Hardware, HardwareFactors, HardwareMatrix};
use crate::device::fpga::program::pressure::FirstStage;
use crate::device::fpga::space::{Space, Vector};
use crate::error::Result;
use crate::method::cpr::{Cells, CprDevice, HostStage, Weighing, WellTerms};
use crate::method::device::{Device, Job, Vectors};
use crate::method::multigrid::{Hierarchy, Links, Pool};
use crate::method::run::Run;
use crate::options::Method;
use crate::sparse::memory;

pub struct HardwareStage {
    host: HostStage,
    has_sweep: bool,
    /// The board's room before and after its passes took theirs.
    room: Option<[Space; 2]>,
    /// In the order of [`FirstStage::passes`].
    sources: Vec<(Matrix, Sources)>,
}

impl HardwareStage {
    /// `A E` with the wells, on the finest level's pattern.
    fn columns(&self) -> Result<Cow<'_, [f64]>> {
        let (host, size) = (&self.host, self.host.cells.block_size);
        let (own, finest) = (&host.cells.links, host.hierarchy().finest());
        if own.len() == finest.len() && host.wells.columns.is_empty() {
            return Ok(host.weighted.columns[..].into());
        }
        let mut columns = memory::zeros::<f64>(finest.len() * size)?;
        for (row, cell, column) in host.columns() {
            let at = (finest.find(row, cell as u32)).expect("the pattern has all links");
            (columns[at * size..].iter_mut().zip(column)).for_each(|(sum, it)| *sum += it);
        }
        Ok(columns.into())
    }
}

impl Hardware {
    fn first_stage_passes(&self) -> FirstStage {
        (self.resident.map.first_stage.clone()).expect("a hierarchy was adopted")
    }
}

impl CprDevice for Hardware {
    type Stage = HardwareStage;

    fn stage(&mut self, cells: &Arc<Cells>, has_sweep: bool) -> Result<HardwareStage> {
        Ok(HardwareStage {
            host: HostStage::new(cells)?,
            has_sweep,
            room: None,
            sources: Vec::new(),
        })
    }

    fn weigh(&mut self, stage: &mut HardwareStage, weighing: Weighing<Self>) -> Result<()> {
        let (threads, given) = (&self.resident.driver.threads, weighing.on_host());
        threads.install(|| stage.host.weigh(given, &mut Pool))
    }

    fn pressure_matrix(
        &mut self,
        HardwareStage { host, .. }: &HardwareStage,
        pattern: &Links,
        wells: &WellTerms,
    ) -> Result<Vec<f64>> {
        wells.pressure_matrix(&host.cells, &host.weighted, pattern)
    }

    fn adopt(&mut self, stage: &mut HardwareStage, hierarchy: &Arc<Hierarchy>) -> Result<()> {
        let (resident, cycle) = (&mut self.resident, stage.host.adopt(hierarchy)?);
        let (config, cells) = (resident.driver.config, resident.placement.clone());
        let finest = stage.has_sweep.then(|| hierarchy.finest());
        let plan = || StagePlan::new(&config, &cells, &stage.host, &cycle, finest);
        let plan = resident.driver.threads.install(plan)??;
        let (passes, room) = resident.grow(|space| {
            // A new hierarchy takes the earlier one's room, unless something has come after that.
            if let Some([before, _]) = (stage.room.as_ref()).filter(|[_, after]| after == space) {
                space.clone_from(before);
            }
            let before = space.clone();
            Ok((plan.lay_out(space, &cells), [before, space.clone()]))
        })?;
        stage.room = Some(room);
        stage.sources.clear();
        for (pass, (matrix, sweep, sources)) in passes.passes().zip(plan.sweeps) {
            resident.driver.write_schedule(pass, &sweep)?;
            match matrix {
                Matrix::Injection => sources.write(&mut resident.driver, pass, &[1.0])?,
                Matrix::Weights | Matrix::Product(_) | Matrix::Columns => {}
            }
            stage.sources.push((matrix, sources));
        }
        resident.map.first_stage = Some(passes);
        Ok(())
    }

    fn coarsen(&mut self, stage: &mut HardwareStage, wells: WellTerms) -> Result<()> {
        self.resident.launch()?;
        let (passes, driver) = (self.first_stage_passes(), &mut self.resident.driver);
        (driver.threads).install(|| stage.host.coarsen(wells, &mut Pool))??;
        for (pass, (matrix, sources)) in passes.passes().zip(&stage.sources) {
            match matrix {
                Matrix::Weights => sources.write(driver, pass, &stage.host.weighted.weights)?,
                Matrix::Product(_) => sources.write(driver, pass, &stage.host.pool)?,
                Matrix::Columns => sources.write(driver, pass, &stage.columns()?)?,
                Matrix::Injection => {}
            }
        }
        Ok(())
    }

    fn first_stage(
        &mut self,
        _: &mut HardwareStage,
        r: &Vector,
        x1: &mut Vector,
        rest: Option<&mut Vector>,
    ) -> Result<()> {
        let passes = self.first_stage_passes();
        for (pass, input, outputs) in passes.sweeps(*r, &[*x1], rest.as_deref().copied()) {
            (self.resident).record(|program, _| program.sweep(pass, input, &outputs))?;
        }
        rest.map_or(Ok(()), |rest| self.combine(rest, -1.0, &[(1.0, r)]))
    }

    /// The plain form's program includes the first stage.
    fn fused_cpr_run(
        &mut self,
        matrix: &HardwareMatrix,
        _: (&mut HardwareStage, Option<&HardwareFactors>),
        job: &mut Job,
    ) -> Option<Result<Run>> {
        self.fused_run(Method::Bicgstab, matrix, &HardwareFactors, job)
    }
}
