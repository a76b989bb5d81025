//! The weights that make one pressure equation of a cell's equations, and the pressure matrix.

use std::array::from_fn;
use std::ops::Range;

use crate::error::Result;
use crate::method::factor::invert;
use crate::method::multigrid::{Links, Workers};
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::{Block, blocks, with_block_size};
use crate::sparse::pages::Pages;
use crate::sparse::prefetch::prefetch_ends;

/// How many blocks ahead the sums fetch.
const AHEAD: usize = 64;

/// A block pattern by rows and by columns.
pub struct Cells {
    pub block_size: usize,
    pub links: Links,
    pub diagonal: Vec<u32>,
    /// Where each column begins in `by_column`, and then where the last one ends.
    pub column_starts: Vec<u32>,
    /// The positions of the blocks, column by column.
    pub by_column: Vec<u32>,
}

impl Cells {
    pub fn new(pattern: &Pattern, block_size: usize) -> Result<Self> {
        let links = Links::of(pattern)?;
        let (transposed, by_column) = links.transposed(links.rows())?;
        Ok(Self {
            block_size,
            diagonal: links.diagonal()?,
            column_starts: transposed.starts,
            by_column,
            links,
        })
    }

    /// True-IMPES weights without the simulator's help: they cancel all but the pressure in the
    /// sum of the block column.
    #[inline(always)]
    fn weights<const B: usize>(&self, values: &[Block<B>], cell: usize, index: usize) -> [f64; B] {
        let own = &values[self.diagonal[cell] as usize];
        let column = self.column_starts[cell] as usize..self.column_starts[cell + 1] as usize;
        let mut sum = [[0.0; B]; B];
        for at in column {
            // A column's last blocks lie a whole layer of the grid ahead.
            if let Some(&later) = self.by_column.get(at + AHEAD) {
                prefetch_ends(&values[later as usize]);
            }
            let terms = values[self.by_column[at] as usize].as_flattened();
            (sum.as_flattened_mut().iter_mut().zip(terms)).for_each(|(sum, term)| *sum += term);
        }
        // The pressure's column sets only their scale, and in the sum it is nearly zero.
        let sum = from_fn(|i| from_fn(|j| if j == index { own[i][j] } else { sum[i][j] }));
        match invert::<B>(&sum).or_else(|| invert(own)) {
            Some(inverse) => inverse[index],
            None => from_fn(|i| f64::from(i == index)),
        }
    }
}

/// What brings a cell's weights to a largest entry of 1, and makes the pressure matrix's diagonal
/// positive. `block` is the cell's diagonal block.
#[inline(always)]
pub fn scale(weights: &[f64], block: &[f64], index: usize) -> f64 {
    let (mut largest, mut diagonal) = (f64::MIN_POSITIVE, 0.0);
    for (row, weight) in weights.iter().enumerate() {
        largest = largest.max(weight.abs());
        diagonal += weight * block[row * weights.len() + index];
    }
    if diagonal < 0.0 {
        -1.0 / largest
    } else {
        1.0 / largest
    }
}

/// All that CPR's first stage takes from a matrix.
pub struct Weighted {
    /// `W`: a weight for each equation.
    pub weights: Pages,
    /// `A E`: the pressure's column of each block.
    pub columns: Pages,
}

impl Weighted {
    pub fn new(cells: &Cells) -> Result<Self> {
        Ok(Self {
            weights: Pages::new(cells.links.rows() * cells.block_size)?,
            columns: Pages::new(cells.links.len() * cells.block_size)?,
        })
    }

    /// Takes a matrix's values, and the caller's weights if there are any.
    pub fn take(
        &mut self,
        cells: &Cells,
        (values, index, given): (&[f64], usize, Option<&[f64]>),
        workers: &mut impl Workers,
    ) {
        let (links, size) = (&cells.links, cells.block_size);
        let arrays = [&mut self.weights[..], &mut self.columns[..]];
        let starts = |row| [row * size, links.start(row) * size];
        workers.fill(links.rows(), arrays, starts, |rows, [weights, columns]| {
            with_block_size!(size, B => {
                let (values, columns) = (blocks::<B>(values), columns.as_chunks_mut::<B>().0);
                for (cell, weights) in rows.clone().zip(weights.as_chunks_mut::<B>().0) {
                    let found = match given {
                        Some(given) => given.as_chunks().0[cell],
                        None => cells.weights(values, cell, index),
                    };
                    let own = values[cells.diagonal[cell] as usize].as_flattened();
                    let scale = scale(&found, own, index);
                    *weights = found.map(|weight| weight * scale);
                    let columns = &mut columns[links.row_after(rows.start, cell)];
                    for (column, block) in columns.iter_mut().zip(&values[links.row(cell)]) {
                        *column = from_fn(|i| block[i][index]);
                    }
                }
            });
        });
    }

    /// `W A E`, on a `pattern` that holds that of the cells.
    pub fn assemble(
        &self,
        cells: &Cells,
        pattern: &Links,
        values: &mut [f64],
        workers: &mut impl Workers,
    ) {
        let starts = |row| [pattern.start(row)];
        workers.fill(pattern.rows(), [values], starts, |rows, [values]| {
            with_block_size!(cells.block_size, B => {
                self.assemble_rows::<B>(&cells.links, pattern, rows, values);
            });
        });
    }

    fn assemble_rows<const B: usize>(
        &self,
        links: &Links,
        pattern: &Links,
        rows: Range<usize>,
        values: &mut [f64],
    ) {
        let (weights, columns) = (
            self.weights.as_chunks::<B>().0,
            self.columns.as_chunks::<B>().0,
        );
        for row in rows.clone() {
            let own = &mut values[pattern.row_after(rows.start, row)];
            let entries = columns[links.row(row)]
                .iter()
                .map(|it| dot(&weights[row], it));
            if own.len() == entries.len() {
                own.iter_mut().zip(entries).for_each(|(to, it)| *to = it);
                continue;
            }
            own.fill(0.0);
            for (column, entry) in links.row_columns(row).iter().zip(entries) {
                own[pattern.row_columns(row).partition_point(|it| it < column)] = entry;
            }
        }
    }
}

#[inline(always)]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
