//! An OpenCL device behind the seam.

use std::ops::ControlFlow;
use std::time::Instant;

use super::engine::{Engine, Vector};
use super::factors::GpuFactors;
use super::fused::{FusedLoop, Queued};
use super::matrix::GpuMatrix;
use super::state::State;
use super::vectors::{Dots, Totals, combine};
use crate::device::backend::Work;
use crate::device::composed::Instruments;
use crate::device::fingerprint::Fingerprint;
use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::device::{Device, Job, Side, Vectors};
use crate::method::run::Run;
use crate::options::Method;
use crate::sparse::wells::Wells;

pub struct Gpu {
    pub(super) engine: Engine,
    pub(super) fused: FusedLoop,
    /// Made for the first dot product, which the fused loop never asks for.
    dots: Option<Dots>,
    totals: Totals,
}

impl Gpu {
    pub(super) fn new(engine: Engine) -> Result<Self> {
        Ok(Self {
            fused: FusedLoop::new(&engine)?,
            dots: None,
            totals: Totals::new(&engine)?,
            engine,
        })
    }

    pub(super) fn run_fused(
        &mut self,
        matrix: &GpuMatrix,
        preconditioner: &impl Queued,
        job: &mut Job,
    ) -> Result<Run> {
        let Self { engine, fused, .. } = self;
        engine.import(job.b, &fused.r0)?;
        let run = fused.solve(engine, matrix, preconditioner, job.stop, job.progress)?;
        engine.export(&fused.x, job.x)?;
        Ok(run)
    }
}

impl Vectors for Gpu {
    type Vector = Vector;

    fn vectors(&mut self, _: Side, count: usize) -> Result<Vec<Vector>> {
        (0..count).map(|_| self.engine.vector()).collect()
    }

    fn upload(&mut self, from: &[f64], to: &mut Vector) -> Result<()> {
        self.engine.import(from, to)
    }

    fn download(&mut self, from: &Vector, to: &mut [f64]) -> Result<()> {
        self.engine.export(from, to)
    }

    fn combine(&mut self, y: &mut Vector, keep: f64, terms: &[(f64, &Vector)]) -> Result<()> {
        combine(&self.engine, y, keep, terms)
    }

    fn dots(&mut self, x: &Vector, others: &[&Vector]) -> Result<Vec<f64>> {
        let dots = match &mut self.dots {
            Some(dots) => dots,
            none => none.insert(Dots::new(&self.engine)?),
        };
        dots.compute(&self.engine, x, others)
    }
}

impl Device for Gpu {
    type Matrix = GpuMatrix;
    type Factors = GpuFactors;

    fn load(&mut self, matrix: &mut GpuMatrix, values: &[f64]) -> Result<()> {
        matrix.load(&mut self.engine, values)
    }

    fn holds(&mut self, matrix: &GpuMatrix, values: &[f64]) -> Result<bool> {
        Ok(matrix.values.fingerprint == Fingerprint::of(values, &self.engine.threads)?)
    }

    fn set_wells(&mut self, matrix: &mut GpuMatrix, wells: &Wells) -> Result<()> {
        matrix.wells.set(&self.engine, wells)
    }

    fn product(&mut self, matrix: &GpuMatrix, x: &Vector, y: &mut Vector) -> Result<()> {
        let product = |engine: &mut Engine| matrix.product(engine, [x, y, x]);
        self.engine.attempt(State::new(), product).map(drop)
    }

    fn factorise(
        &mut self,
        factors: &mut GpuFactors,
        values: &[f64],
        mut twin: Option<&mut GpuMatrix>,
    ) -> Result<f64> {
        let engine = &mut self.engine;
        match &mut twin {
            Some(matrix) => matrix.load(engine, values)?,
            None => factors.upload(engine, values)?,
        }
        let (start, twin) = (Instant::now(), twin.map(|matrix| &matrix.values));
        engine.checked(|engine| factors.factorise(engine, twin))?;
        Ok(start.elapsed().as_secs_f64())
    }

    fn sweep(&mut self, factors: &GpuFactors, r: &Vector, z: &mut Vector) -> Result<()> {
        if factors.is_identity() {
            return self.combine(z, 0.0, &[(1.0, r)]);
        }
        let sweep = |engine: &mut Engine| factors.apply(engine, r, z).map(drop);
        self.engine.attempt(State::new(), sweep).map(drop)
    }

    fn fused_run(
        &mut self,
        method: Method,
        matrix: &GpuMatrix,
        factors: &GpuFactors,
        job: &mut Job,
    ) -> Option<Result<Run>> {
        (method == Method::Bicgstab).then(|| self.run_fused(matrix, factors, job))
    }
}

impl Instruments for Gpu {
    fn describe(&self) -> String {
        self.engine.describe()
    }

    fn threads(&self) -> Option<Threads> {
        Some(self.engine.threads.clone())
    }

    fn bytes(&self) -> Option<u64> {
        Some(self.engine.queue.allocated())
    }

    fn fused_residual(&mut self, matrix: &GpuMatrix) -> Result<Option<f64>> {
        if !matrix.wells.is_empty() {
            return Ok(None);
        }
        let Self { engine, fused, .. } = self;
        matrix.residual(engine, [&fused.x, &fused.r, &fused.r0])?;
        let squares = (self.totals).of(engine, &matrix.partials, matrix.schedule.groups(), 1)?;
        Ok(Some(squares[0].sqrt()))
    }

    fn time(
        &mut self,
        work: Work,
        matrix: &mut GpuMatrix,
        factors: &mut GpuFactors,
        x: &Vector,
    ) -> Result<Option<f64>> {
        // In a batch, the wait at the end hardly counts.
        const BATCH: u32 = 10;
        let Self { engine, fused, .. } = self;
        combine(engine, &fused.r0, 0.0, &[(1.0, x)])?;
        let values = &matrix.values.buffer;
        let mut copy = None;
        if work == Work::Copy {
            let copy = copy.insert(engine.queue.passing_buffer(values.len())?);
            engine.queue.copy(values, copy)?;
        }
        engine.queue.finish()?;
        let mut first = State::new();
        first.half_step_limit = 2 * BATCH;
        let batch = |step: &mut dyn FnMut() -> Result<()>| (0..BATCH).try_for_each(|_| step());
        let has_twin = factors.values.is_none();
        let start = Instant::now();
        let ((), last) = engine.attempt(first, |engine| match work {
            Work::Factor => {
                batch(&mut || factors.factorise(engine, has_twin.then_some(&matrix.values)))
            }
            Work::Apply => batch(&mut || factors.apply(engine, x, &fused.z).map(drop)),
            Work::Product => batch(&mut || matrix.product(engine, [x, &fused.v, x])),
            Work::Iteration => {
                let go_on = &mut |_, _| ControlFlow::Continue(());
                fused.run(engine, matrix, &*factors, go_on).map(drop)
            }
            Work::Copy => {
                batch(&mut || (copy.iter_mut()).try_for_each(|to| engine.queue.copy(values, to)))
            }
        })?;
        let seconds = (start.elapsed() / BATCH).as_secs_f64();
        let done = match work {
            Work::Factor | Work::Apply => !factors.is_identity(),
            Work::Iteration => last.half_steps == first.half_step_limit,
            Work::Product | Work::Copy => true,
        };
        Ok(done.then_some(seconds))
    }
}
