//! Small matrices, and checks that share no code with the solver.

use ilufab::matrix::{BlockCsr, MAX_BLOCK_SIZE, relative_difference};
use ilufab::{Analysis, BackendKind, Options, Report, Result};
use rand::Rng;
use rand_chacha::ChaCha8Rng;
use rustc_apfloat::ieee::{Double, Quad};
use rustc_apfloat::{Float, FloatConvert};

/// A matrix written by rows, as in `"4 1; . 3"`, where `.` is not stored.
pub fn matrix(text: &str, block_size: usize) -> BlockCsr {
    let mut triplets = Vec::new();
    for (row, line) in (0..).zip(text.split(';')) {
        let stored = (0..)
            .zip(line.split_whitespace())
            .filter(|&(_, word)| word != ".");
        triplets.extend(stored.map(|(column, word)| (row, column, word.parse().unwrap())));
    }
    BlockCsr::from_triplets(text.split(';').count(), block_size, triplets).unwrap()
}

/// tridiag(-1, 4, -1).
pub fn chain(rows: u32) -> BlockCsr {
    let links = (1..rows).flat_map(|row| [(row, row - 1, -1.0), (row - 1, row, -1.0)]);
    BlockCsr::from_triplets(
        rows as usize,
        1,
        (0..rows).map(|row| (row, row, 4.0)).chain(links),
    )
    .unwrap()
}

/// A diagonally dominant matrix on a random unsymmetric pattern.
pub fn random_matrix(random: &mut ChaCha8Rng, block_rows: u32, block_size: usize) -> BlockCsr {
    let size = block_size as u32;
    let mut triplets = Vec::new();
    for block_row in 0..block_rows {
        for link in 0..random.random_range(1..7) {
            let block_column = if link == 0 {
                block_row
            } else {
                random.random_range(0..block_rows)
            };
            for (i, j) in (0..size).flat_map(|i| (0..size).map(move |j| (i, j))) {
                let (row, value) = (block_row * size + i, random.random_range(-1.0..1.0_f64));
                triplets.extend([
                    (row, block_column * size + j, value),
                    (row, row, 0.1 + 1.2 * value.abs()),
                ]);
            }
        }
    }
    BlockCsr::from_triplets((block_rows * size) as usize, block_size, triplets).unwrap()
}

pub fn random_vector(random: &mut ChaCha8Rng, length: usize) -> Vec<f64> {
    (0..length)
        .map(|_| random.random_range(-1.0..1.0))
        .collect()
}

pub fn scaled(values: &[f64], factor: f64) -> Vec<f64> {
    values.iter().map(|value| value * factor).collect()
}

pub fn scaled_matrix(a: &BlockCsr, factor: f64) -> BlockCsr {
    BlockCsr::new(
        a.pattern().clone(),
        a.block_size(),
        scaled(a.values(), factor),
    )
    .unwrap()
}

pub fn with(mut options: Options, change: impl FnOnce(&mut Options)) -> Options {
    change(&mut options);
    options
}

pub fn on_reference(options: Options) -> Options {
    with(options, |options| options.backend = BackendKind::Reference)
}

pub fn is_hardware(options: Options) -> bool {
    matches!(options.backend, BackendKind::Sim | BackendKind::Fpga)
}

/// The largest block that the back end must take.
pub fn largest_block(options: Options) -> usize {
    if is_hardware(options) {
        options.config.block
    } else {
        MAX_BLOCK_SIZE
    }
}

pub fn analyse(a: &BlockCsr, options: Options) -> Result<Analysis> {
    Analysis::new(a.pattern(), a.block_size(), &options)
}

/// Solves from zero.
pub fn solve(a: &BlockCsr, b: &[f64], options: Options) -> Result<(Vec<f64>, Report)> {
    let mut x = vec![0.0; b.len()];
    let report = analyse(a, options)?
        .factorise(a.values())?
        .solve(b, &mut x)?;
    Ok((x, report))
}

/// Solves from zero, and checks that the answer is right.
#[track_caller]
pub fn solved(a: &BlockCsr, b: &[f64], options: Options) -> (Vec<f64>, Report) {
    let (x, report) = solve(a, b, options).unwrap();
    assert!(report.converged, "{report:?}");
    assert_solves(a, b, &x, options.tol);
    (x, report)
}

pub fn apply(a: &BlockCsr, r: &[f64], options: Options) -> Result<Vec<f64>> {
    let mut z = vec![0.0; r.len()];
    analyse(a, options)?
        .factorise(a.values())?
        .apply(r, &mut z)?;
    Ok(z)
}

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
