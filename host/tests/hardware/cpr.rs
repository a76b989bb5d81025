//! CPR as a program.

use ilufab::backend::Backend;
use ilufab::generate::laplacian;
use ilufab::krylov::End;
use ilufab::matrix::norm;
use ilufab::{Config, Precond};
use ilufab_sim::MemoryModel;
use ilufab_support::{apply, assert_close, assert_solves, corpus, on_reference, with};

use crate::rig::*;

#[test]
fn cpr_gives_the_interpreters_bits_under_random_stalls() {
    for (config, seed) in [Config::U280, Config::U280_B4, Config::U280_LEAN]
        .into_iter()
        .zip(1..)
    {
        let (a, b) = reservoir([9, 8, 6], config.block);
        let options = with(on(config), |options| options.precond = Precond::Cpr);
        assert_same_bits(&a, &b, options, MemoryModel::jittery(seed));
    }
}

#[test]
fn multigrid_of_three_levels_gives_the_interpreters_bits() {
    let (a, b) = (laplacian(&[48, 48]).unwrap(), [1.0; 48 * 48]);
    let options = with(on(Config::U280), |options| options.precond = Precond::Amg);
    assert_same_bits(&a, &b, options, MemoryModel::jittery(4));
}

#[test]
fn the_interpreter_equals_the_reference_beyond_the_window_and_after_a_rebuild() {
    let (a, b) = reservoir([30, 30, 20], 3);
    for &config in Config::KNOWN {
        let options = with(on(config), |options| options.precond = Precond::Cpr);
        let (mut accelerator, mut z) = (interpreted(&a, options), vec![0.0; b.len()]);
        accelerator.control().unwrap().wants_rebuild = true;
        accelerator.update(a.values()).unwrap();
        accelerator.apply(&b, &mut z).unwrap();
        assert_close(&z, &apply(&a, &b, on_reference(options)).unwrap(), 1e-9);
    }
}

#[test]
#[ignore = "needs the matrices in ../shared"]
fn the_interpreter_solves_norne_within_its_limit() {
    let (a, b) = corpus::system("norne");
    let options = with(on(Config::U280), |options| options.precond = Precond::Cpr);
    let (mut accelerator, mut x) = (interpreted(&a, options), vec![0.0; b.len()]);
    let run = iterate(&mut accelerator, &b, &mut x, (1e-6 * norm(&b), 16)).unwrap();
    assert_eq!(run.end, End::Reached);
    assert_solves(&a, &b, &x, 1e-6);
}
