//! The kernels on their device: launching them, and moving vectors in and out.

use std::sync::Arc;

use opencl3::error_codes::ClError;

use super::order::RowOrder;
use super::program::{Kernels, is_modern_nvidia, tile_warps};
use super::schedule::{Schedule, Tiling};
use super::slices::{GROUP, LANES};
use super::state::State;
use crate::device::opencl::{self, Argument, Buffer, Kernel, Pinned, Queue, Staging, failed};
use crate::device::threads::Threads;
use crate::error::{Error, Result};
use crate::options::{Options, Precision, Sweeps};
use crate::sparse::matrix::Pattern;

/// The reserved NaN of a result that is not there yet.
pub const PENDING: f64 = f64::from_bits(u64::MAX);

/// A buffer with a value for each unknown, in the engine's order.
pub struct Vector(Buffer<f64>);

impl Argument for Vector {
    unsafe fn bind(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.0.bind(kernel, index) }
    }
}

impl Argument for Option<&Vector> {
    unsafe fn bind(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.map(|vector| &vector.0).bind(kernel, index) }
    }
}

/// How slices that depend on each other are launched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Path {
    SyncFree,
    Levels,
    LevelsAfterTimeout,
}

/// A queue, the kernels for one block size, and what every job on one pattern needs.
pub struct Engine {
    pub queue: Arc<Queue>,
    pub kernels: Kernels,
    pub state: Buffer<State>,
    pub old_of_new: Buffer<u32>,
    pub rows: u32,
    pub block_size: usize,
    pub precision: Precision,
    pub threads: Threads,
    pub staging: Staging,
    /// A vector in the caller's order.
    transit: Buffer<f64>,
    /// Two copies of the state can be on their way to the host.
    reports: [Pinned<State>; 2],
    path: Path,
}

impl Engine {
    /// Opens the device that `options` names, and orders a pattern's rows for it.
    pub fn open(
        pattern: &Pattern,
        block_size: usize,
        options: &Options,
    ) -> Result<(Self, RowOrder)> {
        let queue = Queue::new(opencl::choose(&opencl::devices()?, options.device)?)?;
        Self::on(queue, pattern, block_size, options)
    }

    /// [`Self::open`] on this queue's device.
    pub fn on(
        queue: Queue,
        pattern: &Pattern,
        block_size: usize,
        options: &Options,
    ) -> Result<(Self, RowOrder)> {
        let (threads, queue) = (Threads::new(options), Arc::new(queue));
        let (device, values) = (queue.device(), pattern.blocks() * block_size.pow(2));
        let groups = (device.raw.max_compute_units()).map_err(failed("querying a device"))?;
        // The driver's share of the work needs one thread, and so does much of the order.
        let (order, driven) = threads.install(|| {
            rayon::join(
                || RowOrder::new(pattern, groups as usize),
                || -> Result<_> {
                    let kernels = Kernels::new(&queue, block_size, options.factors)?;
                    let reports = [Pinned::new(&queue, 1)?, Pinned::new(&queue, 1)?];
                    Ok((kernels, reports, Staging::new(&queue, values, &threads)?))
                },
            )
        })?;
        let (kernels, reports, staging) = driven?;
        let engine = Self {
            kernels,
            state: queue.buffer(1)?,
            old_of_new: queue.buffer_of(order.permutation.old_of_new())?,
            rows: pattern.rows() as u32,
            block_size,
            staging,
            precision: options.factors,
            transit: queue.buffer(pattern.rows() * block_size)?,
            reports,
            path: match options.sweeps {
                Sweeps::SyncFree => Path::SyncFree,
                Sweeps::Auto if is_modern_nvidia(device) => Path::SyncFree,
                Sweeps::Auto | Sweeps::Levels => Path::Levels,
            },
            queue,
            threads,
        };
        Ok((engine, order))
    }

    /// Runs work of the analysis on the engine's threads.
    pub fn in_parallel<T: Send>(
        &mut self,
        work: impl FnOnce(&Self) -> Result<T> + Send,
    ) -> Result<T> {
        self.threads.clone().install(move || work(self))?
    }

    /// The device and the path, for people to read.
    pub fn describe(&self) -> String {
        let path = match self.path {
            Path::SyncFree => "sync-free sweeps",
            Path::Levels => "a launch per level",
            Path::LevelsAfterTimeout => "a launch per level, after a sync-free wait timed out",
        };
        format!("{}, {path}", self.queue.device().name)
    }

    pub fn is_sync_free(&self) -> bool {
        self.path == Path::SyncFree
    }

    /// The number of values in a vector.
    pub fn length(&self) -> usize {
        self.rows as usize * self.block_size
    }

    /// The work-groups of a kernel over vectors: enough to fill any device, and the same on all.
    pub fn vector_groups(&self) -> usize {
        self.length().div_ceil(GROUP).min(1024)
    }

    pub fn vector(&self) -> Result<Vector> {
        self.queue.buffer(self.length()).map(Vector)
    }

    /// Queues setting every value.
    pub fn fill(&self, vector: &mut Vector, value: f64) -> Result<()> {
        self.queue.fill(&mut vector.0, value)
    }

