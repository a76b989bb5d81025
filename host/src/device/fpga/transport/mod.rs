//! The ways to reach a kernel.

mod bitstream;
mod board;
mod card;
mod interface;
mod interpreted;
#[cfg(feature = "sim")]
mod simulated;
mod xrt;

pub use bitstream::Bitstream;
pub use board::Fpga;
pub use interface::{Fill, Transport, Watch, unusable};
pub use interpreted::Interpreted;
#[cfg(feature = "sim")]
pub use simulated::Simulated;
