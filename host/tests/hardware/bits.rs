//! The simulated hardware equals the interpreter in every bit, whatever memory's timing.

use ilufab::backend::{self, Backend};
use ilufab::matrix::norm;
use ilufab::{
    Arrangement, Config, Method, Ordering, Precision, Precond, krylov::End, matrix::BlockCsr,
};
use ilufab_sim::MemoryModel;
use ilufab_support::{assert_close, on_reference, random_matrix, random_vector, with};
use proptest::prelude::*;
use proptest::sample::select;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::rig::*;

/// A random system in the order that a back end would see.
fn system(seed: u64, rows: u32, block_size: usize, ordering: Ordering) -> (BlockCsr, Vec<f64>) {
    let random = &mut ChaCha8Rng::seed_from_u64(seed);
    let a = random_matrix(random, rows, block_size);
    let mut order = Arrangement::new(a.pattern(), block_size, ordering).unwrap();
    let values = order.values(a.values()).unwrap().to_vec();
    let a = BlockCsr::new(order.pattern().clone(), block_size, values).unwrap();
    let b = random_vector(random, a.scalar_rows());
    (a, b)
}

fn orderings() -> impl Strategy<Value = Ordering> {
    select(&[Ordering::Level, Ordering::Color][..])
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn random_patterns_give_the_interpreters_bits_under_random_stalls(
        seed: u64,
        rows in 1..900_u32,
        config in select(Config::KNOWN),
        smaller in 0..3_usize,
        ordering in orderings(),
        precond in select(&[Precond::Ilu0, Precond::Dilu, Precond::None][..]),
        factors in select(&[Precision::F64, Precision::F32][..]),
    ) {
        let (a, b) = system(seed, rows, config.block - smaller, ordering);
        let options = with(on(config), |options| (options.precond, options.factors) = (precond, factors));
        assert_same_bits(&a, &b, options, MemoryModel::jittery(seed));
    }

    #[test]
    fn the_interpreter_agrees_with_the_reference_beyond_the_window(
        seed: u64,
        rows in 1..12_000_u32,
        config in select(Config::KNOWN),
        ordering in orderings(),
    ) {
        let (a, b) = system(seed, rows, config.block, ordering);
        let mut accelerator = interpreted(&a, on(config));
        let mut z = vec![0.0; b.len()];
        accelerator.apply(&b, &mut z).unwrap();
        assert_close(&z, &ilufab_support::apply(&a, &b, on_reference(on(config))).unwrap(), 1e-10);
        accelerator.product(&b, &mut z).unwrap();
        assert_close(&z, &a.times(&b), 1e-10);
    }
}

#[test]
fn every_configuration_gives_the_interpreters_bits_in_both_precisions() {
    for &config in Config::KNOWN {
        let (a, b) = reservoir([7, 6, 5], config.block);
        for factors in [Precision::F64, Precision::F32] {
            let options = with(on(config), |options| options.factors = factors);
            assert_same_bits(&a, &b, options, MemoryModel::default());
        }
    }
}

#[test]
fn results_that_left_the_window_are_gathered_after_their_writes() {
    let config = Config::U280_LEAN;
    let (a, b) = system(5, 2 * config.window_rows() as u32, 3, Ordering::Level);
    assert_same_bits(&a, &b, on(config), MemoryModel::jittery(5));
}

#[test]
fn a_whole_solve_gives_the_interpreters_x_and_norms() {
    let ((a, b), options) = (reservoir([6, 6, 4], 3), on(Config::U280));
    let solve = |mut accelerator| {
        let mut x = vec![0.0; b.len()];
        let run = iterate(&mut accelerator, &b, &mut x, (1e-6 * norm(&b), 200)).unwrap();
        (run, x)
    };
    let expected = solve(interpreted(&a, options));
    assert!(expected.0.end == End::Reached && expected.0.half_steps > 8);
    for memory in [MemoryModel::default(), MemoryModel::jittery(1)] {
        assert_eq!(solve(simulated(&a, options, memory)), expected);
    }
}

#[test]
fn wells_that_come_and_go_give_the_interpreters_bits_and_the_references_product() {
    let random = &mut ChaCha8Rng::seed_from_u64(2);
    for (config, size) in [(Config::U280, 3), (Config::U280_B4, 4), (Config::SMALL, 2)] {
        let ((a, b), options) = (reservoir([5, 5, 3], size), on(config));
        let mut host = backend::new(a.pattern().clone(), size, &on_reference(options)).unwrap();
        host.update(a.values()).unwrap();
        let mut chip = simulated(&a, options, MemoryModel::jittery(2));
        let mut software = interpreted(&a, options);
        // The same cells with new values, then so many that the buffers grow, then none.
        for count in [2, 2, 40, 0] {
            let wells = random_wells(random, size, count);
            let [mut found, mut expected] = [(); 2].map(|()| vec![0.0; b.len()]);
            host.set_wells(&wells)
                .and_then(|()| host.product(&b, &mut expected))
                .unwrap();
            software
                .set_wells(&wells)
                .and_then(|()| software.product(&b, &mut found))
                .unwrap();
            assert_close(&found, &expected, 1e-12);
            chip.set_wells(&wells).unwrap();
            assert!(bits(&mut chip, &b, 1).unwrap() == bits(&mut software, &b, 1).unwrap());
        }
    }
}

#[test]
fn recorded_programs_give_the_interpreters_bits() {
    for (config, steps) in [(Config::SMALL, 30), (Config::U280_B4, 4)] {
        let (a, b) = reservoir([4, 3, 2], config.block);
        // The basis outgrows the buffers, and the later steps' operations one program.
        let options = with(on(config), |it| {
            (it.method, it.precond) = (Method::Gmres, Precond::Jacobi)
        });
        let expected = bits(&mut interpreted(&a, options), &b, steps).unwrap();
        let mut chip = simulated(&a, options, MemoryModel::jittery(3));
        assert!(bits(&mut chip, &b, steps).unwrap() == expected);
        let cycles = chip.cycles().unwrap();
        assert!(cycles.breakdown["vector"] > 0 && cycles.iteration.is_none());
    }
}
