//! Runs ilufab's hardware, a clock cycle at a time.
//!
//! A [`Device`] is a design seen through its ports; [`Simulator`] is the one generated from the
//! rust-hdl source when this crate is built. A [`Board`] puts a device between a [`MemoryModel`]
//! and a host, which reaches it only through registers and memory.

mod board;
mod control;
mod device;
mod error;
mod memory;
mod simulator;

pub use board::Board;
pub use device::{Device, Port};
pub use error::{Error, Violation};
pub use memory::{Fault, Jitter, MemoryModel, Traffic};
pub use simulator::Simulator;
