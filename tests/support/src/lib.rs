//! What the tests of ilufab's crates share.

#![allow(missing_docs, reason = "most helpers are shorter than a description")]

pub mod float;
#[cfg(feature = "host")]
mod host;

use std::path::{Path, PathBuf};

#[cfg(feature = "host")]
pub use host::*;

/// A file among the public matrices and golden buffers, which lie beside the repository.
pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../../shared")
        .join(path)
}

/// Starts ranks on one machine, also as root and on few cores. The count and the program follow.
pub const MPIRUN: &str =
    "mpirun --allow-run-as-root --oversubscribe --quiet --timeout 600 --mca btl self,vader";
