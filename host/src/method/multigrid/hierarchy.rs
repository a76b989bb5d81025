//! The levels, from the finest matrix down to one that is inverted.

use super::dense;
use super::level::{Level, Smoothing};
use super::links::Links;
use super::workers::{OneThread, Workers};
use crate::error::Result;
use crate::sparse::memory;

/// So many rows or fewer get a dense inverse.
const DENSE_ROWS: usize = 128;
/// Above this a link is strong on the finest level.
const THRESHOLD: f64 = 0.12;
/// The factor on it for each further level.
const DECAY: f64 = 0.5;

pub struct Hierarchy {
    pub levels: Vec<Level>,
    pub coarsest: Links,
}

impl Hierarchy {
    /// Finds aggregates and patterns from these values. All levels but the `finest` smooth both
    /// before and after.
    pub fn new(mut matrix: Links, values: Vec<f64>, finest: Smoothing) -> Result<Self> {
        let (mut levels, mut pool, mut start, mut threshold) = (Vec::new(), values, 0, THRESHOLD);
        while matrix.rows() > DENSE_ROWS {
            let smoothing = if levels.is_empty() {
                finest
            } else {
                Smoothing::Both
            };
            let (level, coarse) = Level::new(matrix, (&pool, start), threshold, smoothing)?;
            (start, threshold) = (level.places.end, threshold * DECAY);
            let more = start + coarse.len() - pool.len();
            memory::reserve(&mut pool, more)?;
            pool.resize(start + coarse.len(), 0.0);
            level.refresh(&coarse, &mut pool, &mut OneThread);
            levels.push(level);
            matrix = coarse;
        }
        Ok(Self {
            levels,
            coarsest: matrix,
        })
    }

    /// The pattern of each level's matrix. The finest's values begin the pool.
    pub fn matrices(&self) -> impl Iterator<Item = &Links> {
        (self.levels.iter().map(|level| &level.matrix)).chain([&self.coarsest])
    }

    pub fn finest(&self) -> &Links {
        (self.levels.first()).map_or(&self.coarsest, |level| &level.matrix)
    }

    /// Where in the pool the coarsest matrix begins, and its inverse, and where that ends.
    pub fn coarsest_places(&self) -> [usize; 3] {
        let start = self.levels.last().map_or(0, |level| level.places.end);
        let inverse = start + self.coarsest.len();
        [start, inverse, inverse + self.coarsest.rows().pow(2)]
    }

    pub fn pool_length(&self) -> usize {
        self.coarsest_places()[2]
    }

    /// Computes all other values of the pool from those of the finest matrix.
    pub fn refresh(&self, pool: &mut [f64], workers: &mut impl Workers) -> Result<()> {
        for (level, coarse) in self.levels.iter().zip(self.matrices().skip(1)) {
            level.refresh(coarse, pool, workers);
        }
        let [start, middle, _] = self.coarsest_places();
        let (values, inverse) = pool.split_at_mut(middle);
        Ok(dense::invert(&self.coarsest, &values[start..], inverse)?)
    }
}
