//! Arithmetic on one task's part of the vectors.

use crate::device::vectorised::vectorised;
use crate::method::host;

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

/// [`host::combine`] in wide registers.
pub fn combine<'a>(y: &mut [f64], keep: f64, terms: impl Iterator<Item = (f64, &'a [f64])>) {
    vectorised(
        #[inline(always)]
        move || host::combine(y, keep, terms),
    );
}

/// `x += alpha z`, `s -= alpha v` and `z = s`. One loop keeps more loads in flight than three.
pub fn halve([x, z, s, v]: [&mut [f64]; 4], alpha: f64) {
    vectorised(
        #[inline(always)]
        move || {
            for ((x, z), (s, v)) in x.iter_mut().zip(z).zip(s.iter_mut().zip(v)) {
                *x += alpha * *z;
                *s -= alpha * *v;
                *z = *s;
            }
        },
    );
}

/// `x += omega z`, `r -= step t` and `z = p = r + beta (p - omega v)`.
pub fn turn([x, z, r, p, v, t]: [&mut [f64]; 6], beta: f64, omega: f64, step: f64) {
    vectorised(
        #[inline(always)]
        move || {
            let (solution, residual) = (x.iter_mut().zip(z), r.iter_mut().zip(t));
            for (((x, z), (r, t)), (p, v)) in solution.zip(residual).zip(p.iter_mut().zip(v)) {
                *x += omega * *z;
                *r -= step * *t;
                *p = *r + beta * (*p - omega * *v);
                *z = *p;
            }
        },
    );
}
