//! Checks and norms that hold over the whole range of `f64`.

use super::check::check_length;
use super::pattern::Pattern;
use crate::error::MatrixError;

/// The 2-norm, free of overflow and underflow in the squares.
pub fn norm(vector: &[f64]) -> f64 {
    let squares = sum_of_squares(vector, |value| value);
    if (1e-200..1e200).contains(&squares) || squares.is_nan() {
        return squares.sqrt();
    }
    let largest = vector
        .iter()
        .fold(0.0, |largest, value| value.abs().max(largest));
    if largest == 0.0 || largest.is_infinite() {
        return largest;
    }
    let unit = power_of_two_below(largest);
    sum_of_squares(vector, |value| value / unit).sqrt() * unit
}

/// `|found - expected| / |expected|` in the 2-norm; 0 if they are equal.
pub fn relative_difference(found: &[f64], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let difference: Vec<_> = found.iter().zip(expected).map(|(a, b)| a - b).collect();
    match norm(&difference) {
        0.0 => 0.0,
        difference => difference / norm(expected),
    }
}

fn sum_of_squares(vector: &[f64], scale: impl Fn(f64) -> f64) -> f64 {
    let mut sums = [0.0; 8];
    let (chunks, rest) = vector.as_chunks::<8>();
    for chunk in chunks {
        for (sum, &value) in sums.iter_mut().zip(chunk) {
            *sum += scale(value) * scale(value);
        }
    }
    rest.iter()
        .map(|&value| scale(value) * scale(value))
        .chain(sums)
        .sum()
}

/// The largest power of two that is at most this positive, finite value.
pub(crate) fn power_of_two_below(value: f64) -> f64 {
    let bits = value.to_bits();
    f64::from_bits(match value.is_normal() {
        true => bits & f64::INFINITY.to_bits(),
        false => 1 << bits.ilog2(),
    })
}

#[inline(always)]
pub(crate) fn all_finite(values: &[f64]) -> bool {
    // No early exit, so that it vectorises.
    values
        .iter()
        .fold(true, |finite, value| finite & (value.abs() < f64::INFINITY))
}

pub(crate) fn first_not_finite(values: &[f64]) -> Option<(usize, f64)> {
    if all_finite(values) {
        return None;
    }
    values
        .iter()
        .copied()
        .enumerate()
        .find(|(_, value)| !value.is_finite())
}

/// Refuses a vector of another length, or with an infinity or a NaN.
pub(crate) fn check_vector(
    what: &'static str,
    length: usize,
    vector: &[f64],
) -> Result<(), MatrixError> {
    check_length(what, length, vector.len())?;
    first_not_finite(vector).map_or(Ok(()), |(row, value)| {
        Err(MatrixError::VectorNotFinite { what, row, value })
    })
}

/// Refuses values of another pattern, or with an infinity or a NaN.
pub(crate) fn check_values(
    pattern: &Pattern,
    block_size: usize,
    values: &[f64],
) -> Result<(), MatrixError> {
    let area = block_size.pow(2);
    check_length("the array of values", pattern.blocks() * area, values.len())?;
    let Some((at, value)) = first_not_finite(values) else {
        return Ok(());
    };
    let (row, column) = pattern
        .entries()
        .nth(at / area)
        .expect("the length was checked");
    Err(MatrixError::NotFinite {
        row: row as usize * block_size + at % area / block_size,
        column: column as usize * block_size + at % block_size,
        value,
    })
}
