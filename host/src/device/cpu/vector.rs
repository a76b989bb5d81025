//! Arithmetic on one task's part of the vectors.

use crate::device::vectorised::vectorised;
use crate::method::host;
use crate::sparse::real::Real;

/// How many partial sums a dot product keeps, on every processor.
const LANES: usize = 16;

/// `a.b`, in `f64`.
pub fn dot<T: Real>(a: &[T], b: &[T]) -> f64 {
    vectorised(
        #[inline(always)]
        || {
            let ((a, a_rest), (b, b_rest)) = (a.as_chunks::<LANES>(), b.as_chunks::<LANES>());
            let mut sums = [0.0; LANES];
            for (a, b) in a.iter().zip(b) {
                for lane in 0..LANES {
                    sums[lane] += a[lane].into() * b[lane].into();
                }
            }
            let rest = a_rest
                .iter()
                .zip(b_rest)
                .map(|(&a, &b)| a.into() * b.into());
            sums.iter().sum::<f64>() + rest.sum::<f64>()
        },
    )
}

/// Whether all values are finite. It is fast if it is inlined into code for wide registers.
#[inline(always)]
pub fn are_finite<T: Real>(values: &[T]) -> bool {
    // Zero times a value is zero, unless that is not finite.
    let zero = T::zeroed();
    let Some(last) = values.last_chunk::<{ 2 * LANES }>() else {
        return values.iter().all(|&value| value.into().is_finite());
    };
    let mut zeros = last.map(|value| value * zero);
    for chunk in values.as_chunks::<{ 2 * LANES }>().0 {
        for lane in 0..2 * LANES {
            zeros[lane] += chunk[lane] * zero;
        }
    }
    (zeros.iter()).fold(true, |all, &lane| all & (lane.into() == 0.0))
}

/// `y += factor x`.
pub fn add_scaled<T: Real>(y: &mut [T], factor: f64, x: &[T]) {
    let factor = T::nearest(factor);
    vectorised(
        #[inline(always)]
        move || y.iter_mut().zip(x).for_each(|(y, x)| *y += factor * *x),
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
pub fn halve<T: Real>([x, z, s, v]: [&mut [T]; 4], alpha: f64) {
    let alpha = T::nearest(alpha);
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
pub fn turn<T: Real>([x, z, r, p, v, t]: [&mut [T]; 6], beta: f64, omega: f64, step: f64) {
    let [beta, omega, step] = [beta, omega, step].map(T::nearest);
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

#[test]
fn one_value_that_is_not_finite_is_found_anywhere() {
    for length in 0..100 {
        let mut values = vec![f32::MAX; length];
        assert!(are_finite(&values));
        for at in 0..length {
            values[at] = f32::NEG_INFINITY;
            assert!(!are_finite(&values));
            values[at] = -1.0;
        }
    }
}
