//! One level: its patterns, and how its values and the next level's follow from its matrix.
//!
//! With `M` the smoother and `P` the prolongation, the next matrix is `P^T A P`.

use std::cell::RefCell;
use std::ops::Range;

use super::aggregate::{ALONE, Aggregates};
use super::links::Links;
use super::workers::Workers;
use crate::error::Result;
use crate::sparse::matrix::check_count;
use crate::sparse::memory;

/// The part of a Jacobi step by which the prolongation is smoothed.
pub const DAMPING: f64 = 2.0 / 3.0;

/// SPAI0 is cautious on the coarse levels, whose rows have many small links.
const COARSE_BOOST: f64 = 1.2;

/// The slot of a link that is added to the diagonal.
pub const WEAK: u32 = u32::MAX;
/// The slot of a link into a row of no aggregate, and of such a row's diagonal entry.
pub const DROPPED: u32 = u32::MAX - 1;

/// Where a level smooths. `c` is the next level's answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Smoothing {
    /// `x = M b + P c`, which needs no product with the level's matrix.
    Beside,
    /// `t = (I - A M) b` goes to the next level, and `x = M (b + t) + (I - M A) P c`.
    Both,
}

/// Where a level's values begin in the pool. They follow each other in this order.
#[derive(Clone, Copy)]
pub struct Places {
    pub matrix: usize,
    pub smoother: usize,
    pub prolongation: usize,
    /// `A P`, and in the end `(I - M A) P` if the cycle needs that.
    pub product: usize,
    /// `I - A M`, if the cycle needs it.
    pub remainder: usize,
    /// Where the next level's matrix begins.
    pub end: usize,
}

pub struct Level {
    pub smoothing: Smoothing,
    pub places: Places,
    pub matrix: Links,
    pub diagonal: Vec<u32>,
    /// For each entry of the matrix, the one that it adds to in its row of the prolongation.
    pub slots: Vec<u32>,
    pub prolongation: Links,
    /// `P^T`
    pub restriction: Links,
    /// For each of its entries, the position in the prolongation.
    pub mirrors: Vec<u32>,
    pub product: Links,
}

impl Level {
    /// The level whose matrix has the values from `start` to the end of the `pool`, and the
    /// pattern of the next one's.
    pub fn new(
        matrix: Links,
        (pool, start): (&[f64], usize),
        threshold: f64,
        smoothing: Smoothing,
    ) -> Result<(Self, Links)> {
        let (rows, diagonal) = (matrix.rows(), matrix.diagonal()?);
        let Aggregates {
            count,
            of_row,
            is_strong,
        } = Aggregates::new(&matrix, &diagonal, &pool[start..], threshold)?;
        let target = |row: usize, at: usize| {
            let counts = is_strong[at] || at == diagonal[row] as usize;
            counts.then(|| of_row[matrix.columns[at] as usize])
        };
        let prolongation = Links::collect(rows, count, |row| {
            let targets = matrix.row(row).filter_map(move |at| target(row, at));
            targets.filter(|&aggregate| aggregate != ALONE)
        })?;
        let mut slots = memory::with_capacity(matrix.len())?;
        for row in 0..rows {
            let own = prolongation.row_columns(row);
            let slot = |aggregate| {
                own.binary_search(&aggregate)
                    .map_or(DROPPED, |it| it as u32)
            };
            slots.extend(matrix.row(row).map(|at| target(row, at).map_or(WEAK, slot)));
        }
        let (restriction, mirrors) = prolongation.transposed(count)?;
        let product = matrix.times(&prolongation, count)?;
        let coarse = restriction.times(&product, count)?;

        let mut end = start;
        let mut take = |length: usize| {
            end += length;
            end - length
        };
        let places = Places {
            matrix: take(matrix.len()),
            smoother: take(rows),
            prolongation: take(prolongation.len()),
            product: take(product.len()),
            remainder: take(usize::from(smoothing == Smoothing::Both) * matrix.len()),
            end: take(0),
        };
        check_count("values of the multigrid levels", places.end + coarse.len())?;
        let level = Self {
            smoothing,
            places,
            matrix,
            diagonal,
            slots,
            prolongation,
            restriction,
            mirrors,
            product,
        };
        Ok((level, coarse))
    }

    /// The factor on SPAI0.
    pub fn boost(&self) -> f64 {
        if self.places.matrix == 0 {
            1.0
        } else {
            COARSE_BOOST
        }
    }

