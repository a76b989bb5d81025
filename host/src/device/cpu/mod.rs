//! The tuned device for the host's cores. `docs/cpu-gpu.md` describes its design.

mod buffer;
mod cpr;
mod device;
mod engine;
mod factor;
mod factoriser;
mod fill;
mod job;
mod kernels;
mod layout;
mod load;
mod plan;
mod rounding;
mod rows;
mod schedule;
mod simd;
mod steps;
mod sweep;
mod team;
#[cfg(test)]
mod tests;
mod triangular;
mod vector;
mod workspace;

pub use device::Cpu;
pub use factoriser::factorisers;
pub use triangular::CpuTriangular;
