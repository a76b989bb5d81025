//! The back end that any device makes with any preconditioner and any Krylov method.

use std::sync::Arc;
use std::time::Instant;

use super::backend::{Backend, UpdateSeconds, Work};
use super::cycles::Cycles;
use super::shape::Shape;
use super::threads::Threads;
use super::timeline::Journal;
use crate::error::{Error, Result};
use crate::method::coupling::Coupling;
use crate::method::cpr::CprDevice;
use crate::method::device::{Device, Job, Planner};
use crate::method::krylov::Krylov;
use crate::method::preconditioners;
use crate::method::pressure::Control;
use crate::method::run::{Progress, Run, Stop};
use crate::method::system::{Alone, HostTerm, Preconditioner, Product, System};
use crate::options::{Method, Options};
use crate::sparse::wells::Wells;

/// What a device tells of itself.
pub trait Instruments: Device {
    /// What it runs on, for people to read.
    fn describe(&self) -> String;

    /// As [`Backend::threads`].
    fn threads(&self) -> Option<Threads>;

    /// What it has counted since it was last given values.
    fn cycles(&self) -> Option<Cycles> {
        None
    }

    /// As [`Backend::allow_rounding`].
    fn allow_rounding(&mut self, _allowed: bool) -> bool {
        false
    }

    /// As [`Backend::device_bytes`].
    fn bytes(&self) -> Option<u64> {
        None
    }

    /// As [`Backend::true_residual`], right after a [`Device::fused_run`].
    fn fused_residual(&mut self, _matrix: &Self::Matrix) -> Result<Option<f64>> {
        Ok(None)
    }

    /// What has crossed its bus meanwhile.
    fn journal(&self) -> Option<&Journal> {
        None
    }

    /// As [`Backend::time_on_device`], with `x` as the vector.
    fn time(
        &mut self,
        _work: Work,
        _matrix: &mut Self::Matrix,
        _factors: &mut Self::Factors,
        _x: &Self::Vector,
    ) -> Result<Option<f64>> {
        Ok(None)
    }
}

/// A device, with the operator, the preconditioner and the work vectors that lie on it.
pub struct Composed<D: Device> {
    matrix: D::Matrix,
    pub(super) preconditioner: Box<dyn Preconditioner<D>>,
    krylov: Krylov<D::Vector>,
    pub(super) device: D,
    shape: Shape,
    /// Whether the latest run was the device's own.
    ran_fused: bool,
}

impl<D: CprDevice<Vector: Send> + 'static> Composed<D> {
    /// `planner` has ordered its rows for [`Shape::whole`].
    pub(crate) fn plan(
        mut planner: impl Planner<Device = D>,
        shape: Shape,
        options: &Options,
    ) -> Result<Self> {
        let size = shape.block_size;
        Ok(Self {
            preconditioner: preconditioners::plan(options, &mut planner, &shape.precond, size)?,
            matrix: planner.matrix(&shape.operator)?,
            krylov: Krylov::new(options, shape.whole.rows() * shape.block_size),
            device: planner.finish()?,
            shape,
            ran_fused: false,
        })
    }
}

impl<D: Device> Composed<D> {
    fn precondition(
        &mut self,
        r: &[f64],
        z: &mut [f64],
        term: Option<&mut HostTerm>,
    ) -> Result<()> {
        let (device, factors) = (&mut self.device, self.preconditioner.factors());
        if let Some(done) = factors.and_then(|factors| device.fused_sweep(factors, r, z)) {
            return done;
        }
        self.preconditioner.prepare(device)?;
        let [to, from] = self.krylov.scratch(device)?;
        device.upload(r, from)?;
        self.preconditioner.apply_with(device, from, to, term)?;
        device.download(to, z)
    }
}

impl<D: Instruments<Vector: Send> + Send> Backend for Composed<D> {
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds> {
        let start = Instant::now();
        if !Arc::ptr_eq(&self.shape.operator, &self.shape.precond) {
            let message = "the preconditioner has a pattern of its own, and needs values for it";
            return Err(Error::Unsupported(message.into()));
        }
        self.shape.check(&self.shape.operator, values)?;
        let twin = Some(&mut self.matrix);
        let factor = self.preconditioner.update(&mut self.device, values, twin)?;
        let pack = start.elapsed().as_secs_f64() - factor;
        Ok(UpdateSeconds { factor, pack })
    }

    fn update_operator(&mut self, values: &[f64]) -> Result<()> {
        self.shape.check(&self.shape.operator, values)?;
        self.device.load(&mut self.matrix, values)
    }

