//! The first stage's kernels, which only CPR and multigrid build.

use crate::device::gpu::engine::Engine;
use crate::device::gpu::slices::{GROUP, LANES};
use crate::device::gpu::state::State;
use crate::device::opencl::{Argument, Kernel};
use crate::error::Result;
use crate::method::multigrid::{DAMPING, DROPPED, NOISE, WEAK};

pub struct Kernels {
    pub smooth: Kernel,
    pub galerkin: Kernel,
    pub smooth_after: Kernel,
    pub smooth_before: Kernel,
    pub spread: Kernel,
    pub eliminate: Kernel,
    pub gather: Kernel,
    pub cycle: Kernel,
    pub weigh: Kernel,
    pub assemble: Kernel,
    pub to_pressure: Kernel,
    pub subtract_pressure: Kernel,
    pub add_pressure: Kernel,
}

impl Kernels {
    pub fn new(engine: &Engine) -> Result<Self> {
        let source = concat!(
            include_str!("../kernels/common.cl"),
            include_str!("../kernels/slices.cl"),
            include_str!("../kernels/invert.cl"),
            include_str!("../kernels/multigrid.cl"),
            include_str!("../kernels/cpr.cl"),
        );
        let constants = [
            ("GROUP", GROUP),
            ("LANES", LANES),
            ("B", engine.block_size),
            ("PTX", 0),
            ("POLL_LIMIT", 0),
        ];
        let define = |(name, value): (&str, usize)| format!("-D{name}={value} ");
        let options = format!(
            "{}-DWEAK={WEAK}u -DDROPPED={DROPPED}u -DDAMPING={DAMPING:e} -DNOISE={NOISE:e}",
            String::from_iter(State::constants().chain(constants).map(define))
        );
        let kernel = |name| engine.queue.kernel(source, &options, name);
        Ok(Self {
            smooth: kernel("smooth")?,
            galerkin: kernel("galerkin")?,
            smooth_after: kernel("smooth_after")?,
            smooth_before: kernel("smooth_before")?,
            spread: kernel("spread")?,
            eliminate: kernel("eliminate")?,
            gather: kernel("gather")?,
            cycle: kernel("cycle")?,
            weigh: kernel("weigh")?,
            assemble: kernel("assemble")?,
            to_pressure: kernel("to_pressure")?,
            subtract_pressure: kernel("subtract_pressure")?,
            add_pressure: kernel("add_pressure")?,
        })
    }
}

/// Queues a kernel for at least so many items.
///
/// # Safety
/// As for [`Engine::run`], also with a few more items.
pub unsafe fn run(
    engine: &Engine,
    kernel: &Kernel,
    items: usize,
    arguments: &[&dyn Argument],
) -> Result<()> {
    // SAFETY: the caller's promise.
    unsafe { engine.run(kernel, items.div_ceil(GROUP), arguments) }
}
