//! The inverse of a pivot block, with singularity judged free of scale.

use crate::sparse::matrix::block::{Block, identity};

/// A sum that has cancelled to this fraction of its terms is rounding noise.
const NOISE: f64 = 4.0 * f64::EPSILON;

/// The inverse, or `None` if the block is singular within rounding or the result is not finite.
#[inline(always)]
pub fn invert<const B: usize>(block: &Block<B>) -> Option<Block<B>> {
    if B == 1 {
        let inverse = 1.0 / block[0][0];
        return (inverse.is_finite() && inverse != 0.0).then_some([[inverse; B]; B]);
    }
    // The copy lets the caller's block stay in registers on the short way.
    by_cofactors(block).or_else(|| by_elimination(*block))
}

/// The short way for 2x2 and 3x3 blocks, taken only where it is as accurate as pivoting:
/// the determinant hardly cancels, and no product leaves the range of `f64`.
#[inline(always)]
fn by_cofactors<const B: usize>(a: &Block<B>) -> Option<Block<B>> {
    let cofactor_terms = |i: usize, j: usize| {
        let at = |down: usize, right: usize| a[(i + down) % B][(j + right) % B];
        match B {
            2 if i == j => (at(1, 1), 0.0),
            2 => (0.0, at(1, 1)),
            _ => (at(1, 1) * at(2, 2), at(1, 2) * at(2, 1)),
        }
    };
    if B > 3 {
        return None;
    }
    let (mut determinant, mut terms, mut small) = (0.0, 0.0, true);
    let mut adjugate = [[0.0; B]; B];
    for (j, row) in adjugate.iter_mut().enumerate() {
        for (i, entry) in row.iter_mut().enumerate() {
            let (plus, minus) = cofactor_terms(i, j);
            *entry = plus - minus;
            small &= a[i][j].abs() < 1e30;
            if i == 0 {
                determinant += a[0][j] * *entry;
                terms += a[0][j].abs() * (plus.abs() + minus.abs());
            }
        }
    }
    let reciprocal = 1.0 / determinant;
    for entry in adjugate.as_flattened_mut() {
        *entry *= reciprocal;
    }
    (f64::abs(determinant) > 1e-3 * terms && terms > 1e-90 && small).then_some(adjugate)
}

/// Gauss-Jordan elimination with scaled partial pivoting.
#[inline(never)]
fn by_elimination<const B: usize>(mut a: Block<B>) -> Option<Block<B>> {
    let mut inverse = identity();
    // The magnitudes that were summed into each entry. They scale with its row and its column.
    let mut terms = a.map(|row| row.map(f64::abs));
    let mut row_scale = terms.map(|row| row.into_iter().fold(0.0, f64::max));
    for k in 0..B {
        let merit = |i: usize| a[i][k].abs() / row_scale[i];
        let best = (k..B)
            .filter(|&i| a[i][k].abs() > NOISE * terms[i][k])
            .reduce(|best, i| if merit(i) > merit(best) { i } else { best })?;
        for rows in [&mut a, &mut inverse, &mut terms] {
            rows.swap(k, best);
        }
        row_scale.swap(k, best);

        let reciprocal = 1.0 / a[k][k];
        a[k] = a[k].map(|entry| entry * reciprocal);
        inverse[k] = inverse[k].map(|entry| entry * reciprocal);
        terms[k] = terms[k].map(|entry| entry * reciprocal.abs());
        for i in (0..B).filter(|&i| i != k) {
            let factor = a[i][k];
            for j in 0..B {
                a[i][j] -= factor * a[k][j];
                inverse[i][j] -= factor * inverse[k][j];
                terms[i][j] += factor.abs() * terms[k][j];
            }
        }
    }
    let finite = inverse.as_flattened().iter().all(|entry| entry.is_finite());
    finite.then_some(inverse)
}