    /// Queues a kernel that does not wait.
    ///
    /// # Safety
    /// As for [`Queue::launch`].
    pub unsafe fn run(
        &self,
        kernel: &Kernel,
        groups: usize,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.queue.launch(kernel, groups, GROUP, arguments) }
    }

    /// Queues the factorisation. Launched level by level it finds all operands ready, so one kernel
    /// serves both paths.
    ///
    /// # Safety
    /// As for [`Self::run_steps`].
    pub unsafe fn run_factorise(
        &self,
        schedule: &Schedule,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let starts = match self.path {
            Path::SyncFree => &[0, schedule.count][..],
            Path::Levels | Path::LevelsAfterTimeout => &schedule.step_starts,
        };
        // SAFETY: the caller's promise.
        unsafe { self.run_steps(&self.kernels.factorise, schedule, starts, arguments) }
    }

    /// Queues a sweep. Both paths compute the same slices, and so give the same bits.
    ///
    /// # Safety
    /// As for [`Self::run_steps`], and the tiling has the schedule's slices.
    pub unsafe fn run_sweep(
        &self,
        schedule: &Schedule,
        tiling: &Tiling,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        if !self.is_sync_free() {
            let (kernel, starts) = (&self.kernels.sweep_level, &schedule.step_starts);
            // SAFETY: the caller's promise.
            return unsafe { self.run_steps(kernel, schedule, starts, arguments) };
        }
        let lead: [&dyn Argument; 3] = [&self.state, &tiling.tiles, &tiling.slices];
        let (queue, arguments) = (&self.queue, [&lead, arguments].concat());
        let items = tile_warps(queue.device()) * LANES;
        // SAFETY: `lead` has the kernel's first parameters, and the caller promises the rest.
        unsafe { queue.launch(&self.kernels.sweep_tiles, tiling.count, items, &arguments) }
    }

    /// Launches the slices from each of `starts` to the next, with a work-group for each.
    ///
    /// # Safety
    /// The kernel's first parameters are the state, the slices and the first slice. `arguments`
    /// match the others, and with them and these slices it stays inside its buffers.
    unsafe fn run_steps(
        &self,
        kernel: &Kernel,
        schedule: &Schedule,
        starts: &[u32],
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        for bounds in starts.windows(2) {
            let lead: [&dyn Argument; 3] = [&self.state, &schedule.slices, &bounds[0]];
            let (groups, arguments) = (
                (bounds[1] - bounds[0]) as usize,
                [&lead, arguments].concat(),
            );
            // SAFETY: `lead` has the kernel's first parameters, and the caller promises the rest.
            unsafe { self.queue.launch(kernel, groups, LANES, &arguments) }?;
        }
        Ok(())
    }

    /// Runs `job` from the state `first`, and returns its result with the last state. If a wait
    /// timed out, it runs again with a launch per level, as does all later work.
    pub fn attempt<T>(
        &mut self,
        first: State,
        mut job: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<(T, State)> {
        loop {
            self.reports[0].wait()?[0] = first;
            self.reports[0].send(&mut self.state, 0, 1)?;
            let result = job(self)?;
            self.request_report(1)?;
            match self.report(1)? {
                last if !last.timed_out() => return Ok((result, last)),
                _ if self.is_sync_free() => self.path = Path::LevelsAfterTimeout,
                _ => {
                    let device = self.describe();
                    return Err(Error::Device(format!("{device}: a result never arrived")));
                }
            }
        }
    }

    /// [`Self::attempt`] of a factorisation, whose first bad row is an error.
    pub fn checked(&mut self, job: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let ((), state) = self.attempt(State::new(), job)?;
        state.fault().map_or(Ok(()), |fault| Err(fault.into()))
    }

    /// Queues a read-back of the state. Odd and even `turn`s can be under way together.
    pub fn request_report(&mut self, turn: usize) -> Result<()> {
        self.reports[turn % 2].fetch(&self.state, 0, 1)
    }

    /// Waits for that read-back.
    pub fn report(&mut self, turn: usize) -> Result<State> {
        Ok(self.reports[turn % 2].wait()?[0])
    }

    /// Queues bringing a vector onto the device and into its order.
    pub fn import(&mut self, from: &[f64], to: &Vector) -> Result<()> {
        self.staging.upload(from, &mut self.transit)?;
        self.reorder(&self.transit, &to.0, false)
    }

    /// Fetches a vector, in the caller's order.
    pub fn export(&mut self, from: &Vector, to: &mut [f64]) -> Result<()> {
        self.reorder(&from.0, &self.transit, true)?;
        self.staging.download(&self.transit, to)
    }

    /// [`Self::import`] from a buffer of a vector's length.
    pub fn import_buffer(&mut self, from: &Buffer<f64>, to: &Vector) -> Result<()> {
        self.queue.copy(from, &mut self.transit)?;
        self.reorder(&self.transit, &to.0, false)
    }

    /// [`Self::export`] into a buffer of a vector's length.
    pub fn export_buffer(&self, from: &Vector, to: &mut Buffer<f64>) -> Result<()> {
        self.reorder(&from.0, &self.transit, true)?;
        self.queue.copy(&self.transit, to)?;
        self.queue.finish()
    }

    fn reorder(&self, from: &Buffer<f64>, to: &Buffer<f64>, back: bool) -> Result<()> {
        let (size, back) = (self.block_size as u32, u32::from(back));
        // SAFETY: these are `reorder`'s parameters, and both buffers have a vector's length.
        unsafe {
            self.run(
                &self.kernels.reorder,
                self.vector_groups(),
                &[&self.old_of_new, from, to, &self.rows, &size, &back],
            )
        }
    }
}
