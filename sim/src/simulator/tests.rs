use ilufab_hdl::bench::Bench;
use ilufab_hdl::prelude::W;
use ilufab_rdf::latency::{ADD, MULTIPLY};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::*;

#[allow(dead_code)]
#[path = "../../build/specimen.rs"]
pub mod specimen;

designs!(specimens, "/specimens.rs");

pub fn simulator(name: &str) -> Simulator {
    let entry = specimens::DESIGNS.iter().find(|entry| entry.0 == name);
    Simulator::of(&entry.unwrap().1)
}

/// Random words, rich in those that make carries run and comparisons tie.
pub fn operand(random: &mut ChaCha8Rng) -> [u64; 8] {
    match random.random_range(0..8) {
        0 => [[0, u64::MAX][random.random_range(0..2)]; 8],
        1 | 2 => [(); 8].map(|()| [0, 1, u64::MAX - 1, u64::MAX][random.random_range(0..4)]),
        _ => random.random(),
    }
}

pub fn pins<'a>(device: &'a mut dyn Device, name: &str) -> &'a mut [u64] {
    let words = device.port(name).unwrap().words();
    &mut device.pins()[words]
}

#[test]
fn generated_code_agrees_with_rust_hdl_on_every_construct() {
    let mut bench = Bench::new(specimen::Exerciser::new(), |block| &mut block.clock);
    let mut generated = simulator("exerciser");
    assert!(!generated.design.batches.is_empty());
    let mut random = ChaCha8Rng::seed_from_u64(1);
    for cycle in 0..3000 {
        let (a, b) = (operand(&mut random), operand(&mut random));
        (bench.a.next, bench.b.next) = (W::from_words(&a), W::from_words(&b));
        pins(&mut generated, "a").copy_from_slice(&a);
        pins(&mut generated, "b").copy_from_slice(&b);
        bench.tick();
        generated.tick().unwrap();

        macro_rules! compare {
            ($($field:ident $width:literal),*) => {$(
                for (index, signal) in bench.$field.iter().enumerate() {
                    let name = format!("{}.{index}", stringify!($field));
                    let expected = W::<$width>::from(signal.val());
                    assert_eq!(pins(&mut generated, &name), expected.words(), "{name} at {cycle}");
                }
            )*};
        }
        compare!(wide 512, medium 100, narrow 16, flags 1);
    }
}

#[test]
fn batched_floating_point_units_agree_with_the_host() {
    let mut units = simulator("floats");
    assert_eq!(units.design.batches.len(), 2);
    let [a, b, sums, products] =
        ["a.0", "b.0", "sums.0", "products.0"].map(|name| units.port(name).unwrap().offset);
    let mut random = ChaCha8Rng::seed_from_u64(2);
    let mut history = vec![];
    for _ in 0..100_000 {
        // Operands that share their top bits have exponents close enough for a sum to round.
        let pairs = [(); 11].map(|()| {
            let x: u64 = random.random();
            (
                x,
                x ^ (random.random::<u64>() >> random.random_range(0..16)),
            )
        });
        for (unit, (x, y)) in pairs.into_iter().enumerate() {
            (units.pins()[a + unit], units.pins()[b + unit]) = (x, y);
        }
        history.push(pairs);
        units.tick().unwrap();
        let mut check = |pin: usize, latency, operation: fn(f64, f64) -> f64| {
            let issued = history.len().checked_sub(latency).map(|at| history[at]);
            for (unit, (x, y)) in issued.into_iter().flatten().enumerate() {
                let expected = operation(f64::from_bits(x), f64::from_bits(y));
                let found = f64::from_bits(units.pins()[pin + unit]);
                let same = found.to_bits() == expected.to_bits();
                assert!(same || found.is_nan() && expected.is_nan(), "{x:#x} {y:#x}");
            }
        };
        check(sums, ADD, |x, y| x + y);
        check(products, MULTIPLY, |x, y| x * y);
    }
}

#[test]
fn a_configuration_that_was_not_built_is_refused() {
    let mut config = Config::U280;
    config.lanes = 2;
    let refusal = Simulator::new(&config).err();
    assert!(matches!(refusal, Some(Error::NotBuilt("u280"))));
}
