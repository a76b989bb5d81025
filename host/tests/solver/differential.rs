//! Seeded random systems: "converged" is always true, and anything else is a named failure.

use ilufab::matrix::BlockCsr;
use ilufab::{Config, ErrorKind, Options, Ordering, Precision, Precond};
use ilufab_support::*;
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Brings the first row of some diagonal blocks close to the last, or to zero if that is all.
fn weaken_pivots(a: &mut BlockCsr, random: &mut ChaCha8Rng) {
    let size = a.block_size();
    for at in a.pattern().diagonal().unwrap() {
        if random.random_bool(0.2) {
            let distance = 10.0_f64.powi(-random.random_range(4..20));
            let block = &mut a.values_mut()[at as usize * size * size..][..size * size];
            for j in 0..size {
                let near = if size == 1 {
                    0.0
                } else {
                    block[(size - 1) * size + j]
                };
                block[j] = near + distance * block[j];
            }
        }
    }
}

pub fn converged_is_always_true(mut options: Options) {
    let cases = if is_hardware(options) { 60 } else { 300 };
    let mut failures = 0;
    for seed in 0..cases {
        println!("seed {seed}");
        // One lane simulates much faster.
        if is_hardware(options) {
            options.config = if seed % 10 == 0 {
                Config::U280
            } else {
                Config::SMALL
            };
        }
        let random = &mut ChaCha8Rng::seed_from_u64(seed);
        let (rows, size) = (
            random.random_range(1..40),
            random.random_range(1..=largest_block(options) as u32),
        );
        let [a_scale, b_scale] = [(); 2].map(|()| 10.0_f64.powi(random.random_range(-100..=100)));
        let mut a = scaled_matrix(&random_matrix(random, rows, size as usize), a_scale);
        let b = scaled(&random_vector(random, a.scalar_rows()), b_scale);
        options.precond = *[Precond::Ilu0, Precond::Ilu0, Precond::Dilu, Precond::None]
            .choose(random)
            .unwrap();
        options.ordering = *[Ordering::Level, Ordering::Color].choose(random).unwrap();
        options.tol = 10.0_f64.powi(-random.random_range(2..12));
        options.max_iter = 60;

        if seed % 3 != 0 && options.factors == Precision::F64 {
            let expected = apply(&a, &b, on_reference(options)).unwrap();
            assert_close(&apply(&a, &b, options).unwrap(), &expected, 1e-10);
            let _ = solved(&a, &b, options);
            continue;
        }
        weaken_pivots(&mut a, random);
        match solve(&a, &b, options) {
            Ok((x, report)) if report.converged => assert_solves(&a, &b, &x, options.tol),
            Ok((x, report)) => {
                assert!(x.iter().all(|x| x.is_finite()));
                assert!(report.true_reduction > options.tol && report.true_reduction.is_finite());
                failures += 1;
            }
            Err(error) => {
                assert_eq!(error.kind(), ErrorKind::Numerical, "{error}");
                failures += 1;
            }
        }
    }
    assert!(failures > 0, "no system was hard enough to fail");
}
