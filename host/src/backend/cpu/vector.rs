//! Arithmetic on one task's part of the vectors.

use super::simd::vectorised;

/// How many partial sums a dot product keeps, on every processor.
const LANES: usize = 16;

/// `a.b`.
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
            let mut sums = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                for lane in 0..LANES {
                    sums[lane] += a[lane] * b[lane];
                }
            }
            let rest = a_rest.iter().zip(b_rest).map(|(a, b)| a * b);
            sums.iter().sum::<f64>() + rest.sum::<f64>()
        },
    )
}

/// `y += factor x`.
pub fn add_scaled(y: &mut [f64], factor: f64, x: &[f64]) {
    vectorised(
        #[inline(always)]
        move || y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * x),
    );
}

/// `p = r + beta (p - omega v)`.
pub fn turn(p: &mut [f64], r: &[f64], v: &[f64], beta: f64, omega: f64) {
    vectorised(
        #[inline(always)]
        move || {
            for (p, (r, v)) in p.iter_mut().zip(r.iter().zip(v)) {
                *p = r + beta * (*p - omega * v);
            }
        },
    );
}
