//! Test problems, made in memory. The same parameters always give the same system.

mod grid;
mod laplacian;
mod reservoir;

pub use grid::MAX_CELLS;
pub use laplacian::laplacian;
pub use reservoir::Reservoir;
