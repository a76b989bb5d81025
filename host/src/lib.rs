//! Block-sparse solves on FPGA, GPU and CPU.

pub mod backend;
#[cfg(feature = "mpi")]
pub mod distributed;
mod error;
pub mod factor;
pub mod formats;
pub mod generate;
pub mod hardware;
pub mod krylov;
pub mod matrix;
pub mod mtx;
pub mod opencl;
pub mod opm;
mod options;
pub mod order;
pub mod output;
pub mod rdf;
mod solver;
mod triangular;
mod wells;

pub use backend::Triangle;
pub use error::{Error, ErrorKind, Result};
pub use ilufab_rdf::Config;
pub use options::{BackendKind, Options, Ordering, Precision, Precond, Sweeps};
pub use solver::{Analysis, Arrangement, Report, Seconds, Solver, Status, Step, TermError};
pub use triangular::{TriangularAnalysis, TriangularForm, TriangularSolver};
pub use wells::{Well, WellError, Wells};
