//! Runs ilufab's hardware, a clock cycle at a time.
//!
//! A [`Device`] is a design seen through its ports; [`Simulator`] is the one generated from the
//! rust-hdl source when this crate is built. A [`Board`] puts a device between a [`MemoryModel`]
//! and a host, which reaches it only through registers and memory.
//!
//! [`Verilated`] runs the emitted Verilog as a device, [`Lockstep`] compares two devices, and
//! [`Waveform`] records one.

mod board;
mod control;
mod device;
mod error;
#[cfg(test)]
mod float_tests;
mod lockstep;
mod memory;
mod simulator;
mod verilated;
mod waveform;

pub use board::Board;
pub use device::{Device, Port};
pub use error::{Error, Violation};
pub use lockstep::Lockstep;
pub use memory::{Fault, Jitter, MemoryModel, Traffic};
pub use simulator::Simulator;
pub use verilated::Verilated;
pub use waveform::Waveform;
