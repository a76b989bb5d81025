//! The loop on chip ends as the host's does, and says why.

use std::ops::ControlFlow;

use ilufab::backend::{self, Backend};
use ilufab::krylov::{End, Stop};
use ilufab::matrix::{BlockCsr, norm};
use ilufab::{Config, Options, Precond};
use ilufab_sim::MemoryModel;
use ilufab_support::{assert_close, assert_solves, matrix, on_reference, with};

use crate::rig::*;

fn unpreconditioned() -> Options {
    with(on(Config::SMALL), |options| options.precond = Precond::None)
}

#[track_caller]
fn assert_ends(a: &BlockCsr, b: &[f64], options: Options, stop: (f64, usize), end: End) {
    let mut host =
        backend::new(a.pattern().clone(), a.block_size(), &on_reference(options)).unwrap();
    host.update(a.values()).unwrap();
    let [mut expected_x, mut x] = [(); 2].map(|()| vec![0.0; b.len()]);
    let expected = iterate(host.as_mut(), b, &mut expected_x, stop).unwrap();
    let mut chip = simulated(a, options, MemoryModel::default());
    // An operator that is given apart keeps the plain form, whose iterates are the host's.
    chip.update_operator(a.values()).unwrap();
    let run = iterate(&mut chip, b, &mut x, stop).unwrap();
    assert_eq!((run.end, expected.end), (end, end));
    assert_eq!(run.half_steps, expected.half_steps);
    assert_close(&run.history, &expected.history, 1e-6);
    assert_close(&x, &expected_x, 1e-6);
}

#[test]
fn the_limit_and_the_goal_are_tested_after_either_half_step() {
    let (a, b) = reservoir([4, 4, 3], 3);
    for half_steps in 1..=4 {
        assert_ends(&a, &b, on(Config::SMALL), (0.0, half_steps), End::Limit);
    }
    let mut x = vec![0.0; b.len()];
    let mut plain = interpreted(&a, on(Config::SMALL));
    plain.update_operator(a.values()).unwrap();
    let run = iterate(&mut plain, &b, &mut x, (0.0, 4));
    for norm in run.unwrap().history {
        assert_ends(&a, &b, on(Config::SMALL), (1.001 * norm, 9), End::Reached);
    }
}

#[test]
fn each_breakdown_is_found() {
    // In turn `r0.v`, `t.s` and `r0.r` vanish.
    for (text, b) in [
        ("0 1; -1 0", &[1.0, 0.0][..]),
        ("1 1; 1 0", &[1.0, 0.0]),
        ("1 0 1; 1 2 0; 0 1 3", &[1.0, 0.0, 0.0]),
    ] {
        assert_ends(
            &matrix(text, 1),
            b,
            unpreconditioned(),
            (0.0, 9),
            End::Breakdown,
        );
    }
}

#[test]
fn overflow_and_nan_never_count_as_convergence() {
    let huge = matrix("1e200 1; 1 2e200", 1);
    assert_ends(
        &huge,
        &[1.0, 1.0],
        unpreconditioned(),
        (0.0, 9),
        End::NotFinite,
    );
    let mut chip = simulated(
        &matrix("2 1; 1 3", 1),
        unpreconditioned(),
        MemoryModel::default(),
    );
    for poison in [f64::NAN, f64::INFINITY] {
        let run = iterate(&mut chip, &[1.0, poison], &mut [0.0; 2], (f64::INFINITY, 9));
        assert_eq!(run.unwrap().end, End::NotFinite);
    }
}

#[test]
fn an_initial_guess_is_taken_on_chip() {
    let (a, b) = reservoir([4, 4, 3], 3);
    let mut chip = simulated(&a, on(Config::U280), MemoryModel::default());
    let mut x = vec![0.0; b.len()];
    let mut run_to = |tol: f64, x: &mut [f64]| {
        let run = iterate(&mut chip, &b, x, (tol * norm(&b), 99)).unwrap();
        assert_eq!(run.end, End::Reached);
        assert_solves(&a, &b, x, tol);
        run.half_steps
    };
    let from_zero = run_to(1e-8, &mut x.clone());
    run_to(1e-5, &mut x);
    assert_eq!(run_to(1e-4, &mut x), 0);
    assert!((1..from_zero).contains(&run_to(1e-8, &mut x)));
}

#[test]
fn progress_shows_each_norm_while_the_kernel_runs() {
    let (a, b) = reservoir([4, 4, 3], 3);
    let mut chip = simulated(&a, on(Config::SMALL), MemoryModel::default());
    let stop = Stop {
        residual: 0.0,
        half_steps: 6,
    };
    let mut run = |cancel_at| {
        let mut seen = Vec::new();
        let run = chip.iterate(
            &b,
            &mut vec![0.0; b.len()],
            stop,
            &mut |half_steps, norm| {
                seen.push(norm);
                match half_steps == cancel_at {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            },
        );
        (run.unwrap(), seen)
    };
    let ((cancelled, first), (whole, all)) = (run(2), run(0));
    assert_eq!((cancelled.end, whole.end), (End::Cancelled, End::Limit));
    assert_eq!((&first[..], &all), (&whole.history[..2], &whole.history));
}
