use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

use super::*;
use crate::Lockstep;
use crate::simulator::tests::{operand, simulator, specimen};

pub fn rtl(name: &str) -> Rtl {
    let (_, block) = specimen::all().into_iter().find(|s| s.0 == name).unwrap();
    Rtl::of_block(&*block, name).unwrap()
}

pub fn verilated(rtl: &Rtl) -> Result<Verilated, Error> {
    let cache = Path::new(env!("OUT_DIR")).join("verilated");
    Verilated::new(rtl, simulator(&rtl.top).ports(), &cache)
}

/// Runs the generated simulator and the Verilog on the same random inputs.
fn lockstep(rtl: &Rtl) -> Result<(), Error> {
    let mut pair = Lockstep::new(Box::new(simulator(&rtl.top)), Box::new(verilated(rtl)?))?;
    let mut random = ChaCha8Rng::seed_from_u64(3);
    (0..20_000).try_for_each(|_| {
        for port in pair.ports().iter().filter(|port| port.is_input) {
            let words = &mut pair.pins()[port.words()];
            words.copy_from_slice(&operand(&mut random)[..words.len()]);
        }
        pair.tick()
    })
}

#[test]
#[ignore = "needs Verilator"]
fn the_verilog_agrees_with_generated_code_on_every_construct() {
    lockstep(&rtl("exerciser")).unwrap();
}

#[test]
#[ignore = "needs Verilator"]
fn the_verilog_of_the_floating_point_units_agrees_with_generated_code() {
    lockstep(&rtl("floats")).unwrap();
}

#[test]
#[ignore = "needs Verilator"]
fn lockstep_catches_a_planted_difference() {
    let mut rtl = rtl("exerciser");
    let top = &mut rtl.files.last_mut().unwrap().text;
    // Wrong for one value of 256.
    *top = top.replace("8'd200 <", "8'd201 <");
    match lockstep(&rtl) {
        Err(Error::Mismatch { port, cycle, .. }) => assert!(port == "flags.3" && cycle > 1),
        other => panic!("not caught: {other:?}"),
    }
}

#[test]
fn the_verilog_is_the_same_on_every_run_and_has_a_module_for_each_kind() {
    let [first, second] = [(); 2].map(|()| rtl("exerciser"));
    assert_eq!(first, second);
    let names: Vec<_> = first.files.iter().map(|file| &*file.name).collect();
    let expected = [
        "exerciser_store_mixers.v",
        "exerciser_store_ram.v",
        "exerciser_store_delay.v",
        "exerciser_first_store.v",
        "exerciser_first.v",
        "exerciser_rest_store.v",
        "exerciser_rest.v",
        "exerciser.v",
    ];
    assert_eq!(names, expected);
}
