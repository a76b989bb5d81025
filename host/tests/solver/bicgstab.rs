//! Systems on which BiCGStab loops tend to go wrong.

use std::ops::ControlFlow;

use ilufab::ErrorKind::{Input, Numerical};
use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab::{Options, Precision, Precond, Status};
use ilufab_support::*;

const B: [f64; 3] = [2.0, 4.0, 10.0];
const X: [f64; 3] = [1.0, 2.0, 3.0];

fn unpreconditioned(options: Options) -> Options {
    with(options, |options| options.precond = Precond::None)
}

pub fn an_exact_first_half_step_ends_the_solve(options: Options) {
    let (x, report) = solved(&matrix("2 .; . 2", 1), &[2.0, 4.0], options);
    assert_eq!((x, report.iterations), (vec![1.0, 2.0], 0.5));
    let (x, report) = solved(&chain(3), &B, options);
    assert_close(&x, &X, 1e-6);
    assert_eq!(report.iterations, 0.5);
}

pub fn a_breakdown_is_named(options: Options) {
    let options = with(unpreconditioned(options), |options| options.max_iter = 20);
    for text in ["0 1; -1 0", "1 1; 1 0"] {
        let (a, b) = (matrix(text, 1), [1.0, 0.0]);
        let (x, report) = solve(&a, &b, options).unwrap();
        match report.status {
            Status::Converged => assert_solves(&a, &b, &x, options.tol),
            status => assert_eq!(status, Status::Breakdown),
        }
        assert!(x.iter().all(|x| x.is_finite()) && report.true_reduction.is_finite());
        assert!(report.iterations <= 20.0 && report.restarts <= 40);
    }
}

pub fn a_restart_gets_past_a_collapsed_rho(options: Options) {
    let a = matrix("1 . .; 1 2 .; . 1 3", 1);
    let (x, report) = solved(&a, &[1.0, 0.0, 0.0], unpreconditioned(options));
    assert_close(&x, &[1.0, -0.5, 1.0 / 6.0], 1e-5);
    assert!(report.restarts > 0);
}

pub fn no_threshold_is_absolute(options: Options) {
    for options in [options, unpreconditioned(options)] {
        let (x, report) = solved(&chain(3), &B, options);
        assert_close(&x, &X, 1e-5);
        for exponent in [-900, -100, 100, 900] {
            let factor = 2.0_f64.powi(exponent);
            let (scaled_x, scaled_report) = solved(&chain(3), &scaled(&B, factor), options);
            assert_eq!(scaled_report.iterations, report.iterations);
            assert_eq!(scaled_x, scaled(&x, factor));
        }
    }
}

pub fn nothing_to_do_takes_no_iteration(options: Options) {
    let a = chain(3);
    let mut analysis = analyse(&a, options).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut x = X;
    for (b, expected) in [(B, X), ([0.0; 3], [0.0; 3])] {
        let report = solver.solve(&b, &mut x).unwrap();
        assert_eq!(
            (report.converged, report.iterations, report.true_reduction),
            (true, 0.0, 0.0)
        );
        assert_eq!(x, expected);
    }
}

pub fn success_rests_on_the_true_residual(options: Options) {
    let (a, b) = (chain(3), [1.0, 0.1, 0.7]);
    let (x, report) = solve(&a, &b, with(options, |options| options.tol = 1e-30)).unwrap();
    assert!(!report.converged, "{report:?}");
    assert_close(
        &[report.true_reduction],
        &[true_reduction(&a, &b, &x)],
        1e-10,
    );
    assert_solves(&a, &b, &x, 1e-15);
}

/// Chains without flow across their ends, which have no solution. `x` grows until a residual in
/// plain `f64` is only noise, and that may be zero.
pub fn a_residual_that_rounds_to_zero_is_no_success(options: Options) {
    let (options, b) = (
        with(options, |options| options.max_iter = 10),
        [1.0, 0.0, 0.0],
    );
    let mut failures = 0;
    for (left, right) in (1..6).flat_map(|left| (5..10).map(move |right| (left, right))) {
        let [l, r, sum] = [left, right, left + right].map(|tenths| f64::from(tenths) / 10.0);
        let a = matrix(&format!("{l} -{l} .; -{l} {sum} -{r}; . -{r} {r}"), 1);
        match solve(&a, &b, options) {
            Ok((x, report)) if report.converged => assert_solves(&a, &b, &x, options.tol),
            Ok(_) => failures += 1,
            refused => assert_refused(refused, Numerical, "block row 3"),
        }
    }
    assert!(failures > 0, "every system was refused before the solve");
}

