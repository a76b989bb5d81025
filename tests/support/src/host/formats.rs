//! Inputs for the tests of storage formats and files.

use ilufab::formats::{Coo, Sparse};
use ilufab::matrix::BlockCsr;
use ilufab::opm::{Buffers, ColorOrder, Encoder, Limits};
use ilufab::{Options, Ordering, Result};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::{apply, on_reference};

pub fn coo(rows: usize, columns: usize, entries: impl IntoIterator<Item = (u32, u32, f64)>) -> Coo {
    Coo::new(rows, columns, entries.into_iter().collect()).unwrap()
}

/// Any shape, empty ones too, with stored zeros and repeats. The values add up exactly.
pub fn any_matrix() -> impl Strategy<Value = Coo> {
    let value = prop_oneof![Just(-0.0), (-8..=8).prop_map(f64::from)];
    (
        0..13_u32,
        0..13_u32,
        vec((any::<u32>(), any::<u32>(), value), 0..60),
    )
        .prop_map(|(rows, columns, entries)| {
            let within = |(row, column, value): (u32, u32, f64)| {
                Some((row.checked_rem(rows)?, column.checked_rem(columns)?, value))
            };
            coo(
                rows as usize,
                columns as usize,
                entries.into_iter().filter_map(within),
            )
        })
}

/// The shape and the sorted entries, with the bits of each value.
pub fn exactly(matrix: &impl Sparse<f64>) -> ([usize; 2], Vec<(u32, u32, u64)>) {
    let sorted = matrix.to_coo();
    let bits = sorted
        .entries()
        .iter()
        .map(|&(row, column, value)| (row, column, value.to_bits()));
    (matrix.shape().into(), bits.collect())
}

/// Full 3x3 blocks with a dominant diagonal, on the diagonal and at each of `places`.
pub fn blocks_at(rows: u32, places: impl IntoIterator<Item = (u32, u32)>) -> BlockCsr {
    let places = places.into_iter().chain((0..rows).map(|row| (row, row)));
    let triplets = places.flat_map(|(row, column)| {
        (0..9).map(move |at| {
            let (row, column) = (3 * row + at / 3, 3 * column + at % 3);
            let small = f64::from((7 * row + 11 * column) % 13 + 1) / -50.0;
            (row, column, if row == column { 40.0 } else { small })
        })
    });
    BlockCsr::from_triplets(3 * rows as usize, 3, triplets).unwrap()
}

/// [`blocks_at`] both ends of each link.
pub fn linked(rows: u32, links: impl IntoIterator<Item = (u32, u32)>) -> BlockCsr {
    blocks_at(rows, links.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]))
}

pub fn chain(rows: u32) -> BlockCsr {
    linked(rows, (1..rows).map(|row| (row - 1, row)))
}

pub fn encode(
    matrix: &BlockCsr,
    ordering: Ordering,
    limits: Limits,
) -> Result<(ColorOrder, Buffers)> {
    let order = ColorOrder::new(matrix.pattern(), ordering, &limits);
    let mut encoder = Encoder::new(matrix.pattern().clone(), order.clone(), limits)?;
    Ok((order, encoder.encode(matrix)?.clone()))
}

/// A vector of which no two entries are equal.
pub fn ramp(length: usize) -> Vec<f64> {
    (1..=length).map(|at| (at as f64).sqrt()).collect()
}

/// `M^-1 r` from the matrix, on the reference back end.
pub fn reference_apply(a: &BlockCsr, r: &[f64], options: Options) -> Vec<f64> {
    apply(a, r, on_reference(options)).unwrap()
}

/// [`crate::assert_close`] to 1e-10.
#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64]) {
    crate::assert_close(found, expected, 1e-10);
}
