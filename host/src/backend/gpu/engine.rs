//! The kernels on their device: building them, launching them, and moving vectors in and out.

use std::sync::Arc;

use rayon::ThreadPool;

use super::slices::{LANES, LevelOrder, Slice, Sliced};
use super::state::State;
use crate::opencl::{self, Argument, Buffer, Device, DeviceKind, Kernel, Pinned, Queue, Staging};
use crate::{Error, Options, Precision, Result, Sweeps};

/// The work-items of a group, in the kernels that do not wait.
pub const GROUP: usize = 256;
/// The reserved NaN of a result that is not there yet.
pub const PENDING: f64 = f64::from_bits(u64::MAX);

macro_rules! source {
    ($($file:literal),+) => { concat!($(include_str!(concat!("kernels/", $file, ".cl"))),+) };
}

pub struct Kernels {
    pub reorder: Kernel,
    pub start: Kernel,
    pub redirect: Kernel,
    pub advance: Kernel,
    pub decide: Kernel,
    pub sweep: Kernel,
    pub product: Kernel,
    pub factorise: Kernel,
    pub pack: Kernel,
}

impl Kernels {
    fn new(queue: &Queue, block_size: usize, factors: Precision) -> Result<Self> {
        let define = |(name, value): (&str, usize)| format!("-D{name}={value} ");
        let common: String = State::constants()
            .chain([("GROUP", GROUP)])
            .map(define)
            .collect();
        let vector = |name| queue.kernel(source!("common", "krylov"), &common, name);

        let constants = [
            ("B", block_size),
            ("LANES", LANES),
            // As many blocks as a lane's registers hold.
            ("DEPTH", [8, 6, 4, 3, 2, 1][block_size - 1]),
            ("PRODUCT_DEPTH", 4),
            ("WARP_VOTE", is_modern_nvidia(queue.device()).into()),
            ("POLL_LIMIT", poll_limit(queue.device())),
        ];
        let factor = match factors {
            Precision::F64 => "double",
            Precision::F32 => "float",
        };
        let options = format!(
            "{common}{}-DFACTOR={factor}",
            constants.map(define).concat()
        );
        let source = source!("common", "slices", "sweep", "invert", "factor");
        let block = |name| queue.kernel(source, &options, name);
        Ok(Self {
            reorder: vector("reorder")?,
            start: vector("start")?,
            redirect: vector("redirect")?,
            advance: vector("advance")?,
            decide: vector("decide")?,
            sweep: block("sweep")?,
            product: block("product")?,
            factorise: block("factorise")?,
            pack: block("pack")?,
        })
    }
}

/// From Volta on, every started warp makes progress, and has the vote that the kernels use.
fn is_modern_nvidia(device: &Device) -> bool {
    device.platform.starts_with("NVIDIA")
        && (device.raw.compute_capability_major_nv()).is_ok_and(|major| major >= 7)
}

/// About a second of polling. A CPU polls its own cache, which is far quicker.
fn poll_limit(device: &Device) -> usize {
    match device.kind {
        DeviceKind::Cpu => 1 << 29,
        _ => 1 << 22,
    }
}

/// Slices on the device.
pub struct Schedule {
    pub slices: Buffer<Slice>,
    pub count: u32,
    pub gates: Buffer<u32>,
    level_starts: Vec<u32>,
}

impl Schedule {
    pub fn new<T>(queue: &Queue, sliced: &Sliced<T>) -> Result<Self> {
        Ok(Self {
            slices: queue.buffer_of(&sliced.slices)?,
            count: sliced.slices.len() as u32,
            gates: queue.buffer_of(&sliced.gates)?,
            level_starts: sliced.level_starts.clone(),
        })
    }

    /// The work-groups of [`GROUP`] items that cover it.
    pub fn groups(&self) -> usize {
        (self.count as usize * LANES).div_ceil(GROUP)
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
    pub staging: Staging,
    /// A vector in the caller's order.
    transit: Buffer<f64>,
    /// Two copies of the state can be on their way to the host.
    reports: [Pinned<State>; 2],
    path: Path,
}

impl Engine {
    pub fn new(
        levels: &LevelOrder,
        block_size: usize,
        options: &Options,
        pool: Arc<ThreadPool>,
    ) -> Result<Self> {
        let devices = opencl::devices()?;
        let device = opencl::choose(&devices, options.device)?;
        let queue = Arc::new(Queue::new(device)?);
        let pattern = levels.pattern;
        Ok(Self {
            kernels: Kernels::new(&queue, block_size, options.factors)?,
            state: queue.buffer(1)?,
            old_of_new: queue.buffer_of(levels.order.old_of_new())?,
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

    /// Queues a kernel whose slices depend on earlier ones. Launched level by level it finds all
    /// operands ready, so one kernel serves both paths, and they give the same bits.
    pub fn run_in_order(
        &self,
        kernel: &Kernel,
        schedule: &Schedule,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let starts = match self.path {
            Path::SyncFree => &[0, schedule.count][..],
            _ => &schedule.level_starts,
        };
        for bounds in starts.windows(2) {
            let (first, count) = (bounds[0], bounds[1] - bounds[0]);
            let lead: [&dyn Argument; 5] = [
                &self.state,
                &schedule.slices,
                &schedule.gates,
                &first,
                &count,
            ];
            let arguments = [&lead, arguments].concat();
            // SAFETY: as in `run`.
            unsafe { self.queue.launch(kernel, count as usize, LANES, &arguments) }?;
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

    /// Queues bringing a vector onto the device and into level order.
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
