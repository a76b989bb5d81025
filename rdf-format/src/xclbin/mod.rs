//! The metadata of an xclbin, XRT's container for a bitstream.
//!
//! [`Xclbin::read`] takes what Vitis links and what [`metadata_only`] writes. The offsets are those
//! of the structures in XRT's `xclbin.h`.

mod read;
#[cfg(test)]
mod tests;
mod write;

pub use write::metadata_only;

use crate::Config;

const MAGIC: &[u8] = b"xclbin2\0";
const LENGTH_AT: usize = 304;
const PLATFORM_AT: usize = 352;
const UUID_AT: usize = 416;
const SECTION_COUNT_AT: usize = 448;
const SECTIONS_AT: usize = 456;

const SECTION_BYTES: usize = 40;
const BANK_BYTES: usize = 40;
const CONNECTION_BYTES: usize = 12;
const IP_BYTES: usize = 80;
const CLOCK_BYTES: usize = 136;

/// The type of the clock that drives `ap_clk`. The one that XRT calls the kernel clock is `ap_clk_2`.
const DATA_CLOCK: u8 = 1;

#[derive(Clone, Copy)]
enum Section {
    Bitstream = 0,
    Metadata = 2,
    Banks = 6,
    Connections = 7,
    Ips = 8,
    Clocks = 11,
}

/// What an xclbin says of ilufab's kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Xclbin {
    /// The platform that it was linked for.
    pub platform: String,
    /// Whether it has a bitstream section. One without cannot program a card.
    pub has_bitstream: bool,
    /// The configuration that the kernel's IP names, if this version knows it.
    pub config: Option<Config>,
    /// In the order of their indices.
    pub arguments: Vec<LinkedArgument>,
    /// The kernel's clock, if it states one. Vitis lowers it when the design misses its timing.
    pub clock_mhz: Option<usize>,
}

/// A kernel argument, as an xclbin declares it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkedArgument {
    /// Its name in `kernel.xml`.
    pub name: String,
    /// Its first register, in bytes.
    pub offset: usize,
    /// Its size in the registers.
    pub bytes: usize,
    /// For a pointer, the first bank that it is linked to.
    pub bank: Option<Bank>,
}

/// A memory bank of a card.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bank {
    /// Its place in the memory topology.
    pub index: usize,
    /// Its capacity.
    pub bytes: u64,
}

/// Why a file is of no use as ilufab's xclbin.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum XclbinError {
    /// It does not start as one.
    #[error("not an xclbin")]
    Foreign,
    /// Something points outside the file, or cannot be parsed.
    #[error("the xclbin is cut short or damaged, in its {0}")]
    Damaged(&'static str),
    /// It is some other design.
    #[error("the xclbin holds no instance of {}", crate::kernel::NAME)]
    NoKernel,
}
