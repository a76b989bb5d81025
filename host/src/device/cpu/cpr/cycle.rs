//! A cycle's products in slices of rows of equal length.
//!
//! Rows are short and uneven, so a loop over each would mostly wait for its own end.

use std::array::from_fn;
use std::ops::Range;

use super::workers::share;
use crate::device::cpu::buffer::{Buffer, View};
use crate::device::cpu::engine::Engine;
use crate::error::Result;
use crate::method::multigrid::{Cycle, Product, Workers};
use crate::sparse::memory;
use crate::sparse::prefetch::prefetch_ahead;

/// The rows of a slice.
const HEIGHT: usize = 4;
/// So many neighbours are sorted by their length.
const WINDOW: usize = 256;
/// The source of a zero that pads a row.
const PADDING: u32 = u32::MAX;

pub struct SlicedCycle {
    products: Vec<Sliced>,
    pub answer: Range<usize>,
    pub work: Buffer<f64>,
}

struct Sliced {
    /// Where each slice begins, and then where the last one ends.
    starts: Vec<u32>,
    /// For each slice, its places in the work vector. The last may repeat one.
    targets: Vec<[u32; HEIGHT]>,
    columns: Vec<[u32; HEIGHT]>,
    sources: Vec<[u32; HEIGHT]>,
    values: Buffer<f64>,
}

impl SlicedCycle {
    pub fn new(cycle: Cycle) -> Result<Self> {
        Ok(Self {
            answer: cycle.answer(),
            work: Buffer::new(cycle.length)?,
            products: memory::try_collect(cycle.products.into_iter().map(Sliced::new))?,
        })
    }

    /// Takes the values from a hierarchy's pool.
    pub fn load(&mut self, engine: &mut Engine, pool: &[f64]) {
        for product in &mut self.products {
            let (sources, values) = (product.sources.as_flattened(), product.values.values_mut());
            engine.fill(
                sources.len(),
                [values],
                |at| [at],
                |part, [values]| {
                    for (value, &source) in values.iter_mut().zip(&sources[part]) {
                        *value = pool.get(source as usize).copied().unwrap_or(0.0);
                    }
                },
            );
        }
    }

    /// Answers the right-hand side at the start of the work vector.
    pub fn run(&mut self, engine: &mut Engine) {
        let work = self.work.view();
        for product in &self.products {
            let values = product.columns.len() * HEIGHT;
            // SAFETY: this is the product's work vector, and each slice is in one range.
            let multiply = |slices| unsafe { product.multiply(slices, work) };
            share(engine, product.targets.len(), values, multiply);
        }
    }
}

impl Sliced {
    fn new(product: Product) -> Result<Self> {
        let links = &product.links;
        let mut order = memory::collect(0..links.rows())?;
        for window in order.chunks_mut(WINDOW) {
            window.sort_by_key(|&row| links.row(row).len());
        }
        let slices = order
            .chunks(HEIGHT)
            .map(|rows| -> ([usize; HEIGHT], usize) {
                let rows = from_fn(|i| rows[i.min(rows.len() - 1)]);
                (rows, links.row(rows[HEIGHT - 1]).len())
            });
        let steps = slices.clone().map(|(_, width)| width).sum();
        let mut sliced = Self {
            starts: memory::zeros(slices.len() + 1)?,
            targets: memory::with_capacity(slices.len())?,
            columns: memory::with_capacity(steps)?,
            sources: memory::with_capacity(steps)?,
            values: Buffer::new(steps * HEIGHT)?,
        };
        for (slice, (rows, width)) in slices.enumerate() {
            for step in 0..width {
                let entries = rows.map(|row| links.row(row).nth(step).ok_or(links.start(row)));
                let columns = entries.map(|(Ok(at) | Err(at))| links.columns[at]);
                sliced.columns.push(columns);
                (sliced.sources)
                    .push(entries.map(|at| at.map_or(PADDING, |at| product.sources[at])));
            }
            (sliced.targets).push(rows.map(|row| (product.start + row) as u32));
            sliced.starts[slice + 1] = sliced.columns.len() as u32;
        }
        Ok(sliced)
    }

    /// # Safety
    /// `work` has its cycle's length. Nothing else touches the results of `slices` there, or writes
    /// before the product's start.
    unsafe fn multiply(&self, slices: Range<usize>, work: View) {
        // SAFETY: only `load` writes them, and it has `&mut`.
        let values = unsafe { self.values.whole() }.as_chunks::<HEIGHT>().0;
        let bounds = self.starts[slices.start..=slices.end].windows(2);
        for (targets, ends) in self.targets[slices].iter().zip(bounds) {
            let (own, mut sums) = (ends[0] as usize..ends[1] as usize, [0.0; HEIGHT]);
            for (columns, values) in self.columns[own.clone()].iter().zip(&values[own]) {
                prefetch_ahead(values);
                prefetch_ahead(columns);
                for i in 0..HEIGHT {
                    // SAFETY: a column lies before the product's start.
                    sums[i] += values[i] * unsafe { *work.at(columns[i] as usize, 1) };
                }
            }
            for (&target, sum) in targets.iter().zip(sums) {
                // SAFETY: the caller owns the slice's results.
                unsafe { *work.at(target as usize, 1) = sum };
            }
        }
    }
}
