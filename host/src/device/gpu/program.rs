//! Builds the kernels for one device, block size and precision.

use super::order::BAND_ROWS;
use super::slices::{GROUP, LANES};
use super::state::State;
use crate::device::fingerprint::Fingerprint;
use crate::device::opencl::{Device, DeviceKind, Kernel, Queue};
use crate::error::Result;
use crate::options::Precision;

/// The most blocks that a lane multiplies in a product, unless its row fills a whole warp.
pub const PRODUCT_DEPTH: usize = 4;

macro_rules! source {
    ($($file:literal),+) => { concat!($(include_str!(concat!("kernels/", $file, ".cl"))),+) };
}

pub struct Kernels {
    pub reorder: Kernel,
    pub inspect: Kernel,
    pub combine: Kernel,
    pub dots: Kernel,
    pub totals: Kernel,
    pub start: Kernel,
    pub redirect: Kernel,
    pub advance: Kernel,
    pub decide: Kernel,
    pub sweep_tiles: Kernel,
    pub sweep_level: Kernel,
    pub product: Kernel,
    pub residual: Kernel,
    pub factorise: Kernel,
    pub pack: Kernel,
}

impl Kernels {
    pub fn new(queue: &Queue, block_size: usize, factors: Precision) -> Result<Self> {
        let define = |(name, value): (&str, usize)| format!("-D{name}={value} ");
        let common: String = State::constants()
            .chain([("GROUP", GROUP)])
            .map(define)
            .collect();
        let mixers = Fingerprint::MIXERS.map(|it| format!("{it}ul")).join(",");
        let options = format!("{common}-DMIXERS={mixers}");
        let vector = |name| queue.kernel(source!("common", "vector", "bicgstab"), &options, name);

        let device = queue.device();
        let constants = [
            ("B", block_size),
            ("LANES", LANES),
            ("DEPTH", sweep_depth(block_size)),
            ("BAND_ROWS", BAND_ROWS),
            ("WARPS", tile_warps(device)),
            ("PTX", is_modern_nvidia(device).into()),
            ("POLL_LIMIT", poll_limit(device)),
            ("PRODUCT_DEPTH", PRODUCT_DEPTH),
        ];
        let factor = match factors {
            Precision::F64 => "double",
            Precision::F32 => "float",
        };
        let options = format!(
            "{common}{}-DFACTOR={factor}",
            constants.map(define).concat()
        );
        let source = source!(
            "common", "slices", "sweep", "product", "residual", "invert", "factor"
        );
        let block = |name| queue.kernel(source, &options, name);
        Ok(Self {
            reorder: vector("reorder")?,
            inspect: vector("inspect")?,
            combine: vector("combine")?,
            dots: vector("dots")?,
            totals: vector("totals")?,
            start: vector("start")?,
            redirect: vector("redirect")?,
            advance: vector("advance")?,
            decide: vector("decide")?,
            sweep_tiles: block("sweep_tiles")?,
            sweep_level: block("sweep_level")?,
            product: block("product")?,
            residual: block("residual")?,
            factorise: block("factorise")?,
            pack: block("pack")?,
        })
    }
}

/// As many blocks as a lane's registers hold.
pub fn sweep_depth(block_size: usize) -> usize {
    [8, 6, 4, 2, 1, 1][block_size - 1]
}

/// The warps that sweep a tile: as many as a compute unit has registers for. Elsewhere one warp
/// cannot wait for another of its work-group.
pub fn tile_warps(device: &Device) -> usize {
    if is_modern_nvidia(device) { 12 } else { 1 }
}

/// From Volta on, every started warp makes progress, and has the instructions that the kernels use.
pub fn is_modern_nvidia(device: &Device) -> bool {
    device.platform.starts_with("NVIDIA")
        && (device.raw.compute_capability_major_nv()).is_ok_and(|major| major >= 7)
}

/// A second or two of polling. A CPU polls its own cache, which is far quicker.
fn poll_limit(device: &Device) -> usize {
    match device.kind {
        DeviceKind::Cpu => 1 << 29,
        _ => 1 << 22,
    }
}
