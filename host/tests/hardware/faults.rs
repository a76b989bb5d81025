//! A failing board ends in an error, and the next solve on it works.

use ilufab::Config;
use ilufab::ErrorKind::{Device, Input};
use ilufab::backend::Backend;
use ilufab::hardware::{Accelerator, Simulated};
use ilufab_rdf::memory::{GATHER_PORT, SLOT_PORT};
use ilufab_sim::{Board, Fault, MemoryModel};
use ilufab_support::assert_refused;

use crate::rig::*;

const CONFIG: Config = Config::SMALL;
const SEQUENCER: usize = CONFIG.channels() - 1;

fn board(accelerator: &mut Accelerator) -> &mut Board {
    transport::<Simulated>(accelerator).board()
}

#[track_caller]
fn assert_survives(harm: impl FnOnce(&mut Accelerator), message: &str) {
    // A guess calls for the plain form, which has every vector in board memory.
    assert_survives_on(CONFIG, 1.0, harm, message);
}

#[track_caller]
fn assert_survives_on(
    config: Config,
    guess: f64,
    harm: impl FnOnce(&mut Accelerator),
    message: &str,
) {
    let (a, b) = reservoir([5, 4, 3], 3);
    let mut chip = simulated(&a, on(config), MemoryModel::default());
    let sound = bits(&mut chip, &b, 2).unwrap();
    harm(&mut chip);
    let failed = iterate(&mut chip, &b, &mut vec![guess; b.len()], (0.0, 2));
    assert_refused(failed, Device, message);
    board(&mut chip).heal();
    assert!(bits(&mut chip, &b, 2).unwrap() == sound);
}

fn inject(channel: usize, fault: Fault) -> impl FnOnce(&mut Accelerator) {
    move |chip| board(chip).inject(channel, fault).unwrap()
}

#[test]
fn an_error_response_ends_the_run() {
    for (channel, fault) in [
        (SLOT_PORT, Fault::ReadError(0)),
        (GATHER_PORT, Fault::ReadError(20)),
        (GATHER_PORT, Fault::WriteError(7)),
        (SEQUENCER, Fault::ReadError(1)),
        (SEQUENCER, Fault::WriteError(0)),
        (SEQUENCER, Fault::WriteError(1)),
    ] {
        assert_survives(inject(channel, fault), "AXI error response");
    }
}

#[test]
fn the_watchdog_ends_a_run_whose_memory_never_answers() {
    for (channel, after) in [
        (SLOT_PORT, 0),
        (GATHER_PORT, 3000),
        (SEQUENCER, 0),
        (SEQUENCER, 3000),
    ] {
        let cycles = None;
        assert_survives(
            inject(channel, Fault::Silence { after, cycles }),
            "watchdog",
        );
    }
}

#[test]
fn a_write_that_outlasts_its_launch_spoils_no_later_solve() {
    for after in (1000..5000).step_by(500) {
        let cycles = None;
        let silence = Fault::Silence { after, cycles };
        assert_survives(inject(GATHER_PORT, silence), "watchdog");
    }
}

#[test]
fn the_split_form_survives_faults_also_in_the_channel_that_the_sequencer_shares() {
    let (shared, cycles) = (Config::U280.channels() - 1, None);
    for (channel, fault, message) in [
        (0, Fault::WriteError(1), "AXI error response"),
        (shared, Fault::ReadError(1), "AXI error response"),
        (shared, Fault::ReadError(30), "AXI error response"),
        (shared, Fault::WriteError(0), "AXI error response"),
        (
            shared,
            Fault::Silence {
                after: 3000,
                cycles,
            },
            "watchdog",
        ),
    ] {
        assert_survives_on(Config::U280, 0.0, inject(channel, fault), message);
    }
}

#[test]
fn a_pause_shorter_than_the_watchdogs_limit_changes_nothing() {
    let (a, b) = reservoir([5, 4, 3], 3);
    let mut chip = simulated(&a, on(CONFIG), MemoryModel::default());
    let sound = bits(&mut chip, &b, 2).unwrap();
    let (after, cycles) = (500, Some(20_000));
    inject(GATHER_PORT, Fault::Silence { after, cycles })(&mut chip);
    assert!(bits(&mut chip, &b, 2).unwrap() == sound);
}

#[test]
fn a_corrupt_schedule_ends_the_run() {
    // Each buffer starts with its part of the lower sweep's schedule.
    let change = |port: usize, bits: u64| {
        move |chip: &mut Accelerator| {
            let address = transport::<Simulated>(chip).address(port).unwrap();
            board(chip).buffer_mut(address).unwrap()[0] ^= bits;
        }
    };
    assert_survives(change(SLOT_PORT, 1 << 3), "instruction is corrupt");
    assert_survives(
        change(ilufab_rdf::memory::LIST_PORT, 1),
        "instruction is corrupt",
    );
    // Two bits keep the parity, and send the gather outside its buffer.
    assert_survives(
        change(ilufab_rdf::memory::LIST_PORT, 3 << 18),
        "AXI error response",
    );
}

#[test]
fn a_bitstream_of_another_configuration_is_refused() {
    let (a, _) = reservoir([3, 3, 3], 3);
    let other = Board::new(&Config::U280_LEAN, MemoryModel::default()).unwrap();
    let config = Config {
        name: "wider",
        result_rows: 96,
        ..Config::U280_LEAN
    };
    let loaded = load(&a, on(config), Simulated::on(&config, other));
    assert_refused(loaded, Device, "holds u280-lean");
}

#[test]
fn a_matrix_beyond_the_board_is_refused_with_limit_and_need() {
    let (a, _) = reservoir([8, 8, 8], 3);
    let mut memory = MemoryModel::default();
    memory.channel_bytes = 1 << 16;
    let loaded = load(&a, on(CONFIG), Simulated::new(&CONFIG, memory).unwrap());
    let message = loaded.err().unwrap().to_string();
    assert!(
        message.contains("it needs 2") && message.contains("limit is 65536"),
        "{message}"
    );
    let (a, _) = reservoir([2, 2, 2], 4);
    let loaded = load(&a, on(CONFIG), Simulated::new(&CONFIG, memory).unwrap());
    assert_refused(
        loaded,
        Input,
        "at most 3, and the matrix needs 4; use the configuration u280-b4",
    );
}

#[test]
fn a_newton_step_uploads_no_schedule() {
    let (mut a, b) = reservoir([5, 4, 3], 3);
    let mut chip = simulated(&a, on(CONFIG), MemoryModel::default());
    let first = bits(&mut chip, &b, 2).unwrap();
    // If the host's copy of the schedule were sent again, the kernel would find it corrupt.
    for port in [SLOT_PORT, ilufab_rdf::memory::LIST_PORT] {
        chip.transport().host()[port][0] ^= 1;
    }
    a.values_mut().iter_mut().for_each(|value| *value *= 3.0);
    chip.update(a.values()).unwrap();
    let second = bits(&mut chip, &b, 2).unwrap();
    assert!(second != first && second == bits(&mut interpreted(&a, on(CONFIG)), &b, 2).unwrap());
}
