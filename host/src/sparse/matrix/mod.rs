//! Sparse matrices: block CSR for solving, and scalar triplets for exchange.

pub(crate) mod block;
mod block_csr;
mod check;
mod coo;
mod pattern;
pub(crate) mod residual;
mod vector;

pub use block_csr::BlockCsr;
pub(crate) use check::*;
pub use coo::Coo;
pub use pattern::Pattern;
pub(crate) use vector::{
    all_finite, check_values, check_vector, first_not_finite, power_of_two_below,
};
pub use vector::{norm, relative_difference};

pub use crate::error::MatrixError;
pub use crate::limits::{MAX_BLOCK_SIZE, MAX_INDEX};
