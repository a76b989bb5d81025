//! The two stages as a preconditioner, and when each part of the first is computed.

use std::sync::Arc;
use std::time::Instant;

use super::device::{CprDevice, Weighing};
use super::index;
use super::weights::{Cells, scale};
use super::wells::WellTerms;
use crate::error::{Error, Result};
use crate::method::coupling::Coupling;
use crate::method::device::{FactorKind, Job, Planner, Side};
use crate::method::multigrid::{Hierarchy, Smoothing};
use crate::method::pressure::Control;
use crate::method::run::Run;
use crate::method::system::{HostTerm, Operator, Preconditioner};
use crate::options::Options;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;
use crate::sparse::wells::{Well, Wells};

pub struct Cpr<D: CprDevice> {
    pattern: Arc<Pattern>,
    cells: Arc<Cells>,
    given_index: Option<usize>,
    control: Control,
    /// The identity's, and unused, if there is no second stage.
    factors: D::Factors,
    has_sweep: bool,
    /// Made with the first values.
    room: Option<Room<D>>,
    hierarchy: Option<Arc<Hierarchy>>,
    /// The operator's wells.
    wells: Wells,
    /// The caller's own, scaled as the latest weights were.
    own_wells: Wells,
    /// Whether the hierarchy's values are those of the latest matrix and wells.
    is_current: bool,
}

struct Room<D: CprDevice> {
    stage: D::Stage,
    x1: D::Vector,
    rest: D::Vector,
    image: D::Vector,
}

impl<D: CprDevice> Cpr<D> {
    /// With factors of that kind as the second stage. The identity stands for none.
    pub fn plan(
        planner: &mut impl Planner<Device = D>,
        (pattern, block_size): (&Arc<Pattern>, usize),
        kind: FactorKind,
        options: &Options,
    ) -> Result<Self> {
        let has_sweep = kind != FactorKind::Identity;
        if !has_sweep && block_size > 1 {
            return Err(Error::Unsupported(format!(
                "amg is for scalar systems, and this one has blocks of {block_size}; use cpr"
            )));
        }
        if let Some(index) = options.pressure_index.filter(|&index| index >= block_size) {
            return Err(Error::Unsupported(format!(
                "the pressure index counts from 0, so {index} is outside a block of {block_size}"
            )));
        }
        Ok(Self {
            pattern: pattern.clone(),
            cells: Arc::new(Cells::new(pattern, block_size)?),
            given_index: options.pressure_index,
            control: Control::default(),
            factors: planner.factors(pattern, kind)?,
            has_sweep,
            room: None,
            hierarchy: None,
            wells: Wells::default(),
            own_wells: Wells::default(),
            is_current: false,
        })
    }

    /// Settles the pressure's index with the first values, and makes room on the device.
    fn open(&mut self, device: &mut D, values: &[f64]) -> Result<Room<D>> {
        let found = index::find(&self.pattern, self.cells.block_size, values);
        self.control.report.found_index = found.as_ref().ok().copied();
        self.control.report.index = self.given_index.map_or(found, Ok)?;
        let mut vector = |side| Ok::<_, Error>(device.vectors(side, 1)?.remove(0));
        Ok(Room {
            x1: vector(Side::Domain)?,
            rest: vector(Side::Range)?,
            image: vector(Side::Range)?,
            stage: device.stage(&self.cells, self.has_sweep)?,
        })
    }

    /// The caller's own wells, whose columns follow the scaling of its weights.
    fn scaled_wells(&self, values: &[f64]) -> Result<Wells> {
        let (control, size) = (&self.control, self.cells.block_size);
        let mut scaled = Wells::default();
        for well in control.wells.iter() {
            let weights = control.weights.as_ref().ok_or_else(|| {
                let message = "well equations of the pressure system need the weights that they \
                               were made with; set those too";
                Error::Unsupported(message.into())
            })?;
            let entry = |(&cell, c): (&u32, &f64)| {
                let block = self.cells.diagonal[cell as usize] as usize * size * size;
                let weights = &weights[cell as usize * size..][..size];
                c * scale(weights, &values[block..], control.report.index)
            };
            let c = &Vec::from_iter(well.cells.iter().zip(well.c).map(entry));
            scaled.push(Well { c, ..well })?;
        }
        Ok(scaled)
    }

