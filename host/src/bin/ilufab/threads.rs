//! The command's own threads, for which `thread::spawn` would panic if the system refuses.

use std::io;
use std::thread::Builder;

use ilufab::Error;

const STACK_BYTES: usize = 2 << 20;

pub fn builder() -> Builder {
    Builder::new().stack_size(STACK_BYTES)
}

/// For `map_err`.
pub fn refused(cause: io::Error) -> Error {
    Error::Device(format!(
        "cannot start a thread with a stack of {STACK_BYTES} bytes: {cause}"
    ))
}
