//! A preconditioner that is not built from the operator: a sparser matrix, or an earlier one.

use ilufab::ErrorKind::{Input, Numerical};
use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab::{Analysis, Method, Options, Ordering, Result, Settings, Solver};
use ilufab_support::*;

fn model() -> (BlockCsr, Vec<f64>) {
    Reservoir::new([4, 3, 2]).system().unwrap()
}

fn analyse_both(a: &BlockCsr, precond: &BlockCsr, options: Options) -> Result<Analysis> {
    let mut settings = Settings::from(options);
    settings.precond_pattern = Some(precond.pattern().clone());
    Analysis::with_settings(a.pattern(), a.block_size(), &settings)
}

/// Checks that the operator is `a`, and the preconditioner gives `applied` for `b`.
#[track_caller]
fn assert_is(solver: &mut Solver, a: &BlockCsr, b: &[f64], applied: &[f64]) {
    let mut x = vec![0.0; b.len()];
    solver.apply(b, &mut x).unwrap();
    assert_close(&x, applied, 1e-10);
    solver.product(b, &mut x).unwrap();
    assert_close(&x, &a.times(b), 1e-12);
    x.fill(0.0);
    let report = solver.solve(b, &mut x).unwrap();
    // On another operator, only restarts could lead to the answer.
    assert!(report.converged && report.restarts == 0, "{report:?}");
    assert_solves(a, b, &x, 1e-3);
}

pub fn the_preconditioners_pattern_may_have_fewer_blocks_or_more(options: Options) {
    let (full, b) = model();
    let near = full
        .triplets()
        .filter(|&(row, column, _)| (row / 3).abs_diff(column / 3) < 6);
    let sparser = BlockCsr::from_triplets(b.len(), 3, near).unwrap();
    assert!(sparser.pattern().blocks() < full.pattern().blocks());
    for (a, precond, method) in [
        (&full, &sparser, Method::Bicgstab),
        (&sparser, &full, Method::Gmres),
    ] {
        let options = with(options, |it| (it.method, it.tol) = (method, 1e-3));
        let mut analysis = analyse_both(a, precond, options).unwrap();
        assert_refused(analysis.factorise(a.values()), Input, "pass its values too");
        let mut solver = analysis
            .factorise_with(a.values(), precond.values())
            .unwrap();
        assert_is(
            &mut solver,
            a,
            &b,
            &apply(precond, &b, on_reference(options)).unwrap(),
        );
    }
}

pub fn both_matrices_are_renumbered_and_checked(options: Options) {
    let (a, b) = (chain(4), [1.0, 2.0, 3.0, 4.0]);
    let diagonal = matrix("1 . . .; . 2 . .; . . 4 .; . . . 8", 1);
    let options = with(options, |it| it.ordering = Ordering::Color);
    let mut analysis = analyse_both(&a, &diagonal, options).unwrap();
    for (values, kind, words) in [
        (
            &[1.0, 0.0, 1.0, 1.0][..],
            Numerical,
            "numerical zero pivot in block row 2",
        ),
        (
            &[1.0, 1.0, f64::NAN, 1.0],
            Input,
            "preconditioner, the matrix holds NaN at row 3",
        ),
        (&[1.0; 3], Input, "preconditioner's values has 3 entries"),
    ] {
        assert_refused(analysis.factorise_with(a.values(), values), kind, words);
    }
    let mut solver = analysis
        .factorise_with(a.values(), diagonal.values())
        .unwrap();
    assert_is(&mut solver, &a, &b, &[1.0, 1.0, 0.75, 0.5]);

    let holed = matrix("1 . . .; . . . .; . . 4 .; . . . 8", 1);
    let mut analysis = analyse_both(&a, &holed, options).unwrap();
    let refused = analysis.factorise_with(a.values(), holed.values());
    assert_refused(refused, Numerical, "structural zero pivot in block row 2");
    assert_refused(
        analyse_both(&a, &chain(3), options),
        Input,
        "has 3 block rows",
    );
}

pub fn new_operator_values_keep_the_factors(options: Options) {
    let ((first, b), options) = (model(), with(options, |it| it.tol = 1e-3));
    let mut later = first.clone();
    (later.values_mut().iter_mut().step_by(4)).for_each(|value| *value *= 1.001);
    let [early, late] = [&first, &later].map(|a| apply(a, &b, on_reference(options)).unwrap());
    let mut analysis = analyse(&first, options).unwrap();
    assert_refused(
        analysis.update_operator(later.values()),
        Input,
        "no matrix has been",
    );
    analysis.factorise(first.values()).unwrap();

    let mut bad = later.values().to_vec();
    bad[1] = f64::INFINITY;
    assert_refused(
        analysis.update_operator(&bad),
        Input,
        "inf at row 1, column 2",
    );
    assert_refused(analysis.resume(first.values()), Input, "were refused");
    assert_is(
        &mut analysis.update_operator(later.values()).unwrap(),
        &later,
        &b,
        &early,
    );

    assert_is(
        &mut analysis.factorise(later.values()).unwrap(),
        &later,
        &b,
        &late,
    );
    let mut solver = analysis
        .factorise_with(first.values(), later.values())
        .unwrap();
    assert_is(&mut solver, &first, &b, &late);
}

pub fn resume_refuses_any_changed_value(options: Options) {
    let (a, _) = Reservoir::new([3, 2, 1]).system().unwrap();
    for ordering in [Ordering::Level, Ordering::Color] {
        let mut analysis = analyse(&a, with(options, |it| it.ordering = ordering)).unwrap();
        let mut values = a.values().to_vec();
        analysis.factorise(&values).unwrap();
        for _ in 0..2 {
            for at in 0..values.len() {
                let mut changed = values.clone();
                changed[at] = changed[at].next_up();
                assert_refused(analysis.resume(&changed), Input, "have changed");
            }
            assert!(analysis.resume(&values.clone()).is_ok());
            values[0] *= 2.0;
            analysis.update_operator(&values).unwrap();
            assert_refused(analysis.resume(a.values()), Input, "have changed");
        }
    }
}
