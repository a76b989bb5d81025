//! The split form solves the same system as the plain one, and stops by the true residual.

use ilufab::backend::{self, Backend};
use ilufab::hardware::{Accelerator, Interpreted};
use ilufab::krylov::End;
use ilufab::matrix::{BlockCsr, norm};
use ilufab::{Analysis, Config, Precond};
use ilufab_rdf::memory::{BEAT_WORDS, ON_CHIP_BEATS};
use ilufab_sim::MemoryModel;
use ilufab_support::{assert_close, corpus, on_reference, random_matrix, random_vector, with};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::rig::*;

fn residual(a: &BlockCsr, b: &[f64], x: &[f64]) -> f64 {
    let differences = a.times(x).into_iter().zip(b).map(|(ax, b)| b - ax);
    norm(&differences.collect::<Vec<_>>())
}

fn after(backend: &mut dyn Backend, b: &[f64], half_steps: usize) -> Vec<f64> {
    let mut x = vec![0.0; b.len()];
    let run = iterate(backend, b, &mut x, (0.0, half_steps)).unwrap();
    assert_eq!((run.end, run.half_steps), (End::Limit, half_steps));
    x
}

/// Only the plain form multiplies by `A` in every half step.
fn ran_split(chip: &Accelerator) -> bool {
    chip.cycles().unwrap().sweeps["product"] == 0
}

#[test]
fn the_first_half_step_is_the_references_also_where_elimination_changes_blocks() {
    let random = &mut ChaCha8Rng::seed_from_u64(3);
    for (precond, size) in [(Precond::Ilu0, 3), (Precond::Ilu0, 2), (Precond::Dilu, 3)] {
        let a = random_matrix(random, 60, size);
        let b = random_vector(random, a.scalar_rows());
        let options = with(on(Config::U280), |options| options.precond = precond);
        let mut host = backend::new(a.pattern().clone(), size, &on_reference(options)).unwrap();
        host.update(a.values()).unwrap();
        let mut chip = simulated(&a, options, MemoryModel::default());
        assert_close(&after(&mut chip, &b, 1), &after(&mut *host, &b, 1), 1e-10);
        assert!(ran_split(&chip));
    }
}

#[test]
fn a_run_stops_on_the_true_residual_after_either_half_step() {
    let (a, b) = reservoir([6, 5, 4], 3);
    let mut chip = interpreted(&a, on(Config::U280));
    let mut parities = [false; 2];
    for digits in 1..10 {
        let (goal, mut x) = (norm(&b) * 0.1_f64.powi(digits), vec![0.0; b.len()]);
        let run = iterate(&mut chip, &b, &mut x, (goal, 99)).unwrap();
        let last = run.history[run.half_steps - 1];
        assert!(run.end == End::Reached && last <= goal);
        assert_close(&[last], &[residual(&a, &b, &x)], 1e-3);
        assert_eq!(x, after(&mut chip, &b, run.half_steps));
        parities[run.half_steps % 2] = true;
    }
    assert_eq!(parities, [true; 2]);
}

#[test]
fn vectors_beyond_the_chip_give_the_interpreters_bits() {
    let fitting = |vectors: usize| ON_CHIP_BEATS * BEAT_WORDS / 3 / vectors;
    // First the three vectors of port 1 no longer fit, and then the five gathered ones.
    for (grid, vectors) in [([20, 20, 16], 8), ([24, 24, 18], 5)] {
        let ((a, b), options) = (reservoir(grid, 3), on(Config::SMALL));
        assert!((fitting(vectors)..fitting(vectors - 3)).contains(&a.pattern().rows()));
        let mut chip = simulated(&a, options, MemoryModel::jittery(6));
        assert!(after(&mut chip, &b, 3) == after(&mut interpreted(&a, options), &b, 3));
    }
}

#[test]
fn each_form_gets_the_latest_blocks_whichever_ran_last() {
    let ((mut a, b), options) = (reservoir([5, 4, 3], 3), on(Config::SMALL));
    let mut chip = interpreted(&a, options);
    for (step, ends_plain) in [false, true, true, false].into_iter().enumerate() {
        a.values_mut()[0] *= 1.5 + step as f64;
        chip.update(a.values()).unwrap();
        assert!(
            bits(&mut chip, &b, 2).unwrap() == bits(&mut interpreted(&a, options), &b, 2).unwrap()
        );
        if ends_plain {
            chip.apply(&b, &mut b.clone()).unwrap();
        }
    }
    // A new operator under the old factors.
    let (old, mut fresh) = (a.values().to_vec(), interpreted(&a, options));
    chip.update(&old).unwrap();
    a.values_mut()[0] *= 2.0;
    chip.update_operator(a.values()).unwrap();
    fresh.update_apart(a.values(), &old).unwrap();
    assert!(after(&mut chip, &b, 3) == after(&mut fresh, &b, 3));
}

#[test]
fn a_board_without_room_for_both_forms_runs_the_plain_one() {
    let ((a, b), options) = (reservoir([12, 12, 10], 3), on(Config::SMALL));
    let splits = [1 << 20, 2 << 20].map(|bytes| {
        let mut memory = MemoryModel::default();
        memory.channel_bytes = bytes;
        let mut chip = simulated(&a, options, memory);
        after(&mut chip, &b, 1);
        ran_split(&chip)
    });
    assert_eq!(splits, [false, true]);
}

#[test]
#[ignore = "needs the matrices in ../shared"]
fn iterations_on_the_corpus_stay_within_15_percent_of_dunes_range() {
    for (name, facts) in corpus::solvable() {
        let (a, b) = corpus::system(&name);
        for tol in ["1e-2", "1e-6"] {
            let config = [Config::U280, Config::U280_B4][usize::from(a.block_size() == 4)];
            let options = with(on(config), |options| options.tol = tol.parse().unwrap());
            let board = Box::new(Interpreted::new(&config));
            let mut analysis =
                Analysis::with_transport(a.pattern(), a.block_size(), &options, board).unwrap();
            let mut solver = analysis.factorise(a.values()).unwrap();
            let report = solver.solve(&b, &mut vec![0.0; b.len()]).unwrap();
            let most = facts["dune"][tol]["iterations_range"][1].as_f64().unwrap();
            assert!(
                report.converged && report.iterations <= 1.15 * most,
                "{name}: {}",
                report.iterations
            );
        }
    }
}
