//! The C interface of [`ilufab`]. `include/ilufab.h` is generated from these sources.

mod boundary;
mod extras;
mod options;
mod result;
mod solver;

pub use boundary::{IlufabStatus, ilufab_message};
pub use extras::{IlufabExtras, IlufabWells};
pub use options::{IlufabOptions, ilufab_default_options};
pub use result::IlufabResult;
pub use solver::*;
