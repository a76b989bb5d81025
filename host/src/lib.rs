//! Block-sparse solves on FPGA, GPU and CPU.

pub mod backend;
mod error;
pub mod factor;
pub mod krylov;
pub mod matrix;
mod options;
pub mod order;

pub use error::{Error, ErrorKind, Result};
pub use ilufab_rdf::Config;
pub use options::{BackendKind, Options, Ordering, Precision, Precond};
