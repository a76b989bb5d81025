//! Where the arithmetic runs: four devices, and what they share.

pub mod accelerator;
pub mod backend;
pub mod composed;
pub mod cpu;
pub mod cycles;
mod factoriser;
mod fingerprint;
pub mod fpga;
pub mod gpu;
pub mod opencl;
pub mod reference;
pub mod shape;
pub mod threads;
pub mod timeline;
pub(crate) mod vectorised;
