//! Real systems, against dune-istl's results.

use ilufab::ErrorKind::{Input, Numerical};
use ilufab::{Options, Precision, Precond};
use ilufab_support::corpus::{solvable, system, vector};
use ilufab_support::*;

pub fn every_system_matches_dune(options: Options) {
    for (name, facts) in &solvable() {
        println!("{name}");
        let (a, b) = system(name);
        assert_eq!(facts["block_nnz"], a.pattern().blocks());
        if a.block_size() > largest_block(options) {
            assert_refused(analyse(&a, options), Input, "block");
            continue;
        }
        let limit = if options.factors == Precision::F32 {
            1e-3
        } else {
            1e-10
        };
        assert_close(
            &apply(&a, &b, options).unwrap(),
            &vector(name, "ilu0", &a),
            limit,
        );

        // Simulating the two large systems to 1e-6 would take minutes.
        let tol = if is_hardware(options) && b.len() > 10_000 {
            "1e-2"
        } else {
            "1e-6"
        };
        let (_, report) = solved(
            &a,
            &b,
            with(options, |options| options.tol = tol.parse().unwrap()),
        );
        let [fewest, most] = [0, 1].map(|end| {
            facts["dune"][tol]["iterations_range"][end]
                .as_f64()
                .unwrap()
        });
        assert!(
            (0.8 * fewest - 0.5..=1.2 * most + 0.5).contains(&report.iterations),
            "{} iterations",
            report.iterations
        );
    }
}

/// The Python tests hold the counts against SciPy's.
pub fn gmres_solves_every_system(options: Options) {
    let options = with(crate::gmres::gmres(options, 30), |it| it.max_iter = 3000);
    for (name, facts) in &solvable() {
        let [rows, side] = ["n", "block_size"].map(|key| facts[key].as_u64().unwrap() as usize);
        // The larger ones would take minutes to simulate.
        if side > largest_block(options) || is_hardware(options) && rows > 600 {
            continue;
        }
        let (a, b) = system(name);
        let on_cpu = with(options, |options| {
            options.backend = ilufab::BackendKind::Cpu
        });
        let [found, expected] = [options, on_cpu].map(|it| solved(&a, &b, it).1.iterations);
        // It takes some 1,400 iterations, and one rounding moves that by a tenth.
        if name != "spe10m1" {
            assert!(
                (found - expected).abs() <= 0.1 * expected,
                "{name}: {found}, not {expected}"
            );
        }
    }
}

pub fn failing_systems_name_the_cause(options: Options) {
    for (name, cause) in [
        ("west0479", "structural zero pivot in block row 1:"),
        (
            "spe10m1_zero_pivot",
            "numerical zero pivot in block row 400:",
        ),
    ] {
        let (a, b) = system(name);
        assert_refused(solve(&a, &b, options), Numerical, cause);
    }
}

pub fn dilu_needs_9_to_13_iterations_on_norne(mut options: Options) {
    (options.precond, options.tol) = (Precond::Dilu, 1e-2);
    let (a, b) = system("norne");
    let iterations = solved(&a, &b, options).1.iterations;
    assert!((9.0..=13.0).contains(&iterations), "{iterations}");
}
