//! The kernel's buses.

mod signals;

pub use signals::{AxiLite, AxiMaster};
