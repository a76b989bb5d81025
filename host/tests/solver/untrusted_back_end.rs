//! The solver believes only a true residual.

use ilufab::backend::{Backend, UpdateSeconds};
use ilufab::krylov::{End, Progress, Run, Stop};
use ilufab::matrix::BlockCsr;
use ilufab::{Analysis, Arrangement, Options, Ordering, Report, Result, Status};
use ilufab_support::*;

/// Claims to have solved `I x = b`, and gives `share` of the answer.
struct Boaster {
    share: f64,
    /// What it says of the true residual.
    claim: Option<f64>,
}

impl Backend for Boaster {
    fn update(&mut self, _: &[f64]) -> Result<UpdateSeconds> {
        Ok(UpdateSeconds::default())
    }

    fn apply(&mut self, _: &[f64], _: &mut [f64]) -> Result<()> {
        unreachable!("a solve only iterates")
    }

    fn product(&mut self, _: &[f64], _: &mut [f64]) -> Result<()> {
        unreachable!("a solve only iterates")
    }

    fn iterate(&mut self, b: &[f64], x: &mut [f64], _: Stop, _: &mut Progress) -> Result<Run> {
        x.copy_from_slice(&scaled(b, self.share));
        Ok(Run {
            end: End::Reached,
            half_steps: 1,
            history: vec![0.0],
        })
    }

    fn true_residual(&mut self) -> Result<Option<f64>> {
        Ok(self.claim)
    }

    fn device(&self) -> String {
        "a boaster".into()
    }
}

fn solve_by_boaster(share: f64, max_iter: usize) -> ([f64; 2], Report) {
    let (a, mut x) = (matrix("1 .; . 1", 1), [0.0; 2]);
    let options = with(Options::default(), |options| options.max_iter = max_iter);
    let arrangement = Arrangement::new(a.pattern(), 1, Ordering::Level).unwrap();
    let mut analysis = Analysis::from_parts(
        arrangement,
        Box::new(Boaster { share, claim: None }),
        &options,
    )
    .unwrap();
    let report = analysis
        .factorise(a.values())
        .unwrap()
        .solve(&[3.0, 4.0], &mut x)
        .unwrap();
    (x, report)
}

#[test]
fn a_run_that_falls_short_is_relaunched_within_the_limit() {
    let (x, report) = solve_by_boaster(0.5, 100);
    assert_eq!(
        (report.status, report.iterations, report.restarts),
        (Status::Converged, 10.0, 19)
    );
    assert_close(&x, &[3.0, 4.0], 1e-6);
    let (_, report) = solve_by_boaster(0.5, 2);
    assert_eq!(
        (report.status, report.true_reduction),
        (Status::IterationLimit, 1.0 / 16.0)
    );
}

#[test]
fn a_wrong_answer_is_named_and_dropped() {
    for (share, status) in [(-1.0, Status::Stagnated), (f64::NAN, Status::NotFinite)] {
        let (x, report) = solve_by_boaster(share, 100);
        assert_eq!(
            (x, report.status, report.true_reduction),
            ([0.0; 2], status, 1.0)
        );
    }
}

#[test]
fn a_device_may_confirm_only_a_first_run_from_zero_and_only_if_allowed() {
    let rows = 1 << 18;
    let a = BlockCsr::from_triplets(rows, 1, (0..rows as u32).map(|row| (row, row, 1.0))).unwrap();
    let converges = |claim, guess, on_host| {
        let options = with(Options::default(), |options| options.max_iter = 1);
        let arrangement = Arrangement::new(a.pattern(), 1, Ordering::Level).unwrap();
        let mut analysis = Analysis::from_parts(
            arrangement,
            Box::new(Boaster {
                share: 0.1,
                claim: Some(claim),
            }),
            &options,
        )
        .unwrap();
        if on_host {
            analysis.check_on_host();
        }
        let mut solver = analysis.factorise(a.values()).unwrap();
        solver
            .solve(&vec![1.0; rows], &mut vec![guess; rows])
            .unwrap()
            .converged
    };
    assert!(converges(1e-9, 0.0, false));
    assert!(!converges(1e-9, 0.0, true) && !converges(1e-9, 0.5, false));
    for doubtful in [0.0, 1e-3, f64::NAN] {
        assert!(!converges(doubtful, 0.0, false));
    }
}
