//! The floating-point units against IEEE 754, on rust-hdl's own evaluation. It is slow, so
//! `ilufab-sim` runs these cases on to a million.

use ilufab_hdl::bench::Bench;
use ilufab_hdl::float::{Adder, Divider, Multiplier, Reciprocal, Widener};
use ilufab_rdf::latency;
use ilufab_support::float::{self as cases, check_pipeline};

const CASES: usize = 30_000;

#[test]
fn the_adder_gives_ieee_sums() {
    let mut unit = Bench::new(Adder::default(), |unit| &mut unit.clock);
    check_pipeline(cases::sums(), CASES, latency::ADD, |case| {
        (unit.a.next, unit.b.next) = (case.a.into(), case.b.into());
        unit.tick();
        unit.sum.val().low()
    });
}

#[test]
fn the_multiplier_gives_ieee_products() {
    let mut unit = Bench::new(Multiplier::default(), |unit| &mut unit.clock);
    check_pipeline(cases::products(), CASES, latency::MULTIPLY, |case| {
        (unit.a.next, unit.b.next) = (case.a.into(), case.b.into());
        unit.tick();
        unit.product.val().low()
    });
}

#[test]
fn the_widener_gives_equal_doubles() {
    let mut unit = Bench::new(Widener::default(), |unit| &mut unit.clock);
    check_pipeline(cases::widenings(), CASES, latency::WIDEN, |case| {
        unit.narrow.next = case.a.into();
        unit.tick();
        unit.wide.val().low()
    });
}

#[test]
fn the_reciprocal_is_the_ieee_quotient_of_one() {
    let mut unit = Bench::new(Reciprocal::default(), |unit| &mut unit.clock);
    check_pipeline(cases::reciprocals(), CASES, latency::RECIPROCAL, |case| {
        unit.divisor.next = case.b.into();
        unit.tick();
        unit.quotient.val().low()
    });
}

/// Starts a division, then takes the operands away.
fn start(unit: &mut Bench<Divider>, a: u64, b: u64) {
    (unit.start.next, unit.a.next, unit.b.next) = (true, a.into(), b.into());
    unit.tick();
    (unit.start.next, unit.a.next, unit.b.next) = (false, (!b).into(), (!a).into());
}

/// The quotient of a division just started, for which `done` must rise exactly on time.
fn finish(unit: &mut Bench<Divider>) -> u64 {
    for _ in 1..latency::DIVIDE {
        assert!(!unit.done.val());
        unit.tick();
    }
    assert!(unit.done.val());
    unit.quotient.val().low()
}

#[test]
fn the_divider_gives_ieee_quotients() {
    let mut unit = Bench::new(Divider::default(), |unit| &mut unit.clock);
    for case in cases::quotients().take(5_000) {
        start(&mut unit, case.a, case.b);
        case.check(finish(&mut unit));
    }
}

#[test]
fn a_start_abandons_a_division_at_any_point_and_the_new_quotient_is_held() {
    let mut unit = Bench::new(Divider::default(), |unit| &mut unit.clock);
    let third = (1.0_f64 / 3.0).to_bits();
    for wait in 0..latency::DIVIDE {
        start(&mut unit, 5.0_f64.to_bits(), 7);
        (0..wait).for_each(|_| unit.tick());
        start(&mut unit, 1.0_f64.to_bits(), 3.0_f64.to_bits());
        assert_eq!(finish(&mut unit), third);
    }
    for _ in 0..3 * latency::DIVIDE {
        unit.tick();
        assert!(unit.done.val());
        assert_eq!(unit.quotient.val(), third);
    }
}
