//! Which block each operation multiplies by, and how the streams hold it.

use std::array::from_fn;

use ilufab_rdf::native::Term;

use super::schedule::Job;
use crate::Precision;
use crate::backend::cpu::factoriser::{Factoriser, Spot, Spots};
use crate::factor::fits_f32;
use crate::matrix::Pattern;
use crate::matrix::block::{Block, multiply, prefetch};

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
    pub fn stream<const B: usize>(
        &self,
        values: &Factoriser,
        lane: usize,
    ) -> impl Iterator<Item = Block<B>> {
        let (job, kept, sources) = (self.job, values.kept::<B>(), &self.lanes[lane]);
        sources.iter().enumerate().map(
            #[inline(always)]
            move |(index, source)| {
                if let Some(later) = sources.get(index + PREFETCH_BLOCKS) {
                    prefetch(kept.columns(later.block));
                    if job != Job::Product {
                        prefetch(kept.columns(later.pivot));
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
                from_fn(|i| from_fn(|j| sign * columns[j][i]))
            },
        )
    }

    /// The block row that a place in a lane's stream belongs to.
    pub fn row(&self, pattern: &Pattern, spots: &Spots, (lane, index): (usize, usize)) -> usize {
        let block = self.lanes[lane][index].block;
        let mut entries = pattern.entries().zip(self.job.spots(spots));
        let found = entries.find(|&(_, &spot)| spot == block);
        found.map_or(0, |((row, _), _)| row as usize)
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
pub fn pack<const B: usize>(
    mut columns: [&mut [u64]; B],
    stride: usize,
    precision: Precision,
    blocks: impl Iterator<Item = Block<B>>,
) -> Option<usize> {
    for (index, block) in blocks.enumerate() {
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
