//! Cycles, which the hardware counts alike on every run.

use ilufab::backend::Cycles;
use ilufab::matrix::BlockCsr;
use ilufab::{Config, Factorise, Options, Precond};
use ilufab_support::{analyse, assert_close, corpus, solve, with};

use crate::rig::*;

fn cycles((a, b): &(BlockCsr, Vec<f64>), options: Options, tol: f64, max_iter: usize) -> Cycles {
    let options = with(options, |options| {
        (options.tol, options.max_iter) = (tol, max_iter)
    });
    let report = solve(a, b, options).unwrap().1;
    assert!(report.converged || tol == 0.0);
    report.cycles.unwrap()
}

/// The cycles of one apply, whose result is checked.
fn one_apply((a, b): &(BlockCsr, Vec<f64>), options: Options) -> u64 {
    // The sweeps take as long whoever makes their blocks, and the host is quicker to simulate.
    let options = with(options, |it| it.factorise = Some(Factorise::Host));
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
    let options = with(on(Config::U280), |options| options.precond = Precond::Dilu);
    let (cycles, lanes) = (cycles(&system, options, 0.0, 1), options.config.lanes);
    assert_eq!(cycles.breakdown.values().sum::<u64>(), cycles.total);
    // Two half steps, each with every block once, on 2x2 of the 3x3 multipliers.
    let blocks = 2 * system.0.pattern().blocks();
    assert_eq!(cycles.breakdown["useful"], (blocks * 4 / 9 / lanes) as u64);
    assert!(cycles.iteration.unwrap() > (blocks / lanes) as f64);
    assert!(cycles.channel_stalls.len() == 28 && cycles.channel_stalls[1] > 0);
}

#[test]
fn the_hosts_factors_and_b_go_in_one_transfer_for_each_buffer_and_no_schedule_does() {
    let system = reservoir([20, 20, 10], 3);
    let options = with(factorising(Factorise::Host, Config::SMALL), |options| {
        options.precond = Precond::Dilu
    });
    let traffic = cycles(&system, options, 0.0, 1).traffic;
    let [rows, blocks] = [system.0.pattern().rows(), system.0.pattern().blocks()];
    // The lower triangle three times, the upper once, and the diagonal twice.
    let values = 72 * (2 * (blocks - rows) + 2 * rows) + 24 * rows;
    let near = |bytes: u64, least: usize| (least..least + (24 << 10)).contains(&(bytes as usize));
    assert!(near(traffic.to_device, values) && near(traffic.from_device, 24 * rows));
    // Three buffers of blocks, `b` and the program; the launch; the report, the log and `x`.
    assert_eq!(traffic.calls, 5 + 1 + 3);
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
    let norne = corpus::system("norne");
    assert!(one_apply(&norne, on(Config::U280)) <= 45_000);
    assert!(one_apply(&norne, on(Config::SMALL)) <= 400_000);
    let to_1e_2 = |system, config| cycles(system, on(config), 1e-2, 99);
    let solve = to_1e_2(&norne, Config::U280);
    assert!(solve.iteration.unwrap() <= 90_000.0 && solve.total - solve.factor <= 800_000);
    assert!(solve.factor <= 480_000 && solve.traffic.to_device <= 26_000_000);
    assert!(to_1e_2(&norne, Config::SMALL).iteration.unwrap() <= 1_050_000.0);
    assert!(
        to_1e_2(&corpus::system("spe9"), Config::U280)
            .iteration
            .unwrap()
            <= 26_000.0
    );
}

/// `.ci/run` skips this.
mod on_request {
    use super::*;

    #[test]
    #[ignore = "needs the matrices in ../shared, and simulates for over a minute"]
    fn norne_reaches_1e_6_in_5_5_million_cycles() {
        let solve = cycles(&corpus::system("norne"), on(Config::U280), 1e-6, 99);
        assert!(solve.total - solve.factor <= 5_500_000);
    }
}

#[test]
#[ignore = "needs the matrices in ../shared"]
fn norne_runs_through_a_window_of_under_1024_rows() {
    assert!(Config::U280_LEAN.window_rows() <= 1024);
    assert!(
        Config::KNOWN
            .iter()
            .all(|config| config.window_rows() <= 8192)
    );
    one_apply(&corpus::system("norne"), on(Config::U280_LEAN));
}

#[test]
#[ignore = "simulates for a minute, in 2 GiB"]
fn half_a_million_cells_take_at_most_0_3_cycles_a_block() {
    let system = reservoir([110, 110, 45], 3);
    assert!(system.0.pattern().rows() >= 500_000);
    let cycles = cycles(&system, factorising(Factorise::Host, Config::U280), 0.0, 2);
    assert!(cycles.iteration.unwrap() <= 0.3 * system.0.pattern().blocks() as f64);
}