    /// Computes the hierarchy's values if they are stale, and first builds it if it is missing or
    /// lacks a well's links.
    fn refresh(&mut self, device: &mut D) -> Result<()> {
        if self.is_current {
            return Ok(());
        }
        let stage = &mut self.room.as_mut().expect("there are values").stage;
        let report = &mut self.control.report;
        let terms = WellTerms::new(&self.wells, &self.own_wells, report.index)?;
        self.hierarchy
            .take_if(|it| terms.positions(it.finest()).is_none());
        if self.hierarchy.is_none() {
            let pattern = terms.extend(&self.cells.links)?;
            let values = device.pressure_matrix(stage, &pattern, &terms)?;
            // A second stage smooths the pressure too, so the finest level can do less.
            let smoothing = if self.has_sweep {
                Smoothing::Beside
            } else {
                Smoothing::Both
            };
            let hierarchy = Arc::new(Hierarchy::new(pattern, values, smoothing)?);
            device.adopt(stage, &hierarchy)?;
            let sizes = hierarchy.matrices().map(|it| (it.rows(), it.len()));
            (report.level_rows, report.level_entries) = sizes.unzip();
            report.builds += 1;
            (self.hierarchy, self.control.first_pace) = (Some(hierarchy), None);
        }
        // Aggregates from values that fail are not worth keeping.
        (device.coarsen(stage, terms)).inspect_err(|_| self.control.wants_rebuild = true)?;
        self.is_current = true;
        Ok(())
    }
}

impl<D: CprDevice<Vector: Send>> Operator<D> for Cpr<D> {
    fn apply(&mut self, device: &mut D, r: &D::Vector, z: &mut D::Vector) -> Result<()> {
        self.apply_with(device, r, z, None)
    }
}

impl<D: CprDevice<Vector: Send>> Preconditioner<D> for Cpr<D> {
    fn update(
        &mut self,
        device: &mut D,
        values: &[f64],
        mut twin: Option<&mut D::Matrix>,
    ) -> Result<f64> {
        self.is_current = false;
        let seconds = device.factorise(&mut self.factors, values, twin.as_deref_mut())?;
        let start = Instant::now();
        let mut room = match self.room.take() {
            Some(room) => room,
            None => self.open(device, values)?,
        };
        let weighing = Weighing {
            values,
            twin: twin.as_deref(),
            factors: &self.factors,
            index: self.control.report.index,
            weights: self.control.weights.as_deref(),
        };
        let weighed = device.weigh(&mut room.stage, weighing);
        self.room = Some(room);
        weighed?;
        self.own_wells = self.scaled_wells(values)?;
        if std::mem::take(&mut self.control.wants_rebuild) {
            self.hierarchy = None;
        }
        // A solve may bring new wells. They would undo this work, and may mend a singular system,
        // so it is the solve that reports one.
        if self.wells.is_empty() {
            match self.refresh(device) {
                Ok(()) | Err(Error::Pressure(_)) => {}
                Err(error) => return Err(error),
            }
        }
        Ok(seconds + start.elapsed().as_secs_f64())
    }

    fn set_wells(&mut self, wells: &Wells) {
        self.wells.clone_from(wells);
        self.is_current = false;
    }

    fn prepare(&mut self, device: &mut D) -> Result<()> {
        self.refresh(device)
    }

    fn apply_with(
        &mut self,
        device: &mut D,
        r: &D::Vector,
        z: &mut D::Vector,
        term: Option<&mut HostTerm>,
    ) -> Result<()> {
        let room = self.room.as_mut().expect("there are values");
        if !self.has_sweep {
            return device.first_stage(&mut room.stage, r, z, None);
        }
        device.first_stage(&mut room.stage, r, &mut room.x1, Some(&mut room.rest))?;
        if let Some(term) = term {
            let length = self.cells.links.rows() * self.cells.block_size;
            let [mut x1, mut image] = [memory::zeros(length)?, memory::zeros(length)?];
            device.download(&room.x1, &mut x1)?;
            term(&x1, &mut image)?;
            device.upload(&image, &mut room.image)?;
            device.combine(&mut room.rest, 1.0, &[(-1.0, &room.image)])?;
        }
        device.sweep(&self.factors, &room.rest, z)?;
        device.combine(z, 1.0, &[(1.0, &room.x1)])
    }

    fn fused_bicgstab(
        &mut self,
        device: &mut D,
        matrix: &D::Matrix,
        job: &mut Job,
    ) -> Option<Result<Run>> {
        let factors = self.has_sweep.then_some(&self.factors);
        device.fused_cpr_run(matrix, (&mut self.room.as_mut()?.stage, factors), job)
    }

    fn coupled_bicgstab(
        &mut self,
        device: &mut D,
        matrix: &D::Matrix,
        coupling: &mut Coupling,
        job: &mut Job,
    ) -> Option<Result<Run>> {
        let factors = self.has_sweep.then_some(&self.factors)?;
        let stages = (&mut self.room.as_mut()?.stage, factors);
        device.fused_coupled_cpr_run(matrix, stages, coupling, job)
    }

    fn control(&mut self) -> Option<&mut Control> {
        Some(&mut self.control)
    }
}
