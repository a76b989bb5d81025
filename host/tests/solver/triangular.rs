//! Triangular solves.

use ilufab::ErrorKind::{Input, Numerical};
use ilufab::matrix::BlockCsr;
use ilufab::{Options, Result, Triangle, TriangularAnalysis, TriangularForm};
use ilufab_support::*;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

fn substitute(
    a: &BlockCsr,
    form: TriangularForm,
    alpha: f64,
    b: &[f64],
    options: Options,
) -> Result<Vec<f64>> {
    let mut analysis = TriangularAnalysis::new(a.pattern(), a.block_size(), form, &options)?;
    let mut x = vec![0.0; b.len()];
    analysis.update(a.values())?.solve(alpha, b, &mut x)?;
    Ok(x)
}

pub fn a_zero_pivot_is_placed_and_classed(options: Options) {
    let b = [1.0, 3.0, 5.0];
    for (text, class) in [
        ("1 . .; 1 0 .; . 1 1", "numerical"),
        ("1 . .; 1 . .; . 1 1", "structural"),
    ] {
        let (a, mut form) = (matrix(text, 1), Triangle::Lower.into());
        let message = format!("{class} zero pivot in block row 2");
        assert_refused(substitute(&a, form, 1.0, &b, options), Numerical, &message);
        form.unit_diagonal = true;
        assert_eq!(
            substitute(&a, form, 1.0, &b, options).unwrap(),
            [1.0, 2.0, 3.0]
        );
    }
}

pub fn values_of_another_pattern_are_refused(options: Options) {
    let identity = matrix("1 .; . 1", 1);
    let mut analysis =
        TriangularAnalysis::new(identity.pattern(), 1, Triangle::Lower.into(), &options).unwrap();
    assert_refused(
        analysis.update(matrix("1 .; 1 1", 1).values()),
        Input,
        "3 entries where 2",
    );
}

/// The matrix that `form` takes from `a`, built from scalars.
fn taken(a: &BlockCsr, form: TriangularForm) -> BlockCsr {
    let size = a.block_size() as u32;
    let triplets = a.triplets().filter_map(|(row, column, mut value)| {
        if row / size == column / size {
            value = if form.unit_diagonal {
                f64::from(row == column)
            } else {
                value
            };
        } else if (column < row) != (form.triangle == Triangle::Lower) {
            return None;
        }
        Some(if form.transpose {
            (column, row, value)
        } else {
            (row, column, value)
        })
    });
    BlockCsr::from_triplets(a.scalar_rows(), a.block_size(), triplets).unwrap()
}

pub fn a_solve_undoes_its_product(options: Options) {
    let config = ProptestConfig::with_cases(64);
    proptest!(config, |(seed: u64, rows in 1..30_u32, size in 1..=largest_block(options), flags: [bool; 3])| {
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let [lower, unit_diagonal, transpose] = flags;
        let triangle = if lower { Triangle::Lower } else { Triangle::Upper };
        let form = TriangularForm { triangle, unit_diagonal, transpose };
        let a = random_matrix(random, rows, size);
        let x = random_vector(random, 2 * a.scalar_rows());
        let t = taken(&a, form);
        let b: Vec<_> = x.chunks(a.scalar_rows()).flat_map(|x| t.times(x)).collect();
        assert_close(&substitute(&a, form, -3.0, &b, options).unwrap(), &scaled(&x, -3.0), 1e-8);
    });
}
