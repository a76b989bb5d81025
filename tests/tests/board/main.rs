//! The way to a board, as far as it can be gone without one: OpenCL's loader with the simulated
//! device, Xilinx's runtime, and an independent model of the buses.
//!
//! They run the `ilufab` command, which `cargo test --workspace` builds.

mod bus;
mod command;
mod library;
mod rig;
