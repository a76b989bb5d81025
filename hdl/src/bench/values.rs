//! Words for tests' ports.

use ilufab_rdf::program::{Extent, Stream};

use crate::prelude::*;

pub fn row<const N: usize, const COUNT: usize>(values: [f64; COUNT]) -> W<N> {
    W::from_words(&values.map(f64::to_bits))
}

pub fn doubles<const N: usize>(row: W<N>) -> Vec<f64> {
    row.words().iter().copied().map(f64::from_bits).collect()
}

pub fn extent(start: usize, bursts: usize) -> W<64> {
    Stream::Slots.encode(Extent { start, bursts }).into()
}
