//! Files: a module for each format, and [`read`], which opens any of them.

pub mod contents;
#[cfg(unix)]
mod descriptor;
mod flow;
mod harwell_boeing;
mod hypre;
mod kind;
pub mod lines;
mod matlab;
pub mod mtx;
pub mod npz;
pub mod output;
mod petsc;
mod plain;
pub mod read;
pub mod request;
mod source;
mod suitesparse;
mod symmetry;
pub mod text;
