//! Operands with the results that IEEE 754 demands, on which two oracles agree.

mod operands;

use rustc_apfloat::ieee::{Double, Single};
use rustc_apfloat::{Float, FloatConvert, StatusAnd};

use operands::{pairs, singles};

/// The bits of two operands and their result. A widening has only `a`.
#[derive(Clone, Copy, Debug)]
pub struct Case {
    pub a: u64,
    pub b: u64,
    result: u64,
}

impl Case {
    fn new([a, b]: [u64; 2], host: f64, software: StatusAnd<Double>) -> Self {
        let result = host.to_bits();
        let case = Self { a, b, result };
        case.check(software.value.to_bits() as u64);
        case
    }

    /// Demands every bit of the result, or any NaN for a NaN.
    pub fn check(self, found: u64) {
        let nan = |bits| f64::from_bits(bits).is_nan();
        assert!(
            found == self.result || nan(found) && nan(self.result),
            "found {found:016x} for {self:016x?}"
        );
    }
}

pub fn sums() -> impl Iterator<Item = Case> {
    binary(|a, b| a + b, |a, b| a + b)
}

pub fn products() -> impl Iterator<Item = Case> {
    binary(|a, b| a * b, |a, b| a * b)
}

pub fn quotients() -> impl Iterator<Item = Case> {
    binary(|a, b| a / b, |a, b| a / b)
}

/// Quotients of 1 and `b`.
pub fn reciprocals() -> impl Iterator<Item = Case> {
    binary(|_, b| 1.0 / b, |_, b| Double::from_u128(1).value / b)
}

pub fn widenings() -> impl Iterator<Item = Case> {
    singles().map(|bits| {
        let software = Single::from_bits(bits.into()).convert(&mut false);
        Case::new([bits.into(), 0], f32::from_bits(bits).into(), software)
    })
}

fn binary(
    host: fn(f64, f64) -> f64,
    software: fn(Double, Double) -> StatusAnd<Double>,
) -> impl Iterator<Item = Case> {
    pairs().map(move |pair| {
        let [a, b] = pair.map(f64::from_bits);
        let [x, y] = pair.map(|bits| Double::from_bits(bits.into()));
        Case::new(pair, host(a, b), software(x, y))
    })
}

/// Feeds a pipeline a case each cycle, and checks each result exactly `latency` cycles later.
pub fn check_pipeline(
    cases: impl Iterator<Item = Case>,
    count: usize,
    latency: usize,
    cycle: impl FnMut(Case) -> u64,
) {
    let cases: Vec<_> = cases.take(count + latency - 1).collect();
    let results = cases.iter().copied().map(cycle).skip(latency - 1);
    for (found, case) in results.zip(&cases) {
        case.check(found);
    }
}
