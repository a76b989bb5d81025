//! The kernels on their device: launching them, and moving vectors in and out.

use std::sync::Arc;

use rayon::ThreadPool;

use super::order::RowOrder;
use super::program::{Kernels, is_modern_nvidia, tile_warps};
use super::schedule::{Schedule, Tiling};
use super::slices::LANES;
use super::state::State;
use crate::device::opencl::{Argument, Buffer, Device, Kernel, Pinned, Queue, Staging};
use crate::error::{Error, Result};
use crate::options::{Options, Sweeps};

/// The work-items of a group, in the kernels that do not wait.
pub const GROUP: usize = 256;
/// The reserved NaN of a result that is not there yet.
pub const PENDING: f64 = f64::from_bits(u64::MAX);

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
    pub staging: Staging,
    /// A vector in the caller's order.
    transit: Buffer<f64>,
    /// Two copies of the state can be on their way to the host.
    reports: [Pinned<State>; 2],
    path: Path,
}

impl Engine {
    pub fn new(
        device: &Device,
        order: &RowOrder,
        block_size: usize,
        options: &Options,
        pool: Arc<ThreadPool>,
    ) -> Result<Self> {
        let queue = Arc::new(Queue::new(device)?);
        let pattern = order.pattern;
        Ok(Self {
            kernels: Kernels::new(&queue, block_size, options.factors)?,
            state: queue.buffer(1)?,
            old_of_new: queue.buffer_of(order.permutation.old_of_new())?,
            rows: pattern.rows() as u32,
            block_size,
            staging: Staging::new(&queue, pattern.blocks() * block_size.pow(2), pool)?,
            transit: queue.buffer(pattern.rows() * block_size)?,
            reports: [Pinned::new(&queue, 1)?, Pinned::new(&queue, 1)?],
            path: match options.sweeps {
                Sweeps::SyncFree => Path::SyncFree,
                Sweeps::Auto if is_modern_nvidia(device) => Path::SyncFree,
                Sweeps::Auto | Sweeps::Levels => Path::Levels,
            },
            queue,
        })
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

    pub fn vector(&self) -> Result<Buffer<f64>> {
        self.queue.buffer(self.length())
    }

    /// Queues a kernel that does not wait.
    pub fn run(&self, kernel: &Kernel, groups: usize, arguments: &[&dyn Argument]) -> Result<()> {
        // SAFETY: all callers are in this module. They pass the arguments in the order of the `.cl`
        // files, with buffers sized from the same slices whose indices the kernel follows.
        unsafe { self.queue.launch(kernel, groups, GROUP, arguments) }
    }

    /// Queues the factorisation. Launched level by level it finds all operands ready, so one kernel
    /// serves both paths.
    pub fn run_factorise(&self, schedule: &Schedule, arguments: &[&dyn Argument]) -> Result<()> {
        let starts = match self.path {
            Path::SyncFree => &[0, schedule.count][..],
            _ => &schedule.step_starts,
        };
        self.run_steps(&self.kernels.factorise, schedule, starts, arguments)
    }

    /// Queues a sweep. Both paths compute the same slices, and so give the same bits.
    pub fn run_sweep(
        &self,
        schedule: &Schedule,
        tiling: &Tiling,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        if !self.is_sync_free() {
            return self.run_steps(
                &self.kernels.sweep_level,
                schedule,
                &schedule.step_starts,
                arguments,
            );
        }
        let lead: [&dyn Argument; 3] = [&self.state, &tiling.tiles, &tiling.slices];
        let (queue, arguments) = (&self.queue, [&lead, arguments].concat());
        let items = tile_warps(queue.device()) * LANES;
        // SAFETY: as in `run`.
        unsafe { queue.launch(&self.kernels.sweep_tiles, tiling.count, items, &arguments) }
    }

    /// Launches the slices from each of `starts` to the next, with a work-group for each.
    fn run_steps(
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
            // SAFETY: as in `run`.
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

    /// Queues a read-back of the state. Odd and even `turn`s can be under way together.
    pub fn request_report(&mut self, turn: usize) -> Result<()> {
        self.reports[turn % 2].fetch(&self.state, 0, 1)
    }

    /// Waits for that read-back.
    pub fn report(&mut self, turn: usize) -> Result<State> {
        Ok(self.reports[turn % 2].wait()?[0])
    }

    /// Queues bringing a vector onto the device and into its order.
    pub fn import(&mut self, from: &[f64], to: &Buffer<f64>) -> Result<()> {
        self.staging.upload(from, &mut self.transit)?;
        self.reorder(&self.transit, to, false)
    }

    /// Fetches a vector, in the caller's order.
    pub fn export(&mut self, from: &Buffer<f64>, to: &mut [f64]) -> Result<()> {
        self.reorder(from, &self.transit, true)?;
        self.staging.download(&self.transit, to)
    }

    fn reorder(&self, from: &Buffer<f64>, to: &Buffer<f64>, back: bool) -> Result<()> {
        let (size, back) = (self.block_size as u32, u32::from(back));
        self.run(
            &self.kernels.reorder,
            self.vector_groups(),
            &[&self.old_of_new, from, to, &self.rows, &size, &back],
        )
    }
}
