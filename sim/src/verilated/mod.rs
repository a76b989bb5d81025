//! The emitted Verilog, compiled by Verilator and loaded as a library.

mod build;
#[cfg(test)]
pub(crate) mod tests;

use std::ffi::c_void;
use std::path::Path;

use ilufab_hdl::verilog::Rtl;
use libloading::Library;

use crate::device::pin_count;
use crate::{Device, Error, Port};

type Create = unsafe extern "C" fn(pins: *mut u64) -> *mut c_void;
type Tick = unsafe extern "C" fn(model: *mut c_void, pins: *mut u64);
type Destroy = unsafe extern "C" fn(model: *mut c_void);

/// Verilog as a [`Device`]. It needs `verilator`, `make` and a C++ compiler.
pub struct Verilated {
    ports: &'static [Port],
    pins: Vec<u64>,
    model: *mut c_void,
    tick: Tick,
    destroy: Destroy,
}

// SAFETY: the model has a context of its own and no threads, and only its owner can reach it.
unsafe impl Send for Verilated {}

impl Verilated {
    /// `rtl`, with its pins laid out as `ports`, which come from the same design's [`Simulator`].
    ///
    /// The compiled model is kept in the folder `cache`, under a hash of its sources, and is
    /// loaded from there as code: nobody else should be able to write to that folder.
    ///
    /// [`Simulator`]: crate::Simulator
    pub fn new(rtl: &Rtl, ports: &'static [Port], cache: &Path) -> Result<Self, Error> {
        let path = build::library(rtl, ports, cache)?;
        let failed = |error: libloading::Error| Error::Verilator(error.to_string());
        // SAFETY: the library was built from `shim.cpp`, whose functions have these types.
        let (create, tick, destroy) = unsafe {
            // Verilator's thread-local destructors run when a thread ends, so it stays loaded.
            let library = Box::leak(Box::new(Library::new(path).map_err(failed)?));
            (
                *library.get::<Create>(b"create").map_err(failed)?,
                *library.get::<Tick>(b"tick").map_err(failed)?,
                *library.get::<Destroy>(b"destroy").map_err(failed)?,
            )
        };
        let mut pins = vec![0; pin_count(ports)];
        // SAFETY: the shim touches only the words of `ports`, and checks their sizes as it compiles.
        let model = unsafe { create(pins.as_mut_ptr()) };
        Ok(Self {
            ports,
            pins,
            model,
            tick,
            destroy,
        })
    }
}

impl Device for Verilated {
    fn ports(&self) -> &'static [Port] {
        self.ports
    }

    fn pins(&mut self) -> &mut [u64] {
        &mut self.pins
    }

    fn tick(&mut self) -> Result<(), Error> {
        // SAFETY: the model lives until `drop`, and the pins are those it was created with.
        unsafe { (self.tick)(self.model, self.pins.as_mut_ptr()) };
        Ok(())
    }
}

impl Drop for Verilated {
    fn drop(&mut self) {
        // SAFETY: the model came from `create`, and is not used again.
        unsafe { (self.destroy)(self.model) };
    }
}
