//! How a caller's unknowns make up blocks, and how a matrix gives that away.

mod numbering;
mod recognise;

pub use numbering::Layout;
pub use recognise::{Known, recognise, shown};
