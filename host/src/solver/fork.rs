//! A back end that may have come into this process through a `fork`.

use std::mem;

use crate::device::opencl::check_process;
use crate::error::Result;
use crate::options::{BackendKind, Options};

/// The host's back ends work on in a child. One on OpenCL is refused there, and is not released
/// either, since that would wait for the parent's driver.
pub struct ForkGuard<T: ?Sized> {
    /// Taken only by `drop`.
    backend: Option<Box<T>>,
    uses_opencl: bool,
}

impl<T: ?Sized> ForkGuard<T> {
    pub fn new(backend: Box<T>, options: &Options) -> Self {
        Self {
            backend: Some(backend),
            uses_opencl: match options.backend {
                BackendKind::Gpu | BackendKind::Fpga => true,
                BackendKind::Sim | BackendKind::Cpu | BackendKind::Reference => false,
            },
        }
    }

    /// For work.
    pub fn get(&mut self) -> Result<&mut T> {
        if self.uses_opencl {
            check_process()?;
        }
        Ok(self.backend.as_mut().expect("it has not been dropped"))
    }

    /// For what the host knows without asking the device.
    pub fn peek(&self) -> &T {
        self.backend.as_ref().expect("it has not been dropped")
    }
}

impl<T: ?Sized> Drop for ForkGuard<T> {
    fn drop(&mut self) {
        if self.get().is_err() {
            mem::forget(self.backend.take());
        }
    }
}
