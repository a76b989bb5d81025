//! Factorisation, sweeps, products and vector work on an OpenCL device.
//!
//! The host lays a pattern out once, in [`order`], [`slices`] and [`elimination`]. After that only
//! values and vectors travel. `docs/gpu.md` has the design.

mod cpr;
mod device;
mod elimination;
mod engine;
mod factors;
mod fused;
mod matrix;
mod order;
mod packed;
mod planner;
mod program;
mod resident;
mod schedule;
mod slices;
mod state;
mod substitution;
#[cfg(test)]
mod tests;
mod triangles;
mod vectors;
mod wells;

pub use planner::GpuPlanner;
pub use resident::{Resident, Slot};
pub use substitution::GpuTriangular;
