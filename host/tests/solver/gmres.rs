//! Restarted GMRES.

use std::ops::ControlFlow;

use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab::{Method, Options, Ordering, Precond, Status, Well, Wells};
use ilufab_support::*;

pub fn gmres(options: Options, restart: usize) -> Options {
    with(options, |it| {
        (it.method, it.restart) = (Method::Gmres, restart)
    })
}

fn unpreconditioned(options: Options, restart: usize) -> Options {
    with(gmres(options, restart), |it| it.precond = Precond::None)
}

fn model() -> (BlockCsr, Vec<f64>) {
    Reservoir::new([4, 3, 3]).system().unwrap()
}

pub fn gmres_takes_the_references_steps_with_and_without_restarts(options: Options) {
    let (a, b) = model();
    for (restart, ordering) in [(30, Ordering::Level), (4, Ordering::Color)] {
        let options = with(gmres(options, restart), |it| {
            (it.ordering, it.tol) = (ordering, 1e-4)
        });
        let (found, expected) = (
            solved(&a, &b, options).1,
            solved(&a, &b, on_reference(options)).1,
        );
        assert!(found.iterations > 4.0 && found.iterations == found.history.len() as f64);
        assert_eq!(found.restarts, (found.history.len() - 1) / restart);
        assert!(
            found
                .history
                .is_sorted_by(|earlier, later| earlier >= later)
        );
        assert_close(&found.history, &expected.history, 1e-8);
    }
}

pub fn gmres_needs_a_step_for_each_distinct_eigenvalue(options: Options) {
    let values = (0..12).map(|row| (row, row, f64::from(1 + row % 3)));
    let a = BlockCsr::from_triplets(12, 1, values).unwrap();
    let (_, report) = solved(
        &a,
        &[1.0; 12],
        with(unpreconditioned(options, 30), |it| it.tol = 1e-13),
    );
    assert_eq!((report.iterations, report.restarts), (3.0, 0));

    // BiCGStab breaks down on this one.
    let (x, report) = solved(
        &matrix("0 1; -1 0", 1),
        &[1.0, 0.0],
        unpreconditioned(options, usize::MAX),
    );
    assert_eq!((x, report.iterations), (vec![0.0, 1.0], 2.0));
}

pub fn gmres_that_cannot_advance_says_so(options: Options) {
    for (text, b, restart, left) in [
        ("0 1; -1 0", [1.0, 0.0], 1, 1.0),
        ("1 .; . 0", [3.0, 4.0], 30, 0.8),
    ] {
        let (x, report) = solve(&matrix(text, 1), &b, unpreconditioned(options, restart)).unwrap();
        assert_eq!(report.status, Status::Stagnated);
        assert!(x.iter().all(|x| x.is_finite()) && report.iterations < 10.0);
        assert_close(&[report.true_reduction], &[left], 1e-12);
    }
    let huge = matrix("1e200 1; 1 2e200", 1);
    let (x, report) = solve(&huge, &[1.0; 2], unpreconditioned(options, 30)).unwrap();
    assert_eq!((x, report.status), (vec![0.0; 2], Status::NotFinite));
}

pub fn gmres_succeeds_only_on_the_true_residual(options: Options) {
    let options = with(gmres(options, 30), |it| it.tol = 1e-30);
    let (a, b) = (chain(3), [1.0, 0.1, 0.7]);
    let (x, report) = solve(&a, &b, options).unwrap();
    assert_eq!(report.status, Status::Stagnated);
    assert_close(
        &[report.true_reduction],
        &[true_reduction(&a, &b, &x)],
        1e-6,
    );
}

pub fn gmres_counts_whole_steps_up_to_the_limit_or_a_cancellation(options: Options) {
    let (a, b) = model();
    let options = with(gmres(options, 2), |it| it.max_iter = 3);
    let mut analysis = analyse(&a, options).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    for (cancel_at, status, steps) in [
        (9.0, Status::IterationLimit, 3),
        (1.0, Status::Cancelled, 1),
    ] {
        let (mut x, mut seen) = (vec![0.0; b.len()], Vec::new());
        let report = solver.solve_with(&b, &mut x, |step| {
            seen.push(step.iterations);
            match step.iterations == cancel_at {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            }
        });
        let report = report.unwrap();
        assert_eq!(
            (report.status, &seen[..]),
            (status, &[1.0, 2.0, 3.0][..steps])
        );
        assert_close(
            &[true_reduction(&a, &b, &x)],
            &report.history[steps - 1..],
            1e-8,
        );
    }
}

pub fn gmres_sees_wells_and_a_term(options: Options) {
    let (a, mut wells) = (chain(9), Wells::new(1, 1).unwrap());
    let well = Well {
        cells: &[0, 8],
        b: &[1.0, 2.0],
        c: &[1.0, 1.0],
        d_inverse: &[0.5],
    };
    wells.push(well).unwrap();
    let mut b = a.times(&[1.0; 9]);
    (b[0], b[8]) = (b[0] - 1.5, b[8] - 1.5);
    let mut analysis = analyse(&a, with(gmres(options, 9), |it| it.tol = 1e-12)).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut solver = solver.with_wells(&wells);

    let mut x = [0.0; 9];
    let report = solver.solve(&b, &mut x).unwrap();
    assert_eq!((report.iterations, report.restarts), (2.0, 0));
    assert_close(&x, &[1.0; 9], 1e-10);

    let mut identity = |x: &[f64], y: &mut [f64]| {
        y.copy_from_slice(x);
        Ok(())
    };
    b.iter_mut().for_each(|b| *b += 1.0);
    x.fill(0.0);
    let report = solver.with_term(&mut identity).solve(&b, &mut x).unwrap();
    assert!(report.converged && report.iterations == report.history.len() as f64);
    assert_close(&x, &[1.0; 9], 1e-10);
}
