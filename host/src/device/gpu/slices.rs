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
    /// In the factorisation, where its gates begin. In a tile, how many slices must end first.
    pub wait: u32,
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
    /// From [`Slice::wait`] on, the latest step that each of a slice's `width` turns needs.
    pub needs: Vec<u32>,
}

impl<T: Copy + Send + Sync> Sliced<T> {
    /// `list` appends an item's entries, each with the step whose results it needs.
    pub fn new(
        cuts: &[Cut],
        padding: T,
        list: impl Fn(usize, &mut Vec<(u32, T)>) + Sync,
    ) -> Result<Self> {
        let lay_out = |Cut { items, spread, .. }: &Cut| {
            let (mut listed, mut bounds) = (Vec::new(), vec![0]);
            for item in items.clone() {
                let start = listed.len();
                list(item, &mut listed);
                listed[start..].sort_by_key(|&(step, _)| step);
                bounds.push(listed.len());
            }
            let lists = || bounds.windows(2).map(|ends| &listed[ends[0]..ends[1]]);
            let width = lists().map(<[_]>::len).max().unwrap_or(0).div_ceil(*spread);
            let places = width * spread;
            let (mut entries, mut needs) = (vec![padding; places * items.len()], vec![0; width]);
            for (item, list) in lists().enumerate() {
                for (place, &(step, entry)) in (places - list.len()..).zip(list) {
                    entries[place * items.len() + item] = entry;
                    needs[place / spread] = step.max(needs[place / spread]);
                }
            }
            (entries, needs)
        };
        let parts: Vec<_> = cuts.par_iter().map(lay_out).collect();

        let most: usize = parts.iter().map(|part| part.0.len() + LANES).sum();
        if most >= NONE as usize {
            return Err(Error::Device(format!(
                "the gpu back end indexes {NONE} entries, and this pattern needs {most}"
            )));
        }
        let (mut slices, mut entries, mut needs) = (vec![], Vec::with_capacity(most), vec![]);
        for (cut, (own_entries, own_needs)) in cuts.iter().zip(parts) {
            let lanes = cut.items.len() * cut.spread;
            if lanes == LANES {
                // The loads of a full slice then cover whole cache lines.
                entries.resize(entries.len().next_multiple_of(LANES), padding);
            }
            slices.push(Slice {
                first: cut.items.start as u32,
                items: cut.items.len() as u32,
                lanes: lanes as u32,
                width: own_needs.len() as u32,
                entry: entries.len() as u32,
                wait: needs.len() as u32,
            });
            entries.extend(own_entries);
            needs.extend(own_needs);
        }
        Ok(Self {
            slices,
            entries,
            needs,
        })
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
