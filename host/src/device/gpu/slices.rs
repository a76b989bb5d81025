//! The sliced layout. A slice is the work of one warp, stored so that its loads are contiguous.

use std::ops::Range;

use bytemuck::{Pod, Zeroable};
use rayon::prelude::*;

use crate::error::{Error, Result};

/// The lanes of a warp.
pub const LANES: usize = 32;
/// The work-items of a group, in the kernels that do not wait.
pub const GROUP: usize = 256;
/// Marks padding, or the absence of a gate.
pub const NONE: u32 = u32::MAX;

/// Consecutive items (rows, or blocks to compute), each with a list of entries. Lane `l` works on
/// item `l % items`. Lists are padded at the front, and entry `k` of all lanes is contiguous.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Slice {
    pub first: u32,
    pub items: u32,
    /// A multiple of `items`.
    pub lanes: u32,
    /// The entries of each lane.
    pub width: u32,
    /// Where its entries begin.
    pub entry: u32,
    /// Its first turn. In a *turn*, each lane takes one entry.
    pub turn: u32,
    /// In a tile, how many slices must end first.
    pub wait: u32,
}

/// Where the entries of a turn are, once the padding is gone. `Turn` in `slices.cl` mirrors it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Turn {
    /// A bit for each lane that has an entry.
    lanes: u32,
    first: u32,
}

/// A slice to be.
#[derive(Clone, Debug, PartialEq)]
pub struct Cut {
    pub items: Range<usize>,
    /// The lanes that share an item.
    pub spread: usize,
    /// It needs only results of earlier steps.
    pub step: u32,
}

/// Cuts items into slices. One with more than `depth` entries is spread over several lanes, and a
/// slice then holds fewer items, which also bounds its padding.
pub fn cut_spread(
    items: Range<usize>,
    step: u32,
    depth: usize,
    length: impl Fn(usize) -> usize,
) -> Vec<Cut> {
    let mut cuts: Vec<Cut> = Vec::new();
    for item in items {
        let spread = length(item).div_ceil(depth).clamp(1, LANES);
        match cuts.last_mut() {
            Some(cut) if (cut.items.len() + 1) * cut.spread.max(spread) <= LANES => {
                cut.items.end += 1;
                cut.spread = cut.spread.max(spread);
            }
            _ => cuts.push(Cut {
                items: item..item + 1,
                spread,
                step,
            }),
        }
    }
    cuts
}

/// Cuts items into slices that give each a single lane, for sums whose order matters.
pub fn cut_whole(items: Range<usize>, step: u32, length: impl Fn(usize) -> usize) -> Vec<Cut> {
    // As many items as if each were spread, so that one long list does not widen 31 short ones.
    const HARMLESS_WIDTH: usize = 16;
    let mut cuts = cut_spread(items, step, HARMLESS_WIDTH, length);
    cuts.iter_mut().for_each(|cut| cut.spread = 1);
    cuts
}

/// Slices and their entries, in the order of their cuts.
pub struct Sliced<T> {
    pub slices: Vec<Slice>,
    pub entries: Vec<T>,
    /// For each turn, the latest step that it needs.
    pub needs: Vec<u32>,
}

impl<T: Copy + Send + Sync> Sliced<T> {
    /// `list` appends an item's entries, each with the step whose results it needs.
    pub fn new(
        cuts: &[Cut],
        padding: T,
        list: impl Fn(usize, &mut Vec<(u32, T)>) + Sync,
    ) -> Result<Self> {
        const BATCH: usize = 64;
        let lay_out = |cuts: &[Cut]| {
            let (mut part, mut listed, mut bounds) = (Self::with_capacity(0), vec![], vec![]);
            for cut in cuts {
                listed.clear();
                bounds.clear();
                bounds.push(0);
                for item in cut.items.clone() {
                    let start = listed.len();
                    list(item, &mut listed);
                    listed[start..].sort_by_key(|&(step, _)| step);
                    bounds.push(listed.len());
                }
                part.push(
                    cut,
                    padding,
                    bounds.windows(2).map(|at| &listed[at[0]..at[1]]),
                );
            }
            part.align(padding);
            part
        };
        let parts: Vec<_> = cuts.par_chunks(BATCH).map(lay_out).collect();

        let entries: usize = parts.iter().map(|part| part.entries.len()).sum();
        if entries >= NONE as usize {
            return Err(Error::Device(format!(
                "the gpu back end indexes {NONE} entries, and this pattern needs {entries}"
            )));
        }
        let mut whole = Self::with_capacity(entries);
        for part in parts {
            whole.slices.extend(part.slices.iter().map(|slice| Slice {
                entry: whole.entries.len() as u32 + slice.entry,
                turn: whole.needs.len() as u32 + slice.turn,
                ..*slice
            }));
            whole.entries.extend(part.entries);
            whole.needs.extend(part.needs);
        }
        Ok(whole)
    }

