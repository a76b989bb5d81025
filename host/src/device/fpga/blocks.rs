//! Which block each operation multiplies by, and how the streams hold it.

use std::array::from_fn;

use ilufab_rdf::native::Term;

use super::schedule::Job;
use crate::device::cpu::factoriser::{Factoriser, Kept, Spot, Spots};
use crate::method::factor::fits_f32;
use crate::options::Precision;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::{Block, multiply};
use crate::sparse::prefetch::prefetch_ends;

/// A stream visits the values in no order that the processor can foresee. Asking for them this many
/// blocks ahead makes packing nearly three times as fast.
const PREFETCH_BLOCKS: usize = 48;

/// An operation's block, and the inverted pivot that scales it.
#[derive(Clone, Copy)]
struct Source {
    block: Spot,
    pivot: Spot,
}

/// The precomputed map from a factoriser's blocks to a sweep's streams.
pub struct Recipe {
    job: Job,
    lanes: Vec<Vec<Source>>,
}

impl Recipe {
    /// `terms` must be those of `job` on `pattern`.
    pub fn new(job: Job, pattern: &Pattern, spots: &Spots, terms: &[Vec<Term>]) -> Self {
        let find = |row: u32, column: u32| {
            let at = pattern.find(row as usize, column as usize);
            job.spots(spots)[at.expect("the terms are the pattern's")]
        };
        let source = |&Term { row, column, .. }: &Term| {
            let pivot = if job == Job::UnitLower { column } else { row };
            Source {
                block: find(row, column),
                pivot: find(pivot, pivot),
            }
        };
        let lane = |terms: &Vec<Term>| terms.iter().filter(|term| !term.unit).map(source).collect();
        Self {
            job,
            lanes: terms.iter().map(lane).collect(),
        }
    }

    /// A lane's blocks in stream order.
    pub fn stream<'a, const B: usize>(
        &'a self,
        values: &'a Factoriser,
        lane: usize,
    ) -> Stream<'a, B> {
        Stream {
            job: self.job,
            kept: values.kept(),
            sources: &self.lanes[lane],
        }
    }

    /// The block row that a place in a lane's stream belongs to.
    pub fn row(&self, pattern: &Pattern, spots: &Spots, (lane, index): (usize, usize)) -> usize {
        let block = self.lanes[lane][index].block;
        let mut entries = pattern.entries().zip(self.job.spots(spots));
        let found = entries.find(|&(_, &spot)| spot == block);
        found.map_or(0, |((row, _), _)| row as usize)
    }
}

/// The blocks that one lane multiplies by.
pub struct Stream<'a, const B: usize> {
    job: Job,
    kept: Kept<'a, B>,
    sources: &'a [Source],
}

impl<const B: usize> Iterator for Stream<'_, B> {
    type Item = Block<B>;

    // Inlined, the block goes from registers straight into the columns.
    #[inline(always)]
    fn next(&mut self) -> Option<Block<B>> {
        let (job, kept, source) = (self.job, &self.kept, self.sources.split_off_first()?);
        if let Some(later) = self.sources.get(PREFETCH_BLOCKS) {
            prefetch_ends(kept.columns(later.block));
            if job != Job::Product {
                prefetch_ends(kept.columns(later.pivot));
            }
        }
        // Both are transposed, so they multiply in the opposite order.
        let (block, pivot) = (kept.columns(source.block), || kept.columns(source.pivot));
        let (sign, columns) = match job {
            Job::UnitLower => (-1.0, multiply(pivot(), block)),
            Job::Lower | Job::Upper if source.block != source.pivot => {
                (-1.0, multiply(block, pivot()))
            }
            _ => (1.0, *block),
        };
        Some(from_fn(|i| from_fn(|j| sign * columns[j][i])))
    }
}

impl Job {
    fn spots(self, spots: &Spots) -> &[Spot] {
        match self {
            Self::Product => &spots.matrix,
            _ => &spots.factors,
        }
    }
}

/// Fills one lane's `columns`, of `stride` words a block, and leaves the padding alone. Gives the
/// index of a block that `precision` cannot hold, if there is one.
#[inline(always)]
pub fn pack<const B: usize>(
    mut columns: [&mut [u64]; B],
    stride: usize,
    precision: Precision,
    mut blocks: impl Iterator<Item = Block<B>>,
) -> Option<usize> {
    // An adapter such as `enumerate` would not be inlined.
    for index in 0.. {
        let block = blocks.next()?;
        match precision {
            Precision::F64 => store(&mut columns, index * stride, &block, |_, entry| {
                entry.to_bits()
            }),
            Precision::F32 if !fits_f32(block.as_flattened()) => return Some(index),
            Precision::F32 => store(&mut columns, index / 2 * stride, &block, |word, entry| {
                let narrow = u64::from((entry as f32).to_bits());
                if index % 2 == 0 {
                    narrow
                } else {
                    word | narrow << 32
                }
            }),
        }
    }
    None
}

#[inline(always)]
fn store<const B: usize>(
    columns: &mut [&mut [u64]; B],
    start: usize,
    block: &Block<B>,
    update: impl Fn(u64, f64) -> u64,
) {
    for (j, column) in columns.iter_mut().enumerate() {
        for (word, row) in column[start..start + B].iter_mut().zip(block) {
            *word = update(*word, row[j]);
        }
    }
}
