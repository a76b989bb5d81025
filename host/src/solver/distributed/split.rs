//! A rank's rows, cut into the square part on its own columns and the coupling to other ranks.

use std::ops::Range;
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::sparse::matrix::block::{blocks, times, with_block_size};
use crate::sparse::matrix::residual::{Additions, Residual};
use crate::sparse::matrix::{MatrixError, Pattern, all_finite, check_entry, check_length};

pub struct Split {
    pub own: Arc<Pattern>,
    pub own_values: Vec<f64>,
    /// The other ranks' rows that the coupling reads, rising.
    pub ghosts: Vec<u32>,
    /// The own row and the ghost of each of its blocks.
    coupling: Vec<(u32, u32)>,
    coupling_values: Vec<f64>,
    /// For each of the caller's blocks, whether it is in the square part.
    is_own: Vec<bool>,
    first_row: usize,
    block_size: usize,
}

impl Split {
    /// `rows` are this rank's, among `first_rows` of all.
    pub fn new(
        row_starts: &[u32],
        columns: &[u32],
        block_size: usize,
        rows: Range<u32>,
        first_rows: &[usize],
    ) -> Result<Self> {
        let all_rows = first_rows[first_rows.len() - 1];
        let ends = [row_starts.first(), row_starts.last()].map(|end| end.map(|&end| end as usize));
        if ends != [Some(0), Some(columns.len())] || !row_starts.is_sorted() {
            return Err(MatrixError::RowStarts.into());
        }
        let (mut own_starts, mut own_columns, mut coupling) = (vec![0], Vec::new(), Vec::new());
        for (row, ends) in rows.clone().zip(row_starts.windows(2)) {
            let columns = &columns[ends[0] as usize..ends[1] as usize];
            if !columns.is_sorted_by(|a, b| a < b) {
                return Err(MatrixError::Unsorted { row: row as usize }.into());
            }
            for &column in columns {
                check_entry(row, column, all_rows, all_rows)?;
                match rows.contains(&column) {
                    true => own_columns.push(column - rows.start),
                    false => coupling.push((row - rows.start, column)),
                }
            }
            own_starts.push(own_columns.len() as u32);
        }
        let mut ghosts: Vec<_> = coupling.iter().map(|&(_, column)| column).collect();
        ghosts.sort_unstable();
        ghosts.dedup();
        for (_, column) in &mut coupling {
            *column = ghosts.partition_point(|ghost| ghost < column) as u32;
        }
        Ok(Self {
            own: Arc::new(Pattern::new(own_starts, own_columns)?),
            own_values: Vec::new(),
            coupling_values: Vec::new(),
            is_own: columns.iter().map(|column| rows.contains(column)).collect(),
            first_row: rows.start as usize,
            ghosts,
            coupling,
            block_size,
        })
    }

    /// Takes the caller's values. After a refusal there are none.
    pub fn set_values(&mut self, values: &[f64]) -> Result<()> {
        let area = self.block_size.pow(2);
        self.own_values.clear();
        self.coupling_values.clear();
        check_length(
            "the array of values",
            self.is_own.len() * area,
            values.len(),
        )?;
        if !all_finite(values) {
            let at = values.iter().take_while(|value| value.is_finite()).count();
            let message = format!("value {} of this rank's rows is not finite", at + 1);
            return Err(Error::Unsupported(message));
        }
        for (block, &is_own) in values.chunks_exact(area).zip(&self.is_own) {
            match is_own {
                true => self.own_values.extend(block),
                false => self.coupling_values.extend(block),
            }
        }
        Ok(())
    }

    /// `r = b - A x` in this rank's rows, on the host.
    pub fn residual(&self, b: &[f64], x: &[f64], ghosts: &[f64], r: &mut [f64]) {
        let (size, mut additions) = (self.block_size, Additions::new());
        let coupling = self.coupling_values.chunks_exact(size * size);
        for (block, &(row, ghost)) in coupling.zip(&self.coupling) {
            for (row, entries) in (row as usize * size..).zip(block.chunks_exact(size)) {
                let sum = additions.entry(row).or_default();
                for (&entry, &x) in entries.iter().zip(&ghosts[ghost as usize * size..]) {
                    sum.add_product(entry, -x);
                }
            }
        }
        let residual = Residual {
            pattern: &self.own,
            block_size: size,
            values: &self.own_values,
            b,
            x,
            additions: &additions,
        };
        residual.fill(0, r);
    }

    /// Adds the coupling times the ghosts' values to `y`.
    pub fn add_coupling(&self, ghosts: &[f64], y: &mut [f64]) {
        with_block_size!(self.block_size, B => {
            let (ghosts, y) = (ghosts.as_chunks::<B>().0, y.as_chunks_mut::<B>().0);
            for (block, &(row, ghost)) in blocks::<B>(&self.coupling_values).iter().zip(&self.coupling) {
                let term = times(block, &ghosts[ghost as usize]);
                y[row as usize].iter_mut().zip(term).for_each(|(y, term)| *y += term);
            }
        });
    }

    /// An error of the square part, with its row counted over all ranks.
    pub fn explain(&self, mut error: Error) -> Error {
        if let Error::Factor(error) = &mut error {
            *error.row_mut() += self.first_row;
        }
        error
    }
}
