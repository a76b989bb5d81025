//! The inverse of a pivot block, with singularity judged free of scale.

use std::array::from_fn;

use crate::sparse::matrix::MAX_BLOCK_SIZE;
use crate::sparse::matrix::block::{Block, identity, with_block_size};

/// A sum that has cancelled to this fraction of its terms is rounding noise.
const NOISE: f64 = 4.0 * f64::EPSILON;

/// The inverse, or `None` if the block is singular within rounding or the result is not finite.
#[inline(always)]
pub fn invert<const B: usize>(block: &Block<B>) -> Option<Block<B>> {
    // The copy lets the caller's block stay in registers on the short way.
    by_cofactors(block).or_else(|| if B == 1 { None } else { by_elimination(*block) })
}

/// The short way for blocks up to 3x3, taken only where it is as accurate as pivoting:
/// the determinant hardly cancels, and no product leaves the range of `f64`.
#[inline(always)]
pub fn by_cofactors<const B: usize>(a: &Block<B>) -> Option<Block<B>> {
    if B == 1 {
        let inverse = 1.0 / a[0][0];
        return (inverse.is_finite() && inverse != 0.0).then_some([[inverse; B]; B]);
    }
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

/// Gauss-Jordan elimination with row exchanges.
#[inline(never)]
fn by_elimination<const B: usize>(mut a: Block<B>) -> Option<Block<B>> {
    let mut inverse = identity();
    // The magnitudes that were summed into each entry. They scale with its row and its column.
    let mut terms = a.map(|row| row.map(f64::abs));
    for k in 0..B {
        // With the order a constant, a step's loops unroll.
        with_block_size!(B - k, N => eliminate::<B, N>(&mut a, &mut inverse, &mut terms))?;
    }
    let finite = inverse.as_flattened().iter().all(|entry| entry.is_finite());
    finite.then_some(inverse)
}

/// Eliminates the first of the last `N` columns. It and those before it are never read again.
#[inline(always)]
fn eliminate<const B: usize, const N: usize>(
    a: &mut Block<B>,
    inverse: &mut Block<B>,
    terms: &mut Block<B>,
) -> Option<()> {
    let k = B - N;
    let best = k + pivot_row::<N>(&from_fn(|i| {
        from_fn(|j| log(a[k + i][k + j], terms[k + i][k + j]))
    }))?;
    for i in k + 1..B {
        if i == best {
            a.swap(k, i);
            inverse.swap(k, i);
            terms.swap(k, i);
        }
    }

    let reciprocal = 1.0 / a[k][k];
    inverse[k] = inverse[k].map(|entry| entry * reciprocal);
    for j in k + 1..B {
        a[k][j] *= reciprocal;
        terms[k][j] *= reciprocal.abs();
    }
    for i in 0..B {
        if i != k {
            let factor = a[i][k];
            inverse[i] = from_fn(|j| inverse[i][j] - factor * inverse[k][j]);
            for j in k + 1..B {
                a[i][j] -= factor * a[k][j];
                terms[i][j] += factor.abs() * terms[k][j];
            }
        }
    }
    Some(())
}

/// A loop that is longer than the compiler would unroll by itself.
macro_rules! unrolled {
    ($name:ident in $($value:literal)+ => $body:expr) => {{
        $(let $name = $value; $body;)+
    }};
}

/// The row whose first entry is in the largest term of the determinant, from the entries' [`log`].
/// `None` if every term is zero or noise.
///
/// A term has one entry from each row and each column, so scaling changes all terms alike.
#[inline(always)]
fn pivot_row<const N: usize>(logs: &[[i32; N]; N]) -> Option<usize> {
    // For each set of rows, the logarithm of the largest term in as many of the last columns.
    let mut largest = [0; 1 << MAX_BLOCK_SIZE];
    let all = (1_usize << N) - 1;
    unrolled!(high in 0 8 16 24 32 40 48 56 => unrolled!(low in 0 1 2 3 4 5 6 7 => {
        let rows: usize = high + low;
        if (1..all).contains(&rows) {
            let column = N - rows.count_ones() as usize;
            largest[rows] = i32::MIN;
            for i in 0..N {
                if rows >> i & 1 == 1 {
                    largest[rows] = largest[rows].max(logs[i][column] + largest[rows ^ 1 << i]);
                }
            }
        }
    }));
    let (mut best, mut most) = (None, -1);
    for i in 0..N {
        let term = logs[i][0] + largest[all ^ 1 << i];
        if term > most {
            (best, most) = (Some(i), term);
        }
    }
    best
}

/// About `16 (1023 + log2 |entry|)`, from the exponent and the next four bits. For zero and noise
/// it is so low that any sum with it is negative.
#[inline(always)]
fn log(entry: f64, terms: f64) -> i32 {
    match entry.abs() > NOISE * terms {
        true => (entry.abs().to_bits() >> 48) as i32,
        false => -1 << 20,
    }
}
