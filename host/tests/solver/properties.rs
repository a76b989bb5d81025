//! What holds for any matrix, checked against dense arithmetic.

use std::array::from_fn;

use ilufab::factor::{IluFactors, invert};
use ilufab::generate::{Reservoir, laplacian};
use ilufab::matrix::{BlockCsr, MatrixError, Pattern};
use ilufab::order::{self, Permutation};
use ilufab::{BackendKind, Options, Precond};
use ilufab_support::*;
use proptest::prelude::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

fn any_matrix() -> impl Strategy<Value = BlockCsr> {
    (any::<u64>(), 1..14_u32, 1..=6_usize).prop_map(|(seed, rows, size)| {
        random_matrix(&mut ChaCha8Rng::seed_from_u64(seed), rows, size)
    })
}

/// The columns of `M`, from a dense inverse of `M^-1`.
fn preconditioner(a: &BlockCsr, precond: Precond) -> Vec<Vec<f64>> {
    let mut factors = IluFactors::new(a.pattern().clone(), a.block_size(), precond).unwrap();
    factors.factorise(a.values()).unwrap();
    let n = a.scalar_rows();
    // Each pair is (M^-1 v, v); column operations turn the first halves into the identity.
    let mut pairs: Vec<_> = (0..n)
        .map(|j| {
            let mut pair = vec![0.0; 2 * n];
            pair[n + j] = 1.0;
            let (z, r) = pair.split_at_mut(n);
            factors.apply(r, z);
            pair
        })
        .collect();
    for k in 0..n {
        let best = (k..n).max_by(|&i, &j| pairs[i][k].abs().total_cmp(&pairs[j][k].abs()));
        pairs.swap(k, best.unwrap());
        let pivot = scaled(&pairs[k], 1.0 / pairs[k][k]);
        for pair in &mut pairs {
            *pair = pair
                .iter()
                .zip(&pivot)
                .map(|(entry, pivot)| entry - pair[k] * pivot)
                .collect();
        }
        pairs[k] = pivot;
    }
    pairs.into_iter().map(|pair| pair[n..].to_vec()).collect()
}

fn check_scaled_inverse<const B: usize>(entries: &[f64], exponents: &[i32]) {
    let scale = |i: usize, j: usize| 10.0_f64.powi(exponents[i] + exponents[6 + j]);
    // Dominant off the diagonal, so that it takes pivoting.
    let plain = |i: usize, j: usize| entries[i * 6 + j] + if (i + 1) % B == j { 7.0 } else { 0.0 };
    let block = from_fn(|i| from_fn(|j| plain(i, j) * scale(i, j)));
    let inverse = invert::<B>(&block).unwrap();
    for (i, j) in (0..B).flat_map(|i| (0..B).map(move |j| (i, j))) {
        let product: f64 = (0..B)
            .map(|k| plain(i, k) * inverse[k][j] * scale(j, k))
            .sum();
        assert!(
            (product - f64::from(i == j)).abs() < 1e-9,
            "{product} at {i}, {j} of size {B}"
        );
    }
}

fn check_same_digits<const B: usize>(entries: &[f64], exponents: &[i32]) {
    let scale = |i: usize, j: usize| 2.0_f64.powi(exponents[i] + exponents[6 + j]);
    let plain: [[f64; B]; B] = from_fn(|i| from_fn(|j| entries[i * 6 + j]));
    let scaled = invert::<B>(&from_fn(|i| from_fn(|j| plain[i][j] * scale(i, j))));
    let unscaled = scaled.map(|inverse| from_fn(|i| from_fn(|j| inverse[i][j] * scale(j, i))));
    assert_eq!(unscaled, invert(&plain));
}

