//! Groups strongly linked rows. Each group is one row of the next level.

use super::links::Links;
use crate::error::Result;
use crate::sparse::memory;

/// The aggregate of a row that has none, and is left to the smoother.
pub const ALONE: u32 = u32::MAX;

/// A link counts as stronger than another only by this factor, so that rounding, which differs
/// between devices, does not decide among equal ones.
const CLEARLY: f64 = 1.0001;

/// A row without strong links still follows neighbours that make up this much of its diagonal.
/// Those are tight cells among open ones, which the coarse level would otherwise take for a boundary.
const DEPENDENT: f64 = 0.1;

pub struct Aggregates {
    pub count: usize,
    pub of_row: Vec<u32>,
    /// For each entry of the matrix.
    pub is_strong: Vec<bool>,
}

impl Aggregates {
    /// A link is strong above `threshold` times the geometric mean of its two diagonal entries.
    pub fn new(matrix: &Links, diagonal: &[u32], values: &[f64], threshold: f64) -> Result<Self> {
        let rows = matrix.rows();
        let roots = memory::collect(diagonal.iter().map(|&at| values[at as usize].abs().sqrt()))?;
        let mut is_strong = memory::zeros(matrix.len())?;
        for row in 0..rows {
            for at in matrix.row(row) {
                let column = matrix.columns[at] as usize;
                is_strong[at] =
                    column != row && values[at].abs() > threshold * roots[row] * roots[column];
            }
        }
        let strong = |row| {
            let links = matrix.row(row).filter(|&at| is_strong[at]);
            links.map(|at| (matrix.columns[at] as usize, values[at].abs()))
        };

        // A row whose strong neighbours are all free starts an aggregate with them.
        let (mut cores, mut count) = (memory::filled(ALONE, rows)?, 0);
        for row in 0..rows {
            let is_free = cores[row] == ALONE && strong(row).all(|(it, _)| cores[it] == ALONE);
            if is_free && strong(row).next().is_some() {
                cores[row] = count;
                strong(row).for_each(|(other, _)| cores[other] = count);
                count += 1;
            }
        }
        let join = |row: usize| {
            let mut best = (cores[row], 0.0);
            for (other, strength) in strong(row).filter(|_| cores[row] == ALONE) {
                if cores[other] != ALONE && strength > CLEARLY * best.1 {
                    best = (cores[other], strength);
                }
            }
            best.0
        };
        let mut of_row = memory::collect((0..rows).map(join))?;
        for row in 0..rows {
            if of_row[row] != ALONE {
                continue;
            }
            let mut best = 0.0;
            for at in matrix.row(row).filter(|&at| at != diagonal[row] as usize) {
                let (aggregate, strength) = (of_row[matrix.columns[at] as usize], values[at].abs());
                is_strong[at] = strength > DEPENDENT * roots[row].powi(2);
                if is_strong[at] && aggregate != ALONE && strength > CLEARLY * best {
                    (of_row[row], best) = (aggregate, strength);
                }
            }
        }
        // The smoother alone solves a level without strong links. One row spares devices an empty level.
        if count == 0 {
            (of_row[0], count) = (0, 1);
        }
        Ok(Self {
            count: count as usize,
            of_row,
            is_strong,
        })
    }
}
