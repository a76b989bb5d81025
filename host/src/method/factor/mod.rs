//! Block ILU0 and DILU.
//!
//! Both give `M = (I + L)(D + U)` on the pattern of `A`. The blocks left of the diagonal are `L`,
//! already multiplied by the inverse pivots; those right of it are `U`; and the diagonal holds
//! `D^-1`. So `M^-1 r` is `y_i = r_i - sum L_ij y_j` downwards, and then
//! `z_i = D_i^-1 (y_i - sum U_ij z_j)` upwards.

mod invert;
mod pivot;
mod scales;
mod sequential;

pub(crate) use invert::by_cofactors;
pub use invert::invert;
pub use pivot::{fits_f32, invert_pivot, pivot_fits_f32};
pub(crate) use scales::Scales;
pub use sequential::IluFactors;

pub use crate::error::FactorError;

/// The former name of [`IluFactors`].
#[deprecated = "it is called `IluFactors`"]
pub type Factors = IluFactors;