proptest! {
    #[test]
    fn ilu0_matches_the_whole_pattern_and_dilu_the_diagonal(a in any_matrix()) {
        let [ilu0, dilu] = [Precond::Ilu0, Precond::Dilu].map(|precond| preconditioner(&a, precond));
        for (row, column, value) in a.triplets() {
            let (row, column) = (row as usize, column as usize);
            prop_assert!((ilu0[column][row] - value).abs() < 1e-10);
            if row / a.block_size() == column / a.block_size() {
                prop_assert!((dilu[column][row] - value).abs() < 1e-10);
            }
        }
    }

    #[test]
    fn an_inverse_is_accurate_however_rows_and_columns_are_scaled(
        entries in prop::collection::vec(prop_oneof![Just(0.0), -1.0..1.0], 36),
        exponents in prop::collection::vec(-50..50, 12),
    ) {
        check_scaled_inverse::<1>(&entries, &exponents);
        check_scaled_inverse::<2>(&entries, &exponents);
        check_scaled_inverse::<3>(&entries, &exponents);
        check_scaled_inverse::<4>(&entries, &exponents);
        check_scaled_inverse::<5>(&entries, &exponents);
        check_scaled_inverse::<6>(&entries, &exponents);
    }

    #[test]
    fn scaling_by_powers_of_two_changes_no_digit_of_an_inverse(
        entries in prop::collection::vec(prop_oneof![Just(0.0), -1e-14..1e-14, -1.0..1.0], 36),
        exponents in prop::collection::vec(-150..150, 12),
    ) {
        check_same_digits::<4>(&entries, &exponents);
        check_same_digits::<5>(&entries, &exponents);
        check_same_digits::<6>(&entries, &exponents);
    }

    #[test]
    fn linked_rows_differ_in_colour_and_keep_their_order_in_levels(a in any_matrix()) {
        let (levels, colors) = (order::levels(a.pattern()), order::colors(a.pattern()));
        for (row, column) in a.pattern().entries() {
            let compare = |of: &[u32]| of[row as usize].cmp(&of[column as usize]);
            prop_assert_eq!(compare(levels.color_of_row()), row.cmp(&column));
            prop_assert_eq!(compare(colors.color_of_row()).is_eq(), row == column);
        }
        let order = colors.permutation();
        prop_assert!(order.old_of_new().is_sorted_by_key(|&row| colors.color_of_row()[row as usize]));
    }

    #[test]
    fn blocking_keeps_the_product(a in any_matrix()) {
        let mut triplets: Vec<_> = a.triplets().collect();
        triplets.reverse();
        let scalar = BlockCsr::from_triplets(a.scalar_rows(), 1, triplets).unwrap();
        let x: Vec<_> = (1..=a.scalar_rows()).map(|i| i as f64).collect();
        assert_solves(&scalar, &a.times(&x), &x, 1e-15);
        prop_assert_eq!(BlockCsr::from_triplets(x.len(), a.block_size(), scalar.triplets()).unwrap(), a);
    }
}

#[test]
fn a_long_row_is_eliminated_like_any_other() {
    let hub = (1..40).flat_map(|other| [(0, other, 0.1), (other, 0, 0.2)]);
    let a = BlockCsr::from_triplets(40, 1, chain(40).triplets().chain(hub)).unwrap();
    let m = preconditioner(&a, Precond::Ilu0);
    assert!(
        a.triplets()
            .all(|(row, column, value)| (m[column as usize][row as usize] - value).abs() < 1e-12)
    );
}

#[test]
fn malformed_patterns_and_orders_are_refused() {
    for row_starts in [vec![], vec![1, 2], vec![0, 1], vec![0, 3, 2]] {
        assert_eq!(
            Pattern::new(row_starts, vec![0, 1]),
            Err(MatrixError::RowStarts)
        );
    }
    for columns in [vec![1, 0], vec![1, 1]] {
        assert_eq!(
            Pattern::new(vec![0, 0, 2], columns),
            Err(MatrixError::Unsorted { row: 1 })
        );
    }
    assert!(matches!(
        Pattern::new(vec![0, 1], vec![1]),
        Err(MatrixError::OutOfRange { .. })
    ));
    assert!(Permutation::new(vec![0, 0]).is_err() && Permutation::new(vec![1]).is_err());
}

#[test]
fn the_built_in_model_is_a_real_problem() {
    let (a, b) = Reservoir::default().system().unwrap();
    assert_eq!(
        Reservoir::default().system().unwrap(),
        (a.clone(), b.clone())
    );
    let iterations = solved(&a, &b, Options::new(BackendKind::Reference))
        .1
        .iterations;
    assert!(iterations >= 10.0, "{iterations}");
}

#[test]
fn laplacians_have_their_stencils() {
    assert_eq!(
        laplacian(&[2, 2]).unwrap(),
        matrix("4 -1 -1 .; -1 4 . -1; -1 . 4 -1; . -1 -1 4", 1)
    );
    let sums = laplacian(&[3, 3, 3]).unwrap().times(&[1.0; 27]);
    assert_eq!((sums[0], sums[4], sums[13]), (3.0, 1.0, 0.0));
    assert!(laplacian(&[3, 0]).is_err() && laplacian(&[1 << 30; 3]).is_err());
}
