//! One V-cycle as a list of sparse products.
//!
//! The vectors of all levels lie one after another in the *work vector*. It begins with the
//! right-hand side, and each product appends its result, so the last one is the answer.

use std::ops::Range;

use super::hierarchy::Hierarchy;
use super::level::{Level, Smoothing};
use super::links::Links;
use crate::error::Result;
use crate::sparse::memory;

pub struct Cycle {
    pub products: Vec<Product>,
    /// The length of the work vector.
    pub length: usize,
}

/// A matrix without empty rows, which reads the work vector before `start` and writes it from there.
pub struct Product {
    pub links: Links,
    /// For each entry, where its value is in the pool.
    pub sources: Vec<u32>,
    pub start: usize,
}

impl Product {
    /// The part of the work vector that it writes.
    pub fn result(&self) -> Range<usize> {
        self.start..self.start + self.links.rows()
    }
}

impl Cycle {
    pub fn new(hierarchy: &Hierarchy) -> Result<Self> {
        let mut cycle = Self {
            products: Vec::new(),
            length: hierarchy.finest().rows(),
        };
        cycle.visit(hierarchy, 0, 0)?;
        Ok(cycle)
    }

    /// Where the answer is in the work vector.
    pub fn answer(&self) -> Range<usize> {
        self.products.last().map_or(0..0, Product::result)
    }

    /// Runs it in plain loops.
    pub fn run(&self, pool: &[f64], work: &mut [f64]) {
        for Product {
            links,
            sources,
            start,
        } in &self.products
        {
            for row in 0..links.rows() {
                let term =
                    |at: usize| pool[sources[at] as usize] * work[links.columns[at] as usize];
                work[start + row] = links.row(row).map(term).sum();
            }
        }
    }

    /// Adds the products that answer the right-hand side at `b`, and tells where the answer is.
    fn visit(&mut self, hierarchy: &Hierarchy, depth: usize, b: usize) -> Result<usize> {
        let Some(level) = hierarchy.levels.get(depth) else {
            let (rows, [_, inverse, _]) = (hierarchy.coarsest.rows(), hierarchy.coarsest_places());
            return self.push(rows, |row| {
                (0..rows).map(move |column| (b + column, inverse + row * rows + column))
            });
        };
        let Level {
            places,
            matrix,
            restriction,
            ..
        } = level;
        let t = (level.smoothing == Smoothing::Both)
            .then(|| self.push(matrix.rows(), |row| terms(matrix, row, b, places.remainder)))
            .transpose()?;
        let restricted = self.push(restriction.rows(), |row| {
            let source = |at: usize| places.prolongation + level.mirrors[at] as usize;
            terms(restriction, row, t.unwrap_or(b), 0).map(move |(from, at)| (from, source(at)))
        })?;
        let answer = self.visit(hierarchy, depth + 1, restricted)?;
        let (up, values) = match level.smoothing {
            Smoothing::Beside => (&level.prolongation, places.prolongation),
            Smoothing::Both => (&level.product, places.product),
        };
        self.push(matrix.rows(), |row| {
            let smoothed = [b].into_iter().chain(t);
            (smoothed.map(move |vector| (vector + row, places.smoother + row)))
                .chain(terms(up, row, answer, values))
        })
    }

    /// Adds a product whose terms are places in the work vector and in the pool.
    fn push<I: Iterator<Item = (usize, usize)>>(
        &mut self,
        rows: usize,
        terms: impl Fn(usize) -> I,
    ) -> Result<usize> {
        let count = (0..rows).map(|row| terms(row).count()).sum();
        let (mut columns, mut sources) =
            (memory::with_capacity(count)?, memory::with_capacity(count)?);
        let mut starts = memory::zeros(rows + 1)?;
        for row in 0..rows {
            terms(row).for_each(|(column, source)| {
                columns.push(column as u32);
                sources.push(source as u32);
            });
            starts[row + 1] = columns.len() as u32;
        }
        let start = self.length;
        self.length += rows;
        self.products.push(Product {
            links: Links { starts, columns },
            sources,
            start,
        });
        Ok(start)
    }
}

/// A row of a matrix whose values begin at `values`, times the vector that begins at `vector`.
fn terms(
    links: &Links,
    row: usize,
    vector: usize,
    values: usize,
) -> impl Iterator<Item = (usize, usize)> {
    (links.row(row)).map(move |at| (vector + links.columns[at] as usize, values + at))
}
