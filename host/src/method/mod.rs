//! The mathematics, and the traits that it is written over.

pub mod factor;
pub mod krylov;
