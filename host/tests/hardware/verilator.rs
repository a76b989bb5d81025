//! The emitted Verilog equals the simulator at every output port in every cycle.

use std::path::Path;

use ilufab::backend::Backend;
use ilufab::hardware::{Accelerator, Simulated};
use ilufab::krylov::End;
use ilufab::matrix::{BlockCsr, norm};
use ilufab::{Config, Options, Precision};
use ilufab_hdl::verilog::Rtl;
use ilufab_sim::{Board, Device, Lockstep, MemoryModel, Simulator, Verilated};
use ilufab_support::{assert_solves, with};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use crate::rig::*;

fn in_lockstep(a: &BlockCsr, options: Options) -> Accelerator {
    let config = &options.config;
    let simulator = Simulator::new(config).unwrap();
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verilated");
    let verilog = Verilated::new(&Rtl::of_kernel(config).unwrap(), simulator.ports(), &cache);
    let pair = Lockstep::new(Box::new(simulator), Box::new(verilog.unwrap())).unwrap();
    let board = Board::with_device(Box::new(pair), MemoryModel::jittery(4)).unwrap();
    load(a, options, Simulated::on(config, board)).unwrap()
}

fn with_factors(config: Config, factors: Precision) -> Options {
    with(on(config), |options| options.factors = factors)
}

fn solve_in_lockstep(config: Config) {
    let (a, b) = reservoir([4, 4, 3], config.block);
    for factors in [Precision::F64, Precision::F32] {
        let options = with_factors(config, factors);
        let mut chip = in_lockstep(&a, options);
        assert!(
            bits(&mut chip, &b, 1).unwrap() == bits(&mut interpreted(&a, options), &b, 1).unwrap()
        );
        let mut x = vec![0.0; b.len()];
        let run = iterate(&mut chip, &b, &mut x, (1e-4 * norm(&b), 99)).unwrap();
        assert!(run.end == End::Reached && run.half_steps > 2);
        assert_solves(&a, &b, &x, 1e-4);
    }
}

/// An apply, a product and half steps: with wells, and then in the split form.
fn wells_in_lockstep(config: Config, factors: Precision) {
    let (a, b) = reservoir([5, 4, 4], config.block);
    let options = with_factors(config, factors);
    let wells = random_wells(&mut ChaCha8Rng::seed_from_u64(4), config.block, 3);
    let [found, expected] = [in_lockstep(&a, options), interpreted(&a, options)].map(|mut it| {
        it.set_wells(&wells).unwrap();
        bits(&mut it, &b, 1).unwrap()
    });
    assert!(found == expected);
    let [found, expected] = [in_lockstep(&a, on(config)), interpreted(&a, on(config))]
        .map(|mut it| bits(&mut it, &b, 2).unwrap());
    assert!(found == expected);
}

#[test]
#[ignore = "needs Verilator"]
fn the_verilog_of_u280_runs_an_apply_a_solve_and_wells_in_lockstep() {
    solve_in_lockstep(Config::U280);
    wells_in_lockstep(Config::U280, Precision::F64);
}

#[test]
#[ignore = "needs Verilator"]
fn the_verilog_of_small_runs_an_apply_a_solve_and_wells_in_lockstep() {
    solve_in_lockstep(Config::SMALL);
    wells_in_lockstep(Config::SMALL, Precision::F64);
}

#[test]
#[ignore = "needs Verilator"]
fn the_verilog_of_u280_b4_runs_4x4_blocks_and_wells_in_lockstep() {
    wells_in_lockstep(Config::U280_B4, Precision::F32);
}

/// `.ci/run` skips these, since each takes minutes to compile.
mod on_request {
    use super::*;

    #[test]
    #[ignore = "needs Verilator"]
    fn the_verilog_of_u280_wide_runs_wells_in_lockstep() {
        wells_in_lockstep(Config::U280_WIDE, Precision::F32);
    }

    #[test]
    #[ignore = "needs Verilator"]
    fn the_verilog_of_u280_lean_runs_wells_in_lockstep() {
        wells_in_lockstep(Config::U280_LEAN, Precision::F64);
    }

    #[test]
    #[ignore = "needs Verilator"]
    fn the_verilog_of_u50_runs_wells_in_lockstep() {
        wells_in_lockstep(Config::U50, Precision::F64);
    }
}
