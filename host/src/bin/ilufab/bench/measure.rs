//! Times the steps, through the calls that every back end has.

use std::hint::black_box;
use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use ilufab::backend::{Backend, Threads, Work};
use ilufab::hardware::Timeline;
use ilufab::krylov::Stop;
use ilufab::matrix::{BlockCsr, norm};
use ilufab::opencl::PinnedValues;
use ilufab::{Analysis, Arrangement, BackendKind, ErrorKind, Options, Report, Result, Triangle};
use rayon::prelude::*;

use super::caller::Caller;
use crate::link::Link;
use crate::progress::Progress;
use crate::step::Board;

pub struct Bench<'a> {
    pub matrix: &'a BlockCsr,
    pub b: &'a [f64],
    pub options: Options,
    pub link: &'a Link<'a>,
    pub board: Board,
    /// For how long each step is repeated.
    pub time_budget: Duration,
    pub progress: &'a Progress,
}

/// The best time of each step, in seconds.
pub struct Figures {
    pub analyse: f64,
    /// Checking, factorising, packing and uploading new values.
    pub factor: f64,
    /// On a GPU, a factorisation and a solve in one go: from ordinary memory, and from pinned.
    pub from_host: Option<[f64; 2]>,
    /// The same from and to OpenCL buffers, where the options allow those.
    pub from_buffers: Option<f64>,
    /// What a device holds for a solve.
    pub device_bytes: Option<u64>,
    pub apply: f64,
    pub product: f64,
    /// None if the matrix's own diagonal is singular.
    pub triangular: Option<f64>,
    /// None if there was nothing to iterate on.
    pub iteration: Option<f64>,
    /// With the recomputation of the residual.
    pub solve: f64,
    /// Bytes a second that the host reads and writes while it copies the matrix.
    pub copy_bandwidth: f64,
    /// Without transfers, on the back ends that have them.
    pub on_device: Vec<(Work, f64)>,
    /// The shortest whole step, as projected, on the back ends that have hardware.
    pub step: Option<Timeline>,
    /// Of the last solve.
    pub report: Report,
}

