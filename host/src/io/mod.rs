//! Files: a module for each format, and [`read`], which opens any of them.

pub mod contents;
#[cfg(unix)]
mod descriptor;
pub mod mtx;
pub mod npz;
pub mod output;
pub mod read;
pub mod text;
