//! Where the matrix lies on the board: each block once, by columns, in the lane of its row.

use ilufab_rdf::blockwise::Name;
use ilufab_rdf::native::Placement;
use rayon::prelude::*;

use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::matrix::block::{Block, blocks};
use crate::sparse::memory;
use crate::sparse::prefetch::prefetch_ends;

use super::super::packing::PREFETCH_BLOCKS;

/// The blocks that a thread packs at a time.
const SHARE: usize = 1 << 11;
/// Marks a diagonal block's position, since its padding is that of the identity.
const DIAGONAL: u32 = 1 << 31;

/// A lane's array begins with `-2 I`, and then has its rows' blocks.
pub struct Store {
    lane_of_row: Vec<u8>,
    /// For each block of the pattern, its place in its lane's array.
    places: Vec<u32>,
    /// For each lane, the pattern's blocks in the order of its array.
    positions: Vec<Vec<u32>>,
}

impl Store {
    /// The blocks of `first` come in that order, for the pass that reads them so.
    pub fn new(
        pattern: &Pattern,
        placement: &Placement,
        first: impl Iterator<Item = (u32, usize)>,
    ) -> Result<Self> {
        let mut store = Self {
            lane_of_row: memory::zeros(pattern.rows())?,
            places: memory::zeros(pattern.blocks())?,
            positions: vec![Vec::new(); placement.lanes.len()],
        };
        for (lane, rows) in (0..).zip(&placement.lanes) {
            (rows.iter()).for_each(|&row| store.lane_of_row[row as usize] = lane);
        }
        let rows = placement.lanes.iter().flatten();
        let all = rows.flat_map(|&row| pattern.row(row as usize).map(move |at| (row, at)));
        for (row, at) in first.chain(all) {
            let positions = &mut store.positions[usize::from(store.lane_of_row[row as usize])];
            if store.places[at] == 0 {
                positions.push(at as u32 | (DIAGONAL * u32::from(pattern.columns()[at] == row)));
                store.places[at] = positions.len() as u32;
            }
        }
        Ok(store)
    }

    pub fn lane(&self, row: u32) -> u8 {
        self.lane_of_row[row as usize]
    }

    /// The block at a position of the pattern, which is in `row`.
    pub fn block(&self, row: u32, position: usize) -> Name {
        Name::Input {
            array: 0,
            lane: self.lane(row),
            at: self.places[position],
        }
    }

    /// `-2 I`
    pub fn shift(lane: u8) -> Name {
        Name::Input {
            array: 0,
            lane,
            at: 0,
        }
    }

    /// The length of each lane's array, in blocks.
    pub fn lengths(&self) -> impl Iterator<Item = usize> {
        self.positions.iter().map(|positions| 1 + positions.len())
    }

    /// Fills a lane's array, whose blocks have the side `padded`. Says whether all are finite.
    pub fn pack<const B: usize>(
        &self,
        values: &[f64],
        (lane, padded): (usize, usize),
        words: &mut [u64],
    ) -> bool {
        let (shift, words) = words.split_at_mut(padded * padded);
        set_diagonal(shift, 0..padded, padded, -2.0);
        let positions = self.positions[lane].par_chunks(SHARE);
        let shares = positions.zip(words.par_chunks_mut(SHARE * shift.len()));
        let finite = shares.map(|(positions, words)| match padded == B {
            // With the side a constant, a block's loops unroll.
            true => pack_share::<B>(blocks(values), positions, B, words),
            false => pack_share::<B>(blocks(values), positions, padded, words),
        });
        finite.reduce(|| true, |a, b| a & b)
    }

    /// Whether a lane's array holds these values.
    pub fn holds<const B: usize>(
        &self,
        values: &[f64],
        (lane, padded): (usize, usize),
        words: &[u64],
    ) -> bool {
        let stored = words.chunks_exact(padded * padded).skip(1);
        stored.zip(&self.positions[lane]).all(|(words, at)| {
            let block = &blocks::<B>(values)[(at & !DIAGONAL) as usize];
            (0..B).all(|j| (0..B).all(|i| words[j * padded + i] == block[i][j].to_bits()))
        })
    }
}

#[inline(always)]
fn pack_share<const B: usize>(
    values: &[Block<B>],
    positions: &[u32],
    padded: usize,
    words: &mut [u64],
) -> bool {
    let block = |at: u32| &values[(at & !DIAGONAL) as usize];
    // Adding one to an exponent carries into the sign only if the value is not finite.
    let mut carries = 0;
    let targets = words.chunks_exact_mut(padded * padded);
    for (index, (words, &at)) in targets.zip(positions).enumerate() {
        if let Some(&later) = positions.get(index + PREFETCH_BLOCKS) {
            prefetch_ends(block(later));
        }
        for (i, row) in block(at).iter().enumerate() {
            for (j, value) in row.iter().enumerate() {
                words[j * padded + i] = value.to_bits();
                carries |= value.abs().to_bits() + f64::MIN_POSITIVE.to_bits();
            }
        }
        if at & DIAGONAL != 0 {
            set_diagonal(words, B..padded, padded, 1.0);
        }
    }
    carries >> 63 == 0
}

fn set_diagonal(block: &mut [u64], rows: std::ops::Range<usize>, side: usize, value: f64) {
    rows.for_each(|i| block[i * side + i] = value.to_bits());
}