impl Bench<'_> {
    pub fn run(&self) -> Result<Figures> {
        let (pattern, block_size) = (self.matrix.pattern(), self.matrix.block_size());
        let values = self.matrix.values();
        let (analyse, (mut arrangement, mut backend)) = self.best("analysing", || {
            let arrangement = Arrangement::new(pattern, block_size, self.options.ordering)?;
            let backend = self.link.backend(&arrangement, &self.options)?;
            Ok((arrangement, backend))
        })?;

        self.progress.stage("factorising");
        let updated = backend.update(arrangement.values(values)?);
        updated.map_err(|error| arrangement.explain(error))?;
        let (mut r, mut x) = (self.b.to_vec(), self.b.to_vec());
        arrangement.to_new(self.b, &mut r);
        let device_bytes = backend.device_bytes();
        // This leaves the device the vector on which it times itself.
        backend.product(&r, &mut x)?;
        let on_device = self.on_device(backend.as_mut())?;
        let iteration = self.iteration(backend.as_mut(), r, &mut x)?;

        let mut analysis = Analysis::from_parts(arrangement, backend, &self.options)?;
        let (factor, ()) = self.best("timing the factorisation", || {
            analysis.factorise(values).map(drop)
        })?;
        let from_host = self.newton_steps(&mut analysis, &mut x)?;
        let mut solver = analysis.factorise(values)?;
        let (apply, ()) = self.best("timing the apply", || solver.apply(self.b, &mut x))?;
        let (product, ()) = self.best("timing the product", || solver.product(self.b, &mut x))?;
        let (solve, report) = self.best("timing the solve", || {
            x.fill(0.0);
            solver.solve(self.b, &mut x)
        })?;
        let step = match report.cycles {
            Some(_) => self.whole_step(&mut analysis, &mut x)?,
            None => None,
        };
        drop(analysis);

        Ok(Figures {
            analyse,
            factor,
            from_host,
            from_buffers: self.step_on_buffers()?,
            device_bytes,
            apply,
            product,
            iteration,
            solve,
            on_device,
            step,
            report,
            triangular: self.triangular(&mut x)?,
            copy_bandwidth: self.copy_bandwidth()?,
        })
    }

    /// The shortest time that `step` takes, and its last result.
    fn best<T>(
        &self,
        stage: &'static str,
        mut step: impl FnMut() -> Result<T>,
    ) -> Result<(f64, T)> {
        self.progress.stage(stage);
        let (first, mut shortest) = (Instant::now(), Duration::MAX);
        loop {
            let start = Instant::now();
            let result = step()?;
            shortest = shortest.min(start.elapsed());
            if first.elapsed() >= self.time_budget {
                return Ok((shortest.as_secs_f64(), result));
            }
        }
    }

    fn newton_steps(&self, analysis: &mut Analysis, x: &mut [f64]) -> Result<Option<[f64; 2]>> {
        if self.options.backend != BackendKind::Gpu {
            return Ok(None);
        }
        let mut time = |values: &[f64]| {
            self.best("timing a Newton step", || {
                x.fill(0.0);
                analysis.factorise(values)?.solve(self.b, x).map(drop)
            })
        };
        let (pageable, ()) = time(self.matrix.values())?;
        let (pinned, ()) = time(&PinnedValues::new(
            self.matrix.values().to_vec(),
            &self.options,
        )?)?;
        Ok(Some([pageable, pinned]))
    }

    fn step_on_buffers(&self) -> Result<Option<f64>> {
        if self.options.backend != BackendKind::Gpu {
            return Ok(None);
        }
        let Some(mut caller) = Caller::new(self.matrix, self.b, &self.options)? else {
            return Ok(None);
        };
        Ok(Some(
            self.best("timing a step on buffers", || caller.step())?.0,
        ))
    }

    fn whole_step(&self, analysis: &mut Analysis, x: &mut [f64]) -> Result<Option<Timeline>> {
        let mut steps = Vec::new();
        self.best("timing the whole step", || {
            x.fill(0.0);
            let mut solver = analysis.factorise(self.matrix.values())?;
            let solving = solver.solve(self.b, x)?.seconds.solve;
            steps.extend(self.board.project(&solver, solving));
            Ok(())
        })?;
        Ok(steps.into_iter().min_by(|a, b| a.total.total_cmp(&b.total)))
    }

    fn on_device(&self, backend: &mut dyn Backend) -> Result<Vec<(Work, f64)>> {
        let mut times = Vec::new();
        for work in [
            Work::Factor,
            Work::Apply,
            Work::Product,
            Work::Iteration,
            Work::Copy,
        ] {
            if let Some(mut shortest) = backend.time_on_device(work)? {
                self.best("timing on the device", || {
                    shortest = backend
                        .time_on_device(work)?
                        .into_iter()
                        .fold(shortest, f64::min);
                    Ok(())
                })?;
                times.push((work, shortest));
            }
        }
        Ok(times)
    }

    /// One whole run on the back end, with its start and its end, over its iterations.
    fn iteration(
        &self,
        backend: &mut dyn Backend,
        mut b: Vec<f64>,
        x: &mut [f64],
    ) -> Result<Option<f64>> {
        let length = norm(&b);
        if !length.is_normal() || self.options.max_iter == 0 {
            return Ok(None);
        }
        b.iter_mut().for_each(|value| *value /= length);
        let per_iteration = self.options.method.steps_per_iteration();
        let stop = Stop {
            residual: self.options.tol,
            half_steps: self.options.max_iter.saturating_mul(per_iteration),
        };
        let (seconds, run) = self.best("timing the iteration", || {
            x.fill(0.0);
            backend.iterate(&b, x, stop, &mut |_, _| ControlFlow::Continue(()))
        })?;
        Ok((run.half_steps > 0).then(|| per_iteration as f64 * seconds / run.half_steps as f64))
    }

    /// A solve with the lower triangle of the matrix.
    fn triangular(&self, x: &mut [f64]) -> Result<Option<f64>> {
        let mut time = || {
            let form = Triangle::Lower.into();
            let mut analysis = self.link.triangular(self.matrix, form, &self.options)?;
            let mut solver = analysis.update(self.matrix.values())?;
            self.best("timing the triangular solve", || {
                solver.solve(1.0, self.b, x)
            })
        };
        match time() {
            Ok((seconds, ())) => Ok(Some(seconds)),
            Err(error) if error.kind() == ErrorKind::Numerical => Ok(None),
            Err(error) => Err(error),
        }
    }

    fn copy_bandwidth(&self) -> Result<f64> {
        let threads = self.options.thread_count();
        let pool = Threads::new(&self.options);
        let from = self.matrix.values();
        let (mut to, share) = (from.to_vec(), from.len().div_ceil(threads).max(1));
        let (seconds, ()) = self.best("timing a copy", || {
            let shares = black_box(&mut to)
                .par_chunks_mut(share)
                .zip(from.par_chunks(share));
            pool.install(|| shares.for_each(|(to, from)| to.copy_from_slice(from)))
        })?;
        Ok(2.0 * size_of_val(from) as f64 / seconds)
    }
}
