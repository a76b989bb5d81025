//! The settings of a solver.

use std::ffi::c_char;
use std::ptr::null;

use ilufab::{Options, Settings};

use crate::boundary::{Result, text, unsigned};

/// The commonest options of a solver; `IlufabSettings` has all. Start from
/// `ilufab_default_options`. A null name means the default, which is listed first.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IlufabOptions {
    /// "sim", "fpga", "gpu", "cpu" or "reference".
    pub backend: *const c_char,
    /// The hardware of "sim": "u280", or another configuration. A bitstream brings its own.
    pub config: *const c_char,
    /// The path of the bitstream, which "fpga" needs.
    pub xclbin: *const c_char,
    /// "ilu0", or another of the command's preconditioners.
    pub precond: *const c_char,
    /// "level" or "color".
    pub ordering: *const c_char,
    /// "f64" or "f32".
    pub factors: *const c_char,
    /// The factor by which the preconditioner's result is multiplied.
    pub relaxation: f64,
    /// The goal for |b - A x| / |b - A x0|.
    pub tol: f64,
    /// The most iterations of a solve.
    pub max_iter: i32,
    /// How many host threads to use; 0 for one on each core.
    pub threads: i32,
    /// The OpenCL device, as `ilufab devices` numbers them; negative for the best.
    pub device: i32,
}

/// The defaults, which are those of the command.
#[unsafe(no_mangle)]
pub extern "C" fn ilufab_default_options() -> IlufabOptions {
    let defaults = Options::default();
    IlufabOptions {
        backend: null(),
        config: null(),
        xclbin: null(),
        precond: null(),
        ordering: null(),
        factors: null(),
        relaxation: defaults.relaxation,
        tol: defaults.tol,
        max_iter: defaults.max_iter as i32,
        threads: defaults.threads as i32,
        device: -1,
    }
}

impl IlufabOptions {
    /// The defaults, if `options` is null.
    ///
    /// # Safety
    /// `options` is null or valid, and each name in it is null or a C string.
    pub(crate) unsafe fn read(options: *const Self) -> Result<Settings> {
        let mut settings = Settings::default();
        // SAFETY: the caller's promise.
        let Some(given) = (unsafe { options.as_ref() }) else {
            return Ok(settings);
        };
        let names = [
            ("backend", given.backend),
            ("precond", given.precond),
            ("ordering", given.ordering),
            ("factors", given.factors),
            ("config", given.config),
            ("xclbin", given.xclbin),
        ];
        for (key, name) in names.into_iter().filter(|(_, name)| !name.is_null()) {
            // SAFETY: the caller's promise.
            settings.set(key, unsafe { text(key, name) }?)?;
        }
        let options = &mut settings.options;
        options.relaxation = given.relaxation;
        options.tol = given.tol;
        options.max_iter = unsigned("max_iter", given.max_iter)?;
        options.threads = unsigned("threads", given.threads)?;
        options.device = given.device.try_into().ok();
        options.check()?;
        Ok(settings)
    }
}
