//! Where the arithmetic runs.

pub mod backend;
pub mod cpu;
pub mod fpga;
pub mod gpu;
pub mod opencl;
pub mod reference;
