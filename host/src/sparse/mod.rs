//! Matrices as data: patterns, storage formats, orderings, wells and generated models.

pub mod arrangement;
pub mod formats;
pub mod generate;
pub mod layout;
pub mod matrix;
pub mod memory;
pub mod order;
pub mod pages;
pub mod prefetch;
pub mod real;
pub mod wells;
