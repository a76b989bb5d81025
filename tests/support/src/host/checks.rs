//! Checks that share no code with the solver.

use ilufab::Result;
use ilufab::matrix::{BlockCsr, relative_difference};
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert};

/// `|b - A x| / |b|`, in quadruple precision.
pub fn true_reduction(a: &BlockCsr, b: &[f64], x: &[f64]) -> f64 {
    let wide = |value: &f64| -> Quad {
        let double = Double::from_bits(value.to_bits().into());
        double.convert(&mut false).value
    };
    let narrow = |value: Quad| {
        let double: Double = value.convert(&mut false).value;
        f64::from_bits(double.to_bits() as u64)
    };
    let [mut residual, x] = [b, x].map(|vector| vector.iter().map(wide).collect::<Vec<_>>());
    for (row, column, value) in a.triplets().filter(|entry| entry.2 != 0.0) {
        residual[row as usize] -= (wide(&value) * x[column as usize]).value;
    }
    let left = residual.into_iter().map(narrow).fold(0.0, f64::hypot);
    left / b.iter().copied().fold(f64::MIN_POSITIVE, f64::hypot)
}

#[track_caller]
pub fn assert_solves(a: &BlockCsr, b: &[f64], x: &[f64], tol: f64) {
    let reduction = true_reduction(a, b, x);
    assert!(reduction <= tol, "{reduction:e} of the residual is left");
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], limit: f64) {
    let difference = relative_difference(found, expected);
    assert!(difference <= limit, "they differ by {difference:e}");
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T>, kind: ilufab::ErrorKind, words: &str) {
    let error = result.err().expect("it should be refused");
    assert!(
        error.to_string().contains(words),
        "no {words:?} in: {error}"
    );
    assert_eq!(error.kind(), kind, "{error}");
}

#[track_caller]
pub fn assert_says(error: impl ToString, words: &[&str]) {
    let message = error.to_string();
    for word in words {
        assert!(message.contains(word), "`{word}` is not in: {message}");
    }
}
