//! Wells in the pressure system. Their own unknowns are eliminated, which links all cells of a well.

use std::collections::BTreeMap;

use super::weights::{Cells, Weighted, dot};
use crate::error::Result;
use crate::method::multigrid::{Links, OneThread};
use crate::sparse::matrix::MAX_BLOCK_SIZE;
use crate::sparse::memory;
use crate::sparse::wells::Wells;

/// What wells add, link by link.
#[derive(Default)]
pub struct WellTerms {
    /// The row and the column of each link, rising.
    pub links: Vec<(u32, u32)>,
    /// `-C^T D^-1 B E` of the operator's wells, with a block's column for each link. It is part of
    /// `A E`, and empty if there are none.
    pub columns: Vec<f64>,
    /// What the caller's own well equations add to the pressure matrix.
    pub scalars: Vec<f64>,
}

impl WellTerms {
    /// For the operator's `standard` wells, and the caller's `own`, which are wells of the pressure
    /// matrix.
    pub fn new(standard: &Wells, own: &Wells, index: usize) -> Result<Self> {
        // The links of one row, by their column.
        type Row = Vec<(u32, [f64; MAX_BLOCK_SIZE], f64)>;
        let mut rows = BTreeMap::<u32, Row>::new();
        for (wells, index, is_own) in [(standard, index, false), (own, 0, true)] {
            let (size, equations) = (wells.block_size(), wells.equations());
            for well in wells.iter() {
                let solve = |b: &[f64]| -> Vec<f64> {
                    let b: Vec<f64> = b[index..].iter().step_by(size).copied().collect();
                    Vec::from_iter(well.d_inverse.chunks(equations).map(|row| dot(row, &b)))
                };
                let solved: Vec<_> = well.b.chunks(equations * size).map(solve).collect();
                for (&cell, c) in well.cells.iter().zip(well.c.chunks(equations * size)) {
                    let row = rows.entry(cell).or_default();
                    memory::reserve(row, well.cells.len())?;
                    for (&other, solved) in well.cells.iter().zip(&solved) {
                        let mut column = [0.0; MAX_BLOCK_SIZE];
                        for (c, solved) in c.chunks(size).zip(solved) {
                            column
                                .iter_mut()
                                .zip(c)
                                .for_each(|(it, c)| *it -= c * solved);
                        }
                        row.push(match is_own {
                            true => (other, [0.0; MAX_BLOCK_SIZE], column[0]),
                            false => (other, column, 0.0),
                        });
                    }
                }
            }
        }
        let mut terms = Self::default();
        let size = if standard.is_empty() {
            0
        } else {
            standard.block_size()
        };
        for (cell, mut row) in rows {
            row.sort_by_key(|link| link.0);
            memory::reserve(&mut terms.columns, size * row.len())?;
            for same in row.chunk_by(|a, b| a.0 == b.0) {
                memory::push(&mut terms.links, (cell, same[0].0))?;
                memory::push(&mut terms.scalars, same.iter().map(|link| link.2).sum())?;
                let sum = |i: usize| same.iter().map(|link| link.1[i]).sum::<f64>();
                terms.columns.extend((0..size).map(sum));
            }
        }
        Ok(terms)
    }

    /// The links that have a column, with it.
    pub fn with_columns(&self, size: usize) -> impl Iterator<Item = (usize, usize, &[f64])> {
        let links = self.links.iter().zip(self.columns.chunks_exact(size));
        links.map(|(&(row, cell), column)| (row as usize, cell as usize, column))
    }

    /// Where each link is in a pattern, if all are there.
    pub fn positions(&self, pattern: &Links) -> Option<Vec<u32>> {
        let find = |&(row, column): &(u32, u32)| Some(pattern.find(row as usize, column)? as u32);
        self.links.iter().map(find).collect()
    }

    /// A pattern with these links too.
    pub fn extend(&self, pattern: &Links) -> Result<Links> {
        Links::collect(pattern.rows(), pattern.rows(), |row| {
            let first = self.links.partition_point(|link| (link.0 as usize) < row);
            let own = self.links[first..].iter();
            (own.map_while(move |link| (link.0 as usize == row).then_some(link.1)))
                .chain(pattern.row_columns(row).iter().copied())
        })
    }

    /// The pressure matrix with them, on a pattern that has their links.
    pub fn pressure_matrix(
        &self,
        cells: &Cells,
        weighted: &Weighted,
        pattern: &Links,
    ) -> Result<Vec<f64>> {
        let mut values = memory::zeros(pattern.len())?;
        weighted.assemble(cells, pattern, &mut values, &mut OneThread);
        self.add_to(pattern, &weighted.weights, &mut values);
        Ok(values)
    }

    /// Adds them to a pressure matrix whose pattern has their links.
    pub fn add_to(&self, pattern: &Links, weights: &[f64], values: &mut [f64]) {
        let size = weights.len() / pattern.rows();
        let positions = self.positions(pattern).expect("the pattern was extended");
        for (&at, scalar) in positions.iter().zip(&self.scalars) {
            values[at as usize] += scalar;
        }
        for (&at, (row, _, column)) in positions.iter().zip(self.with_columns(size)) {
            values[at as usize] += dot(&weights[row * size..], column);
        }
    }
}
