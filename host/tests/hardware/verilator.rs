//! The emitted Verilog equals the simulator at every output port in every cycle.

use std::path::Path;

use ilufab::Config;
use ilufab::hardware::Simulated;
use ilufab::krylov::End;
use ilufab::matrix::norm;
use ilufab_hdl::verilog::Rtl;
use ilufab_sim::{Board, Device, Lockstep, MemoryModel, Simulator, Verilated};
use ilufab_support::{assert_solves, with};

use crate::rig::*;

fn solve_in_lockstep(config: Config) {
    let (a, b) = reservoir([4, 4, 3], config.block);
    for factors in [ilufab::Precision::F64, ilufab::Precision::F32] {
        let simulator = Simulator::new(&config).unwrap();
        let cache = Path::new(env!("CARGO_TARGET_TMPDIR")).join("verilated");
        let verilog = Verilated::new(&Rtl::of_kernel(&config).unwrap(), simulator.ports(), &cache);
        let pair = Lockstep::new(Box::new(simulator), Box::new(verilog.unwrap())).unwrap();
        let board = Board::with_device(Box::new(pair), MemoryModel::jittery(4)).unwrap();
        let options = with(on(config), |options| options.factors = factors);
        let mut chip = load(&a, options, Simulated::on(&config, board)).unwrap();
        assert!(
            bits(&mut chip, &b, 1).unwrap() == bits(&mut interpreted(&a, options), &b, 1).unwrap()
        );
        let mut x = vec![0.0; b.len()];
        let run = iterate(&mut chip, &b, &mut x, (1e-4 * norm(&b), 99)).unwrap();
        assert!(run.end == End::Reached && run.half_steps > 2);
        assert_solves(&a, &b, &x, 1e-4);
    }
}

#[test]
#[ignore = "needs Verilator"]
fn the_verilog_of_u280_runs_an_apply_and_a_solve_in_lockstep() {
    solve_in_lockstep(Config::U280);
}