    fn update_apart(&mut self, values: &[f64], precond: &[f64]) -> Result<UpdateSeconds> {
        let start = Instant::now();
        self.shape.check(&self.shape.precond, precond)?;
        self.update_operator(values)?;
        let factor = (self.preconditioner).update(&mut self.device, precond, None)?;
        let pack = start.elapsed().as_secs_f64() - factor;
        Ok(UpdateSeconds { factor, pack })
    }

    fn holds(&mut self, values: &[f64]) -> Result<bool> {
        self.shape.check(&self.shape.operator, values)?;
        self.device.holds(&self.matrix, values)
    }

    fn checks_values(&self) -> bool {
        true
    }

    fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        self.precondition(r, z, None)
    }

    fn apply_if_finite(&mut self, r: &[f64], z: &mut [f64]) -> bool {
        (self.preconditioner.factors()).is_some_and(|it| self.device.fused_finite_sweep(it, r, z))
    }

    fn apply_with(&mut self, r: &[f64], z: &mut [f64], term: &mut HostTerm) -> Result<()> {
        self.precondition(r, z, Some(term))
    }

    fn control(&mut self) -> Option<&mut Control> {
        self.preconditioner.control()
    }

    fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        self.preconditioner.set_wells(wells);
        self.device.set_wells(&mut self.matrix, wells)
    }

    fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        let device = &mut self.device;
        if let Some(done) = device.fused_product(&self.matrix, x, y) {
            return done;
        }
        let [from, to] = self.krylov.scratch(device)?;
        device.upload(x, from)?;
        device.product(&self.matrix, from, to)?;
        device.download(to, y)
    }

    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let job = &mut Job {
            b,
            x,
            stop,
            progress,
        };
        let (method, factors) = (self.krylov.method(), self.preconditioner.factors());
        let fused = |factors: &mut _| self.device.fused_run(method, &self.matrix, factors, job);
        let run = factors.and_then(fused);
        self.ran_fused = run.is_some();
        if let Some(run) = run {
            return run;
        }
        let (device, preconditioner) = (&mut self.device, &mut self.preconditioner);
        preconditioner.prepare(device)?;
        if method == Method::Bicgstab
            && let Some(run) = preconditioner.fused_bicgstab(device, &self.matrix, job)
        {
            self.ran_fused = true;
            return run;
        }
        let mut system = System {
            space: &mut self.device,
            operator: &mut Product(&self.matrix),
            preconditioner: self.preconditioner.as_mut(),
            communicator: &Alone,
        };
        self.krylov.run(&mut system, job)
    }

    fn iterate_coupled(&mut self, coupling: &mut Coupling, job: &mut Job) -> Option<Result<Run>> {
        self.ran_fused = false;
        let (device, matrix) = (&mut self.device, &self.matrix);
        if self.krylov.method() != Method::Bicgstab {
            return None;
        }
        if let Some(factors) = self.preconditioner.factors() {
            return device.fused_coupled_run(matrix, factors, coupling, job);
        }
        // The host's loop meets a failure here again, and can tell the other processes.
        self.preconditioner.prepare(device).ok()?;
        (self.preconditioner).coupled_bicgstab(device, matrix, coupling, job)
    }

    fn allow_rounding(&mut self, allowed: bool) -> bool {
        self.device.allow_rounding(allowed)
    }

    fn true_residual(&mut self) -> Result<Option<f64>> {
        match self.ran_fused {
            true => self.device.fused_residual(&self.matrix),
            false => Ok(None),
        }
    }

    fn device_bytes(&self) -> Option<u64> {
        self.device.bytes()
    }

    fn time_on_device(&mut self, work: Work) -> Result<Option<f64>> {
        // A device times only the loop that it has fused.
        let is_fused = work != Work::Iteration || self.krylov.method() == Method::Bicgstab;
        let Some(factors) = self.preconditioner.factors().filter(|_| is_fused) else {
            return Ok(None);
        };
        let [x, _] = self.krylov.scratch(&mut self.device)?;
        self.device.time(work, &mut self.matrix, factors, x)
    }

    fn device(&self) -> String {
        self.device.describe()
    }

    fn cycles(&self) -> Option<Cycles> {
        self.device.cycles()
    }

    fn journal(&self) -> Option<&Journal> {
        self.device.journal()
    }

    fn threads(&self) -> Option<Threads> {
        self.device.threads()
    }
}
