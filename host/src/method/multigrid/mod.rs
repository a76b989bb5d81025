//! Smoothed aggregation (Vanek, Mandel and Brezina, 1996) with SPAI0 as the smoother.
//!
//! A [`Hierarchy`] is patterns alone. The values of all its levels lie in one array, the *pool*,
//! and its [`Cycle`] is a list of sparse products, so a device needs few kernels to run both.

mod aggregate;
mod cycle;
mod dense;
mod hierarchy;
mod level;
mod links;
mod workers;

pub use cycle::{Cycle, Product};
pub use dense::NOISE;
pub use hierarchy::Hierarchy;
pub use level::{DAMPING, DROPPED, Smoothing, WEAK};
pub use links::Links;
pub use workers::{OneThread, Pool, Workers};