pub fn a_residual_that_underflows_is_no_success(options: Options) {
    let (x, report) = solve(&matrix("0.3", 1), &[5e-324], options).unwrap();
    assert_eq!((x, report.status), (vec![1.5e-323], Status::Stagnated));
    assert_close(&[report.true_reduction], &[0.1], 1e-10);
    assert_eq!(solved(&matrix("0.5", 1), &[5e-324], options).0, [1e-323]);
}

pub fn nan_and_infinity_are_refused_with_their_position(options: Options) {
    for bad in [f64::NAN, f64::INFINITY] {
        let a = matrix(&format!("4 1 . .; 1 4 . .; . {bad} 4 1; . . 1 4"), 2);
        assert_refused(solve(&a, &[1.0; 4], options), Input, "row 3, column 2");
        assert_refused(solve(&chain(3), &[1.0, bad, 1.0], options), Input, "row 2");
        assert_refused(apply(&chain(3), &[1.0, 1.0, bad], options), Input, "row 3");
    }
    // Every entry of a block that reaches no pivot.
    for size in 1..=largest_block(options) {
        let diagonal = (0..2 * size as u32).map(|row| (row, row, 1.0));
        let triplets = diagonal.chain([(0, size as u32, 1.0)]);
        let a = BlockCsr::from_triplets(2 * size, size, triplets).unwrap();
        let mut analysis = analyse(&a, options).unwrap();
        for at in 0..size * size {
            let mut values = a.values().to_vec();
            values[size * size + at] = f64::NEG_INFINITY;
            let place = format!("row {}, column {}", at / size + 1, size + at % size + 1);
            assert_refused(analysis.factorise(&values), Input, &place);
        }
    }
}

pub fn the_limit_and_the_callback_stop_a_solve(options: Options) {
    let (a, b) = Reservoir::new([6, 6, 4]).system().unwrap();
    let mut analysis = analyse(&a, options).unwrap();
    for limit in [0, 2] {
        analysis.set_goal(1e-12, limit).unwrap();
        let mut solver = analysis.factorise(a.values()).unwrap();
        let report = solver.solve(&b, &mut vec![0.0; b.len()]).unwrap();
        assert_eq!(
            (report.status, report.iterations),
            (Status::IterationLimit, limit as f64)
        );
        assert_eq!(report.history.len(), 2 * limit);
    }
    analysis.set_goal(1e-12, 1000).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut x = vec![0.0; b.len()];
    let report = solver
        .solve_with(&b, &mut x, |_| ControlFlow::Break(()))
        .unwrap();
    assert_eq!(report.status, Status::Cancelled);
    assert!(solver.solve(&b, &mut x).unwrap().true_reduction < 1e-6);
}

pub fn one_analysis_serves_a_newton_loop(options: Options) {
    let (mut a, b) = Reservoir::new([6, 6, 4]).system().unwrap();
    let mut analysis = analyse(&a, options).unwrap();
    for _ in 0..3 {
        for &at in &a.pattern().diagonal().unwrap() {
            a.values_mut()[at as usize * 9 + 4] *= 1.5;
        }
        let mut x = vec![0.0; b.len()];
        let report = analysis
            .factorise(a.values())
            .unwrap()
            .solve(&b, &mut x)
            .unwrap();
        let (fresh_x, fresh_report) = solved(&a, &b, options);
        assert_eq!((x, report.history), (fresh_x, fresh_report.history));
    }
}

pub fn a_tight_tolerance_costs_no_more_than_on_the_reference(options: Options) {
    let (a, b) = Reservoir::new([6, 6, 4]).system().unwrap();
    for (precond, factors) in [
        (Precond::Ilu0, Precision::F64),
        (Precond::Ilu0, Precision::F32),
        (Precond::Dilu, Precision::F64),
    ] {
        let options = with(options, |options| {
            (options.precond, options.factors, options.tol) = (precond, factors, 1e-11);
        });
        let [found, expected] =
            [options, on_reference(options)].map(|options| solved(&a, &b, options).1.iterations);
        assert!(found <= 1.2 * expected, "{found} against {expected}");
    }
}
