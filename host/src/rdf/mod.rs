//! RDF files: a factorised matrix as the hardware takes it, in the native layout or in OPM's.
//!
//! ```
//! use ilufab::{BackendKind, Options, matrix::BlockCsr, rdf::RdfFile};
//!
//! let a = BlockCsr::from_triplets(2, 1, [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
//! let options = Options::new(BackendKind::Reference);
//! let file = RdfFile::native(&a, None, &options)?;
//! assert_eq!(file.apply(&[2.0, 9.0], &options)?.z, [1.0, 2.0]);
//! # Ok::<(), ilufab::Error>(())
//! ```

mod apply;
mod file;
mod migration;
pub mod opm;
mod summary;

pub use apply::Applied;
pub(crate) use file::check_config;
pub use file::{RdfFile, Schedule};
pub use ilufab_rdf::file::Error as FileError;
pub use summary::{ArraySize, Summary};
