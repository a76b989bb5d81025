//! Which unknown of a block is the pressure.
//!
//! Fluxes cancel in the sum of a cell's block column, so the pressure's column of that sum nearly
//! vanishes. The other unknowns keep their accumulation terms.

use crate::error::{PressureError, Result};
use crate::sparse::matrix::{BlockCsr, Pattern};

/// About so many cells are looked at.
const SAMPLE: usize = 4096;
/// The pressure keeps less than this. It was below 0.09 in Flow's matrices, and others above 0.45.
const MOST: f64 = 0.25;
/// Every other unknown keeps this many times as much,
const GAP: f64 = 3.0;
/// and more than this.
const LEAST: f64 = 1e-3;

/// Whether a matrix has blocks, and one of their unknowns stands out.
pub fn shows_a_pressure(matrix: &BlockCsr) -> bool {
    let size = matrix.block_size();
    size > 1 && find(matrix.pattern(), size, matrix.values()).is_ok()
}

/// The one unknown that stands out.
pub fn find(pattern: &Pattern, size: usize, values: &[f64]) -> Result<usize, PressureError> {
    if size == 1 {
        return Ok(0);
    }
    let remainders = remainders(pattern, size, values);
    let stands_out = |&index: &usize| {
        let bound = LEAST.max(GAP * remainders[index]);
        remainders[index] < MOST && (0..size).all(|it| it == index || remainders[it] > bound)
    };
    let found = (0..size).find(stands_out);
    found.ok_or(PressureError::Unclear { remainders })
}

/// For each unknown, the median over cells of the 1-norm of its column in the sum, over that in
/// the diagonal block.
fn remainders(pattern: &Pattern, size: usize, values: &[f64]) -> Vec<f64> {
    // Runs of cells, so that the sample cannot keep to one face of a grid.
    const RUN: usize = 64;
    let (area, period) = (size * size, RUN * pattern.rows().div_ceil(SAMPLE));
    let place = |cell: usize| (cell % period < RUN).then(|| cell / period * RUN + cell % period);
    let block = |at: usize| &values[at * area..][..area];
    let mut sums = vec![0.0; pattern.rows().div_ceil(period) * RUN * area];
    for (at, &cell) in pattern.columns().iter().enumerate() {
        if let Some(place) = place(cell as usize) {
            (sums[place * area..].iter_mut().zip(block(at))).for_each(|(sum, it)| *sum += it);
        }
    }
    let median = |unknown: usize| {
        let norm = |block: &[f64]| -> f64 {
            let column = block[unknown..area].iter().step_by(size);
            column.map(|value| value.abs()).sum()
        };
        let ratio = |cell| {
            let ratio = norm(&sums[place(cell)? * area..]) / norm(block(pattern.find(cell, cell)?));
            ratio.is_finite().then_some(ratio)
        };
        let mut ratios: Vec<f64> = (0..pattern.rows()).filter_map(ratio).collect();
        ratios.sort_unstable_by(f64::total_cmp);
        ratios.get(ratios.len() / 2).copied().unwrap_or(1.0)
    };
    (0..size).map(median).collect()
}
