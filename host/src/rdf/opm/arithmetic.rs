//! 3x3 blocks in OPM's order of operations, which decides the last bit and the sign of a zero.

use std::array::from_fn;

use ilufab_rdf::opm::{BLOCK, Block, DROP_THRESHOLD};

/// `a b`. Each sum starts from +0.
#[inline(always)]
pub fn multiply(a: &Block, b: &Block) -> Block {
    let mut product = [0.0; BLOCK * BLOCK];
    for row in 0..BLOCK {
        for column in 0..BLOCK {
            for inner in 0..BLOCK {
                product[row * BLOCK + column] += a[row * BLOCK + inner] * b[inner * BLOCK + column];
            }
        }
    }
    product
}

/// The inverse by cofactors, unless the determinant is rounding noise or out of range.
#[inline]
pub fn invert(&[a, b, c, d, e, f, g, h, i]: &Block) -> Option<Block> {
    let terms = [
        a * e * i,
        -(a * f * h),
        -(b * d * i),
        c * d * h,
        b * g * f,
        -(c * g * e),
    ];
    let determinant = terms[1..].iter().fold(terms[0], |sum, term| sum + term);
    // Scaling a row or a column scales all terms alike, so this is free of scale.
    let noise = 4.0 * f64::EPSILON * terms.iter().map(|term| term.abs()).sum::<f64>();
    let adjugate = [
        e * i - f * h,
        -(b * i - c * h),
        b * f - c * e,
        -(d * i - f * g),
        a * i - c * g,
        -(a * f - c * d),
        d * h - e * g,
        -(a * h - b * g),
        a * e - b * d,
    ];
    let reciprocal = 1.0 / determinant;
    let inverse = adjugate.map(|entry| entry * reciprocal);
    (determinant.is_normal() && determinant.abs() > noise && is_finite(&[inverse]))
        .then_some(inverse)
}

/// Whether the blocks hold neither NaN nor infinity.
#[inline]
pub fn is_finite(blocks: &[Block]) -> bool {
    let values = blocks.as_flattened().iter();
    values.fold(true, |finite, value| finite & (value.abs() <= f64::MAX))
}

/// Whether a row or a column of a pivot is so small that the stream of A holds nothing of it.
#[inline]
pub fn is_dropped(diagonal: &Block, pivot: &Block) -> bool {
    let lost = |line: [usize; BLOCK]| {
        let small = |at: usize| pivot[at].abs().max(diagonal[at].abs()) <= DROP_THRESHOLD;
        line.into_iter().all(small) && line.into_iter().any(|at| diagonal[at] != 0.0)
    };
    (0..BLOCK).any(|i| lost(from_fn(|j| i * BLOCK + j)) || lost(from_fn(|j| j * BLOCK + i)))
}
