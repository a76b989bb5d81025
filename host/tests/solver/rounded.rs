//! `--factors f32` on `cpu`, where a large system's first run is all in `f32`.

use ilufab::generate::{Reservoir, laplacian};
use ilufab::matrix::BlockCsr;
use ilufab::{BackendKind, Options, Precision};
use ilufab_support::*;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::wells::{folded, random_wells};

fn options(factors: Precision, tol: f64) -> Options {
    with(Options::new(BackendKind::Cpu), |it| {
        (it.factors, it.tol) = (factors, tol)
    })
}

#[test]
fn one_run_gets_far_below_the_rounding_of_f32_on_any_threads() {
    let (a, b) = Reservoir::new([18, 18, 16]).system().unwrap();
    let (_, exact) = solved(&a, &b, options(Precision::F64, 1e-11));
    let [(x, report), (threaded, _)] = [1, 3].map(|threads| {
        solved(
            &a,
            &b,
            with(options(Precision::F32, 1e-11), |it| it.threads = threads),
        )
    });
    assert_eq!(report.restarts, 0);
    assert!(report.iterations <= 1.3 * exact.iterations, "{report:?}");
    assert!(x == threaded);
}

#[test]
fn the_wells_are_in_its_products_and_in_its_corrections() {
    let (a, random) = (
        laplacian(&[36; 3]).unwrap(),
        &mut ChaCha8Rng::seed_from_u64(1),
    );
    let (b, wells) = (
        random_vector(random, a.scalar_rows()),
        random_wells(random, &a, 2, 6),
    );
    let mut analysis = analyse(&a, options(Precision::F32, 1e-8)).unwrap();
    let (mut solver, mut x) = (analysis.factorise(a.values()).unwrap(), vec![0.0; b.len()]);
    let report = solver.with_wells(&wells).solve(&b, &mut x).unwrap();
    assert_eq!(report.restarts, 0);
    assert_solves(&folded(&a, &wells), &b, &x, 1e-8);
}

#[test]
fn vectors_at_the_ends_of_the_range_of_f32_do_no_harm() {
    let (a, b) = Reservoir::new([18, 18, 16]).system().unwrap();
    for scale in [1e-24, 1e24] {
        let a = scaled_matrix(&a, scale);
        let _ = solved(&a, &b, options(Precision::F32, 1e-11));
    }
}

/// Pairs of rows that are `gap` from singular.
fn nearly_singular(gap: f64) -> (BlockCsr, Vec<f64>) {
    let rows = 1 << 17;
    let entries = (0..rows).flat_map(|row| {
        let diagonal = if row % 2 == 0 { 1.0 } else { 1.0 + gap };
        [(row, row, diagonal), (row, row ^ 1, 1.0)]
    });
    let a = BlockCsr::from_triplets(rows as usize, 1, entries).unwrap();
    (a, (0..rows).map(|row| f64::from(row % 2)).collect())
}

#[test]
fn a_matrix_that_f32_cannot_hold_is_solved_all_the_same() {
    // The copy's answer is nearly right, half right, and not there: it is singular.
    for gap in [1.3e-7, 6.5e-8, 1e-9] {
        let (a, b) = nearly_singular(gap);
        for tol in [1e-2, 1e-6] {
            let _ = solved(&a, &b, options(Precision::F32, tol));
        }
    }
}
