//! The inverse of the coarsest level.

use super::links::Links;
use crate::error::PressureError;

/// A pivot that has cancelled to this fraction of its diagonal entry is rounding noise.
pub const NOISE: f64 = 1e-11;

/// Gauss-Jordan elimination, by rows into `inverse`. A matrix that suits multigrid needs no pivoting.
pub fn invert(matrix: &Links, values: &[f64], inverse: &mut [f64]) -> Result<(), PressureError> {
    let rows = matrix.rows();
    inverse.fill(0.0);
    for (row, dense) in inverse.chunks_exact_mut(rows).enumerate() {
        (matrix.row(row)).for_each(|at| dense[matrix.columns[at] as usize] = values[at]);
    }
    let diagonal: Vec<f64> = inverse.iter().step_by(rows + 1).copied().collect();
    for (step, first) in diagonal.into_iter().enumerate() {
        let (before, rest) = inverse.split_at_mut(step * rows);
        let (own, after) = rest.split_at_mut(rows);
        let pivot = std::mem::replace(&mut own[step], 1.0);
        if !pivot.is_finite() {
            return Err(PressureError::Overflow);
        }
        if pivot.abs() <= NOISE * first.abs() {
            return Err(PressureError::Singular);
        }
        own.iter_mut().for_each(|value| *value /= pivot);
        for other in (before.chunks_exact_mut(rows)).chain(after.chunks_exact_mut(rows)) {
            let factor = std::mem::take(&mut other[step]);
            if factor != 0.0 {
                (other.iter_mut().zip(&*own)).for_each(|(value, own)| *value -= factor * own);
            }
        }
    }
    Ok(())
}
