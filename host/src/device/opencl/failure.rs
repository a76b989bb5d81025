//! OpenCL's failures as errors.

use std::process;
use std::sync::OnceLock;

use opencl3::error_codes::{CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, ClError};

use crate::error::{Error, Result};

/// For `map_err`: says what an OpenCL call was for.
pub fn failed(doing: &'static str) -> impl Fn(ClError) -> Error {
    move |error| {
        Error::Device(match error.0 {
            CL_MEM_OBJECT_ALLOCATION_FAILURE => format!("the device ran out of memory in {doing}"),
            CL_OUT_OF_HOST_MEMORY => format!("the driver ran out of host memory in {doing}"),
            code => format!("OpenCL failed in {doing}: {error} ({code})"),
        })
    }
}

/// Refuses the child of a `fork` whose parent has used OpenCL. It lacks the driver's threads, and
/// would wait for them for ever.
pub fn check_process() -> Result<()> {
    static FIRST_USER: OnceLock<u32> = OnceLock::new();
    if *FIRST_USER.get_or_init(process::id) == process::id() {
        return Ok(());
    }
    Err(Error::Device(
        "OpenCL cannot cross a fork, and this process's parent has used it; start the child anew \
         (in Python, with the `spawn` method), or use the cpu back end"
            .into(),
    ))
}
