//! The settings of a solver.

use std::ffi::{CStr, c_char};
use std::ptr::null;
use std::str::FromStr;

use ilufab::{Config, Options};

use crate::boundary::{Result, unsigned};

/// The settings of a solver. Start from `ilufab_default_options`. A null name means the default,
/// which is listed first.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct IlufabOptions {
    /// "sim", "fpga", "gpu", "cpu" or "reference".
    pub backend: *const c_char,
    /// The hardware of "sim": "u280", or another configuration. A bitstream brings its own.
    pub config: *const c_char,
    /// The path of the bitstream, which "fpga" needs.
    pub xclbin: *const c_char,
    /// "ilu0", "dilu" or "none".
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
    /// The options, and the path of the bitstream.
    ///
    /// # Safety
    /// Each name is null or a C string.
    pub(crate) unsafe fn read(&self) -> Result<(Options, Option<&str>)> {
        let text = |name: &str, text: *const c_char| {
            // SAFETY: the caller's promise.
            let text = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_str());
            text.transpose().map_err(|_| format!("{name} is not UTF-8"))
        };
        let mut options = Options::default();
        choose(
            &mut options.backend,
            "backend",
            text("backend", self.backend)?,
        )?;
        choose(
            &mut options.precond,
            "precond",
            text("precond", self.precond)?,
        )?;
        choose(
            &mut options.ordering,
            "ordering",
            text("ordering", self.ordering)?,
        )?;
        choose(
            &mut options.factors,
            "factors",
            text("factors", self.factors)?,
        )?;
        if let Some(name) = text("config", self.config)? {
            let known = Config::ALL.map(|config| config.name).join(", ");
            options.config = Config::named(name)
                .ok_or_else(|| format!("config: `{name}` is not one of {known}"))?;
        }
        options.relaxation = self.relaxation;
        options.tol = self.tol;
        options.max_iter = unsigned("max_iter", self.max_iter)?;
        options.threads = unsigned("threads", self.threads)?;
        options.device = self.device.try_into().ok();
        Ok((options, text("xclbin", self.xclbin)?))
    }
}

fn choose<T: FromStr<Err = ilufab::Error>>(
    option: &mut T,
    name: &str,
    text: Option<&str>,
) -> Result<()> {
    if let Some(text) = text {
        *option = text.parse().map_err(|error| format!("{name}: {error}"))?;
    }
    Ok(())
}
