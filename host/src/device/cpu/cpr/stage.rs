//! The passes between the engine's vectors and the pressure.

use std::array::from_fn;
use std::ops::Range;

use super::cycle::SlicedCycle;
use super::workers::share;
use crate::device::cpu::buffer::View;
use crate::device::cpu::engine::Engine;
use crate::device::cpu::rows::Rows;
use crate::method::cpr::{HostStage, dot};
use crate::sparse::matrix::block::with_block_size;
use crate::sparse::prefetch::prefetch_ahead;

/// A first stage whose hierarchy has values.
pub struct Stage<'a> {
    pub host: &'a HostStage,
    pub cycle: &'a mut SlicedCycle,
    /// For each cell, the engine's row.
    pub new_of_old: &'a [u32],
}

impl Stage<'_> {
    /// Sets the cycle's right-hand side to `W r` in `rows`, whose `part` of `r` this is.
    ///
    /// # Safety
    /// Nothing else touches those cells of the right-hand side.
    pub unsafe fn restrict(&self, order: &Rows, rows: &Range<usize>, part: &[f64]) {
        let cells = &order.permutation.old_of_new()[rows.clone()];
        let b = self.cycle.work.view().part(0..self.host.cells.links.rows());
        with_block_size!(order.block_size, B => {
            let weights = self.host.weighted.weights.as_chunks::<B>().0;
            for (r, &cell) in part.as_chunks::<B>().0.iter().zip(cells) {
                let sum = dot(&weights[cell as usize], r);
                // SAFETY: the cell has weights, and so a place; the caller owns that.
                unsafe { *b.at(cell as usize, 1) = sum };
            }
        });
    }

    fn pressure(&self) -> &[f64] {
        // SAFETY: only running the cycle writes it, and that takes `&mut`.
        unsafe { self.cycle.work.view().shared(self.cycle.answer.clone()) }
    }

    /// `x += factor x1` in `rows`, whose `part` of `x` this is.
    pub fn add_pressure(&self, order: &Rows, rows: &Range<usize>, factor: f64, part: &mut [f64]) {
        let (cells, pressure) = (
            &order.permutation.old_of_new()[rows.clone()],
            self.pressure(),
        );
        for (x, &cell) in part.chunks_exact_mut(order.block_size).zip(cells) {
            x[self.host.index] += factor * pressure[cell as usize];
        }
    }

    /// `image = A x1`, with the wells.
    pub fn multiply(&self, engine: &mut Engine, image: &mut [f64]) {
        let (links, pressure) = (&self.host.cells.links, self.pressure());
        let (size, view) = (self.host.cells.block_size, View::of(image));
        share(engine, links.rows(), links.len(), |cells| {
            with_block_size!(size, B => {
                let columns = self.host.weighted.columns.as_chunks::<B>().0;
                for cell in cells {
                    let (own, mut sum) = (links.row(cell), [0.0; B]);
                    prefetch_ahead(&links.columns[own.start]);
                    for (column, &other) in columns[own.clone()].iter().zip(&links.columns[own]) {
                        prefetch_ahead(column);
                        let pressure = pressure[other as usize];
                        sum = from_fn(|i| sum[i] + column[i] * pressure);
                    }
                    let start = self.new_of_old[cell] as usize * B;
                    // SAFETY: each cell is in one range, and has a row of its own.
                    unsafe { view.slice(start..start + B) }.copy_from_slice(&sum);
                }
            });
        });
        for (row, cell, column) in self.host.wells.with_columns(size) {
            let sums = image[self.new_of_old[row] as usize * size..].iter_mut();
            (sums.zip(column)).for_each(|(sum, entry)| *sum += entry * pressure[cell]);
        }
    }
}