    /// Its turns, and what `keep` makes of each entry that is not padding.
    pub fn compact<U>(&self, keep: impl Fn(&T) -> Option<U>) -> (Vec<Turn>, Vec<U>) {
        let (mut turns, mut kept) = (Vec::new(), Vec::with_capacity(self.entries.len()));
        for slice in &self.slices {
            let own = self.entries[slice.entry as usize..].chunks(slice.lanes as usize);
            for turn in own.take(slice.width as usize) {
                let (mut lanes, first) = (0, kept.len() as u32);
                for (lane, entry) in turn.iter().enumerate() {
                    if let Some(entry) = keep(entry) {
                        lanes |= 1 << lane;
                        kept.push(entry);
                    }
                }
                turns.push(Turn { lanes, first });
            }
        }
        (turns, kept)
    }

    fn with_capacity(entries: usize) -> Self {
        Self {
            slices: Vec::new(),
            entries: Vec::with_capacity(entries),
            needs: Vec::new(),
        }
    }

    /// The loads of a full slice that comes next then cover whole cache lines.
    fn align(&mut self, padding: T) {
        (self.entries).resize(self.entries.len().next_multiple_of(LANES), padding);
    }

    /// Appends the slice whose items have these lists.
    fn push<'a>(
        &mut self,
        cut: &Cut,
        padding: T,
        lists: impl Iterator<Item = &'a [(u32, T)]> + Clone,
    ) where
        T: 'a,
    {
        let (items, spread) = (cut.items.len(), cut.spread);
        if items * spread == LANES {
            self.align(padding);
        }
        let width = lists
            .clone()
            .map(<[_]>::len)
            .max()
            .unwrap_or(0)
            .div_ceil(spread);
        let (places, entry, turn) = (width * spread, self.entries.len(), self.needs.len());
        self.entries.resize(entry + places * items, padding);
        self.needs.resize(turn + width, 0);
        for (item, list) in lists.enumerate() {
            for (place, &(step, listed)) in (places - list.len()..).zip(list) {
                self.entries[entry + place * items + item] = listed;
                if step > 0 {
                    let need = &mut self.needs[turn + place / spread];
                    *need = step.max(*need);
                }
            }
        }
        self.slices.push(Slice {
            first: cut.items.start as u32,
            items: items as u32,
            lanes: (items * spread) as u32,
            width: width as u32,
            entry: entry as u32,
            turn: turn as u32,
            wait: 0,
        });
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_item_is_spread_and_pads_few_others() {
        let length = |item| [500, 9].get(item).copied().unwrap_or(3);
        let cuts = cut_spread(0..50, 0, 4, length);
        let list = |item, entries: &mut Vec<_>| entries.extend(vec![(0, Some(item)); length(item)]);
        let sliced = Sliced::new(&cuts, None, list).unwrap();
        let shapes: Vec<_> = (sliced.slices.iter())
            .map(|it| (it.items, it.lanes, it.width))
            .collect();
        assert_eq!(shapes, [(1, 32, 16), (10, 30, 3), (32, 32, 3), (7, 7, 3)]);

        let mut found = [0; 50];
        for slice in sliced.slices {
            for at in 0..slice.width * slice.lanes {
                if let Some(item) = sliced.entries[(slice.entry + at) as usize] {
                    assert_eq!(item as u32, slice.first + at % slice.lanes % slice.items);
                    found[item] += 1;
                }
            }
        }
        assert_eq!(found, std::array::from_fn(length));
    }
}
