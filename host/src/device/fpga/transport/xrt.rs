//! What XRT's status codes are likely to mean.

use opencl3::error_codes::{CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES, ClError};

use crate::device::opencl;
use crate::error::Error;

pub const OPENING: &str = "opening the device";
pub const LOADING: &str = "loading the xclbin";
pub const BINDING: &str = "setting an argument";

/// For `map_err`. XRT turns any exception without a code of its own into `CL_OUT_OF_HOST_MEMORY`, or
/// in `clSetKernelArg` into `CL_OUT_OF_RESOURCES`, so the step tells more than the code.
pub fn failed(doing: &'static str) -> impl Fn(ClError) -> Error {
    move |error| {
        let likely = match (error.0, doing) {
            (CL_OUT_OF_HOST_MEMORY, OPENING) => {
                "the card is not ready, or this user may not open it"
            }
            (CL_OUT_OF_HOST_MEMORY, LOADING) => {
                "the xclbin is for another platform, or another process has the card"
            }
            (CL_OUT_OF_HOST_MEMORY, _) => "the card or its driver has failed",
            (CL_OUT_OF_RESOURCES, LOADING) => "the card is in use with another xclbin",
            (CL_OUT_OF_RESOURCES, BINDING) => {
                "the buffer's memory bank is full, perhaps with another solver's buffers"
            }
            (CL_OUT_OF_RESOURCES, _) => "a memory bank is full, or an earlier transfer has failed",
            _ => return opencl::failed(doing)(error),
        };
        Error::Device(format!(
            "{doing} failed with {error}, which from XRT likely means that {likely} (see XRT's own \
             message, and `xrt-smi examine` or `xbutil examine`)"
        ))
    }
}

#[cfg(test)]
mod tests {
    use opencl3::error_codes::CL_INVALID_ARG_SIZE;

    use super::*;

    #[test]
    fn a_vague_code_is_read_by_its_step_and_a_precise_one_stands() {
        let said = |doing, code| failed(doing)(ClError(code)).to_string();
        let loading = said(LOADING, CL_OUT_OF_HOST_MEMORY);
        assert!(loading.contains("another platform") && loading.contains("CL_OUT_OF_HOST_MEMORY"));
        assert!(said(LOADING, CL_OUT_OF_RESOURCES).contains("another xclbin"));
        assert!(said(BINDING, CL_OUT_OF_RESOURCES).contains("bank is full"));
        let precise = said(BINDING, CL_INVALID_ARG_SIZE);
        assert!(precise.contains("CL_INVALID_ARG_SIZE") && !precise.contains("likely"));
    }
}
