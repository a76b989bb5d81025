//! What every device asks of a pivot, and of factors that are stored as `f32`.

use super::invert::invert;
use super::scales;
use crate::error::FactorError;
use crate::sparse::matrix::block::Block;

/// The inverse of the pivot of block row `row`.
#[inline(always)]
pub fn invert_pivot<const B: usize>(row: usize, pivot: &Block<B>) -> Result<Block<B>, FactorError> {
    invert(pivot).ok_or_else(
        || match pivot.as_flattened().iter().all(|entry| entry.is_finite()) {
            true => FactorError::SingularPivot { row },
            false => FactorError::Overflow { row },
        },
    )
}

/// Whether factors can be stored as `f32` without overflow.
///
/// Underflow in `L` and `U` is judged once for all back ends, from the matrix's `Scales`.
#[inline]
pub fn fits_f32(values: &[f64]) -> bool {
    values.iter().fold(true, |fits, value| {
        fits & (value.abs() <= f64::from(f32::MAX))
    })
}

/// Whether an inverse pivot [`fits_f32`], and none of its rows or columns underflows as a whole.
#[inline(always)]
pub fn pivot_fits_f32<const B: usize>(inverse: &Block<B>) -> bool {
    let normal = |all, &scale| all & (scale >= f64::from(f32::MIN_POSITIVE));
    let scales = scales::line_scales(inverse);
    fits_f32(inverse.as_flattened()) & scales.as_flattened().iter().fold(true, normal)
}
