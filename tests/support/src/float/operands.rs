//! Operands that reach the corners of floating-point hardware.

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const FRACTION: u64 = (1 << 52) - 1;

/// Every pair of edge values, then an endless seeded mix of hard pairs for `+`, `*` and `/`.
pub fn pairs() -> impl Iterator<Item = [u64; 2]> {
    let edge_pairs = edges().flat_map(|a| edges().map(move |b| [a, b]));
    let mut rng = ChaCha8Rng::seed_from_u64(754);
    edge_pairs.chain(std::iter::repeat_with(move || hard_pair(&mut rng)))
}

/// Every exponent with the fraction's edge values, then an endless seeded mix, half subnormal.
pub fn singles() -> impl Iterator<Item = u32> {
    let edges = (0..512).flat_map(|top| [0, 1, 1 << 22, (1 << 23) - 1].map(|low| top << 23 | low));
    let mut rng = ChaCha8Rng::seed_from_u64(754);
    edges.chain(std::iter::repeat_with(move || {
        let top = rng.random::<u32>() & [0xff80_0000, 0x8000_0000][rng.random_range(0..2)];
        top | (fraction(&mut rng) >> 29) as u32
    }))
}

fn edges() -> impl Iterator<Item = u64> {
    [0, 1, 2, 1022, 1023, 1024, 2046, 2047]
        .into_iter()
        .flat_map(|exponent| [0, 1, 1 << 51, FRACTION].map(|fraction| exponent << 52 | fraction))
        .flat_map(|magnitude| [magnitude, magnitude | 1 << 63])
}

fn hard_pair(rng: &mut impl Rng) -> [u64; 2] {
    let exponent = match rng.random_range(0..8) {
        0 => 0,
        1 => rng.random_range(0..70),
        2 => rng.random_range(2040..2048),
        _ => rng.random_range(0..2048),
    };
    let a = double(rng, exponent);
    // A result to aim at: subnormal, on either edge of the normal range, or anywhere.
    let aim = match rng.random_range(0..4) {
        0 => rng.random_range(-60..4),
        1 => rng.random_range(0..2),
        2 => rng.random_range(2045..2049),
        _ => rng.random_range(1..2047),
    };
    let (x, result) = (f64::from_bits(a), f64::from_bits(double(rng, aim)));
    let gap = rng.random_range(-66..=66);
    let b = match rng.random_range(0..9) {
        0 => rng.random(),
        1 => double(rng, exponent + gap),
        2 => double(rng, exponent + gap % 3),
        3 => a ^ 1 << 63 ^ fraction(rng) >> rng.random_range(0..53),
        4 => double(rng, aim + 1023 - exponent),
        5 => double(rng, exponent + 1023 - aim),
        6 => near(rng, result - x),
        7 => near(rng, result / x),
        _ => near(rng, x / result),
    };
    if rng.random_ratio(1, 4) {
        [b, a]
    } else {
        [a, b]
    }
}

fn near(rng: &mut impl Rng, value: f64) -> u64 {
    value
        .to_bits()
        .wrapping_add_signed(rng.random_range(-2..=2))
}

fn double(rng: &mut impl Rng, exponent: i64) -> u64 {
    rng.random::<u64>() << 63 | (exponent.clamp(0, 2047) as u64) << 52 | fraction(rng)
}

/// Sparse and short fractions make ties and lone sticky bits; dense ones make long carries.
fn fraction(rng: &mut impl Rng) -> u64 {
    let [i, j, k] = [(); 3].map(|()| rng.random_range(0..53));
    let bits = match rng.random_range(0..6) {
        0 => 1 << i,
        1 => 1 << i | 1 << j | 1 << k,
        2 => FRACTION >> i << j,
        3 => rng.random::<u64>() << i,
        4 => rng.random::<u64>() >> 12 >> i,
        _ => rng.random(),
    };
    FRACTION & if rng.random_ratio(1, 4) { !bits } else { bits }
}
