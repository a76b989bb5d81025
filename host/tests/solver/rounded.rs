//! `--factors f32` on `cpu`, where a large system's first run reads the matrix as `f32` too.

use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab::{BackendKind, Options, Precision};
use ilufab_support::*;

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
