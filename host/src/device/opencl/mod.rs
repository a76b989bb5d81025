//! OpenCL devices, and a thin layer over `opencl3`.
//!
//! It makes OpenCL 1.2 calls only, because XRT has no others. The loader is opened at run time, so
//! one binary serves machines with and without it.

mod callers;
mod devices;
mod failure;
mod pinned;
mod queue;
mod staging;
mod values;

pub(crate) use devices::in_turn;
pub use devices::{Device, DeviceKind, choose, devices};
pub(crate) use failure::{check_process, failed};
pub(crate) use pinned::Pinned;
pub(crate) use queue::{Argument, Buffer, Kernel, Queue};
pub(crate) use staging::Staging;
pub use values::PinnedValues;
