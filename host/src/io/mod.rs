//! Files, with a module for each format.

pub mod mtx;
pub mod npz;
pub mod output;