    /// Computes its other values, and the `coarse` matrix, from those of its own matrix.
    pub fn refresh(&self, coarse: &Links, pool: &mut [f64], workers: &mut impl Workers) {
        let (at, rows, width) = (self.places, self.matrix.rows(), coarse.rows());
        let ends = [at.smoother, at.prolongation, at.product, at.remainder];
        let parts = [
            at.matrix..ends[0],
            ends[0]..ends[1],
            ends[1]..ends[2],
            ends[2]..ends[3],
            ends[3]..at.end,
            at.end..at.end + coarse.len(),
        ];
        let [a, m, p, ap, remainder, next] = pool.get_disjoint_mut(parts).expect("they lie apart");
        let a = &*a;

        let starts = |row| [row, self.prolongation.start(row)];
        workers.fill(rows, [&mut *m, &mut *p], starts, |rows, [m, p]| {
            self.smooth(a, rows, m, p);
        });
        let (m, p) = (&*m, &*p);
        let starts = |row| [self.product.start(row)];
        workers.fill(rows, [&mut *ap], starts, |rows, [ap]| {
            let (left, right) = ((&self.matrix, |at: usize| a[at]), (&self.prolongation, p));
            multiply(left, right, (&self.product, width), rows, ap);
        });
        workers.fill(
            width,
            [next],
            |row| [coarse.start(row)],
            |rows, [next]| {
                let left = (&self.restriction, |at: usize| p[self.mirrors[at] as usize]);
                multiply(left, (&self.product, ap), (coarse, width), rows, next);
            },
        );
        if self.smoothing == Smoothing::Both {
            workers.fill(rows, [ap], starts, |rows, [ap]| {
                self.smooth_after(m, p, rows, ap);
            });
            let starts = |row| [self.matrix.start(row)];
            workers.fill(rows, [remainder], starts, |rows, [remainder]| {
                self.smooth_before(a, m, rows, remainder);
            });
        }
    }

    /// The smoother and the prolongation of `rows`.
    fn smooth(&self, a: &[f64], rows: Range<usize>, m: &mut [f64], p: &mut [f64]) {
        p.fill(0.0);
        let boost = self.boost();
        for (row, m) in rows.clone().zip(m) {
            let (own, pivot) = (self.matrix.row(row), self.diagonal[row] as usize);
            let p = &mut p[self.prolongation.row_after(rows.start, row)];
            let (diagonal, inverse) = (a[pivot], 1.0 / a[pivot]);
            let (mut squares, mut lumped, mut strong) = (0.0, 1.0, -1.0);
            // In units of the diagonal entry, so that no square leaves the range.
            for (&value, &slot) in a[own.clone()].iter().zip(&self.slots[own]) {
                let value = value * inverse;
                squares += value * value;
                match slot {
                    WEAK => lumped += value,
                    _ => strong += value.abs(),
                }
                if let Some(entry) = p.get_mut(slot as usize) {
                    *entry += value;
                }
            }
            let is_usable = f64::is_finite(squares);
            *m = if is_usable {
                boost / (diagonal * squares)
            } else {
                0.0
            };
            // The strong links bound the step where the row is not diagonally dominant.
            let step = DAMPING / f64::max(lumped, strong).max(f64::EPSILON);
            let own = self.slots[pivot] as usize;
            for (slot, entry) in p.iter_mut().enumerate() {
                let unit = f64::from(slot == own);
                let smoothed = if is_usable {
                    step * (unit - *entry)
                } else {
                    0.0
                };
                *entry = (1.0 - DAMPING) * unit + smoothed;
            }
        }
    }

    /// Turns `rows` of `A P` into those of `(I - M A) P`.
    fn smooth_after(&self, m: &[f64], p: &[f64], rows: Range<usize>, ap: &mut [f64]) {
        for row in rows.clone() {
            let own = &mut ap[self.product.row_after(rows.start, row)];
            own.iter_mut().for_each(|value| *value *= -m[row]);
            let columns = self.product.row_columns(row);
            for at in self.prolongation.row(row) {
                let column = self.prolongation.columns[at];
                own[columns.iter().filter(|&&it| it < column).count()] += p[at];
            }
        }
    }

    /// `rows` of `I - A M`.
    fn smooth_before(&self, a: &[f64], m: &[f64], rows: Range<usize>, remainder: &mut [f64]) {
        let first = self.matrix.start(rows.start);
        for row in rows {
            for at in self.matrix.row(row) {
                let column = self.matrix.columns[at] as usize;
                remainder[at - first] = f64::from(column == row) - a[at] * m[column];
            }
        }
    }
}

/// `rows` of a product whose pattern, of so many columns, is known.
#[inline(always)]
fn multiply(
    (left, factor): (&Links, impl Fn(usize) -> f64),
    (right, values): (&Links, &[f64]),
    (product, width): (&Links, usize),
    rows: Range<usize>,
    result: &mut [f64],
) {
    thread_local! {
        /// A dense row, which is all zeros between rows.
        static SUMS: RefCell<Vec<f64>> = const { RefCell::new(Vec::new()) };
    }
    SUMS.with_borrow_mut(|sums| {
        sums.resize(sums.len().max(width), 0.0);
        let sums = &mut sums[..width];
        assert!(values.len() == right.len());
        for row in rows.clone() {
            for (at, &middle) in left.row(row).zip(left.row_columns(row)) {
                let factor = factor(at);
                for term in right.row(middle as usize) {
                    // SAFETY: a row lies within its pattern, and its columns within the width. Rows
                    // have two or three terms, so checks would take most of the time.
                    unsafe {
                        let column = *right.columns.get_unchecked(term) as usize;
                        *sums.get_unchecked_mut(column) += factor * values.get_unchecked(term);
                    }
                }
            }
            let own = &mut result[product.row_after(rows.start, row)];
            for (value, &column) in own.iter_mut().zip(product.row_columns(row)) {
                *value = std::mem::take(&mut sums[column as usize]);
            }
        }
    });
}
