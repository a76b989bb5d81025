//! Each floating-point unit against IEEE 754, on a million operands.

use ilufab_rdf::latency::{ADD, DIVIDE, MULTIPLY, RECIPROCAL, WIDEN};
use ilufab_support::float::{self as cases, Case, check_pipeline};

use crate::Device;
use crate::simulator::tests::simulator;
use crate::verilated::tests::{rtl, verilated};

const CASES: usize = 1_000_000;

fn offsets<const N: usize>(unit: &impl Device, names: [&str; N]) -> [usize; N] {
    names.map(|name| unit.port(name).unwrap().offset)
}

fn check_binary(
    mut unit: impl Device,
    output: &str,
    latency: usize,
    cases: impl Iterator<Item = Case>,
) {
    let [a, b, output] = offsets(&unit, ["a", "b", output]);
    check_pipeline(cases, CASES, latency, |case| {
        (unit.pins()[a], unit.pins()[b]) = (case.a, case.b);
        unit.tick().unwrap();
        unit.pins()[output]
    });
}

fn check_widener(mut unit: impl Device) {
    let [narrow, wide] = offsets(&unit, ["narrow", "wide"]);
    check_pipeline(cases::widenings(), CASES, WIDEN, |case| {
        unit.pins()[narrow] = case.a;
        unit.tick().unwrap();
        unit.pins()[wide]
    });
}

fn check_reciprocal(mut unit: impl Device) {
    let [divisor, quotient] = offsets(&unit, ["divisor", "quotient"]);
    check_pipeline(cases::reciprocals(), CASES, RECIPROCAL, |case| {
        unit.pins()[divisor] = case.b;
        unit.tick().unwrap();
        unit.pins()[quotient]
    });
}

fn check_divider(mut unit: impl Device) {
    let [start, a, b, quotient, done] = offsets(&unit, ["start", "a", "b", "quotient", "done"]);
    for case in cases::quotients().take(CASES) {
        (unit.pins()[a], unit.pins()[b]) = (case.a, case.b);
        for cycle in 1..=DIVIDE {
            unit.pins()[start] = u64::from(cycle == 1);
            unit.tick().unwrap();
            assert_eq!(unit.pins()[done], u64::from(cycle == DIVIDE));
        }
        case.check(unit.pins()[quotient]);
    }
}

fn check_all<D: Device>(unit: fn(&str) -> D) {
    check_binary(unit("adder"), "sum", ADD, cases::sums());
    check_binary(unit("multiplier"), "product", MULTIPLY, cases::products());
    check_widener(unit("widener"));
    check_divider(unit("divider"));
    check_reciprocal(unit("reciprocal"));
}

#[test]
fn the_generated_units_follow_ieee_754() {
    check_all(simulator);
}

#[test]
#[ignore = "needs Verilator"]
fn the_verilog_of_the_units_follows_ieee_754() {
    check_all(|name| verilated(&rtl(name)).unwrap());
}
