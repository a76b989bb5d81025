//! Cycles, which the hardware counts alike on every run.

use ilufab::backend::Cycles;
use ilufab::matrix::BlockCsr;
use ilufab::{Config, Options, Precision};
use ilufab_support::{analyse, assert_close, corpus, solve, with};

use crate::rig::*;

fn system(name: &str) -> (BlockCsr, Vec<f64>) {
    let a = corpus::matrix(name);
    let b = a.times(&vec![1.0; a.scalar_rows()]);
    (a, b)
}

fn one_iteration((a, b): &(BlockCsr, Vec<f64>), options: Options) -> Cycles {
    let options = with(options, |options| {
        (options.tol, options.max_iter) = (0.0, 1)
    });
    solve(a, b, options).unwrap().1.cycles.unwrap()
}

/// The cycles of one apply, whose result is checked.
fn one_apply((a, b): &(BlockCsr, Vec<f64>), options: Options) -> u64 {
    let mut analysis = analyse(a, options).unwrap();
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut z = vec![0.0; b.len()];
    solver.apply(b, &mut z).unwrap();
    let expected = ilufab_support::apply(a, b, ilufab_support::on_reference(options));
    assert_close(&z, &expected.unwrap(), 1e-10);
    solver.cycles().unwrap().apply
}

#[test]
fn the_breakdown_adds_up_and_no_lane_does_more_than_a_block_a_cycle() {
    let system = reservoir([12, 12, 6], 2);
    let cycles = one_iteration(&system, on(Config::U280));
    assert_eq!(cycles.breakdown.values().sum::<u64>(), cycles.total);
    // Two applies and two products, each with every block once, on 2x2 of the 3x3 multipliers.
    let blocks = 4 * system.0.pattern().blocks() as u64;
    assert_eq!(cycles.breakdown["useful"], blocks * 4 / 9 / 9);
    assert!(cycles.iteration.unwrap() > blocks as f64 / 9.0);
    assert!(cycles.channel_stalls.len() == 27 && cycles.channel_stalls[0] > 0);
}

#[test]
fn a_generated_field_of_nornes_size_meets_nornes_rate() {
    let system = reservoir([38, 60, 22], 3);
    let blocks = system.0.pattern().blocks() as f64;
    assert!(one_apply(&system, on(Config::U280)) as f64 <= 0.206 * blocks);
}

#[test]
#[ignore = "needs the matrices in ../shared"]
fn norne_and_spe9_meet_their_targets() {
    let norne = system("norne");
    assert!(one_apply(&norne, on(Config::U280)) <= 66_000);
    assert!(one_apply(&norne, on(Config::SMALL)) <= 400_000);
    let iteration = |system, options| one_iteration(system, options).iteration.unwrap();
    assert!(iteration(&norne, on(Config::U280)) <= 235_000.0);
    assert!(iteration(&norne, on(Config::SMALL)) < 2_355_823.0);
    let spe9 = system("spe9");
    assert!(iteration(&spe9, on(Config::U280)) <= 65_000.0);
    let wide = with(on(Config::U280_WIDE), |options| {
        options.factors = Precision::F32
    });
    assert!(iteration(&norne, wide) < iteration(&norne, on(Config::U280)));
}

#[test]
#[ignore = "needs the matrices in ../shared"]
fn norne_runs_through_a_window_of_under_1024_rows() {
    assert!(Config::U280_LEAN.window_rows() <= 1024);
    assert!(
        Config::ALL
            .iter()
            .all(|config| config.window_rows() <= 8192)
    );
    one_apply(&system("norne"), on(Config::U280_LEAN));
}

#[test]
#[ignore = "simulates for a minute, in 2 GiB"]
fn half_a_million_cells_take_under_a_cycle_a_block() {
    let system = reservoir([110, 110, 45], 3);
    assert!(system.0.pattern().rows() >= 500_000);
    let cycles = one_iteration(&system, on(Config::U280));
    assert!(cycles.iteration.unwrap() <= system.0.pattern().blocks() as f64);
}
