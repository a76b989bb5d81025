//! The parts of the units, each alone. `tests/float` holds whole units to IEEE 754.

use super::header::Header;
use super::leading_zeros::LeadingZeros;
use super::normaliser::Normaliser;
use super::product::Product;
use super::rounder::Rounder;
use super::scaler::Scaler;
use super::sticky_shift::StickyShift;
use super::unpack::Unpack;
use crate::bench::{Bench, settle};
use crate::prelude::*;

fn header(exponent: i64) -> W<16> {
    ((exponent << 3) as u64).into()
}

#[test]
fn a_header_has_its_exponent_above_its_flags() {
    let mut block = Header::default();
    (block.exponent.next, block.nan.next, block.sign.next) = (0x1abc.into(), true, true);
    settle(&mut block);
    assert_eq!(block.word.val(), 0x1abc << 3 | 0b101);
}

#[test]
fn leading_zeros_are_counted_whatever_follows_the_first_one() {
    let mut block = LeadingZeros::default();
    let words = (0..64).flat_map(|zeros| [1 << 63, u64::MAX].map(|word| word >> zeros));
    for word in words.chain([0]) {
        block.word.next = word.into();
        settle(&mut block);
        assert_eq!(block.count.val(), u64::from(word.leading_zeros().min(63)));
    }
}

#[test]
fn a_sticky_shift_remembers_a_one_that_fell_off() {
    let mut block = StickyShift::<8>::default();
    for (places, shifted) in [(0, 0x84), (2, 0x21), (1, 0x42), (4, 0x09), (127, 1)] {
        (block.word.next, block.places.next) = (0x84.into(), places.into());
        settle(&mut block);
        assert_eq!(block.shifted.val(), shifted);
    }
}

#[test]
fn unpacking_tells_the_classes_apart_and_doubles_a_subnormal() {
    let unpack = |value: f64| {
        let mut block = Unpack::default();
        block.value.next = value.to_bits().into();
        settle(&mut block);
        let flags = [block.sign, block.zero, block.infinite, block.nan].map(|f| u8::from(f.val()));
        (
            flags,
            block.exponent.val().low(),
            block.significand.val().low(),
        )
    };
    assert_eq!(unpack(-1.5), ([1, 0, 0, 0], 1023, 3 << 51));
    assert_eq!(unpack(f64::from_bits(5)), ([0, 0, 0, 0], 0, 10));
    assert_eq!(unpack(0.0), ([0, 1, 0, 0], 0, 0));
    assert_eq!(unpack(f64::INFINITY).0, [0, 0, 1, 0]);
    assert_eq!(unpack(f64::NAN).0, [0, 0, 0, 1]);
}

#[test]
fn the_normaliser_shifts_to_the_top_or_to_its_stop_in_two_cycles() {
    let mut block = Bench::new(Normaliser::default(), |block| &mut block.clock);
    let seen = [0, 1 << 52, 0].map(|stop| {
        (block.header.next, block.significand.next) = (header(100), (3 << 45).into());
        block.stop.next = stop.into();
        block.tick();
        (
            block.normal_header.val(),
            block.normal_significand.val().low(),
        )
    });
    assert_eq!(seen[1..], [(header(90), 3 << 55), (header(96), 3 << 49)]);
}

#[test]
fn the_product_is_exact_after_four_cycles() {
    const MOST: u64 = (1 << 53) - 1;
    let pairs = [
        (MOST, MOST),
        (0x12_3456_789a_bcde, 0x1f_edcb_a987_6543),
        (0, 0),
        (0, 0),
        (0, 0),
    ];
    let mut block = Bench::new(Product::default(), |block| &mut block.clock);
    let seen = pairs.map(|(a, b)| {
        (block.a.next, block.b.next) = (a.into(), b.into());
        block.tick();
        block.product.val()
    });
    for (found, (a, b)) in seen.into_iter().skip(3).zip(pairs) {
        assert_eq!(found, W::from(a) * b);
    }
}

#[test]
fn the_rounder_takes_ties_to_even_and_overflows_to_infinity_in_one_cycle() {
    let mut block = Bench::new(Rounder::default(), |block| &mut block.clock);
    let mut round = |exponent, significand: u64| {
        (block.header.next, block.significand.next) = (header(exponent), significand.into());
        block.tick();
        f64::from_bits(block.value.val().low())
    };
    assert_eq!(round(1023, 1 << 54 | 0b010), 1.0);
    assert_eq!(round(1023, 1 << 54 | 0b011), 1.0 + f64::EPSILON);
    assert_eq!(round(1023, 1 << 54 | 0b110), 1.0 + 2.0 * f64::EPSILON);
    assert_eq!(round(2046, (1 << 55) - 1), f64::INFINITY);
}

#[test]
fn the_scaler_reaches_the_subnormals_in_four_cycles() {
    for (exponent, value) in [(1023, 3.0), (-2, 0.375 * f64::MIN_POSITIVE)] {
        let mut block = Bench::new(Scaler::<108>::default(), |block| &mut block.clock);
        (block.header.next, block.places.next) = (header(exponent), 9.into());
        block.tick();
        (block.header.next, block.places.next) = (0.into(), 0.into());
        block.significand.next = W::from(3) << (54 + 9);
        block.tick();
        block.significand.next = 0.into();
        block.ticks(2);
        assert_eq!(block.value.val(), f64::to_bits(value));
    }
}
