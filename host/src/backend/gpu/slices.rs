//! The sliced layout: rows in level order, one to a lane, in slices that never straddle a level.

use std::cmp::Reverse;
use std::ops::Range;

use rayon::prelude::*;

use crate::backend::Triangle;
use crate::matrix::Pattern;
use crate::opencl::Plain;
use crate::order::{Permutation, levels};
use crate::{Error, Result};

/// The most items of a slice: a warp.
pub const LANES: usize = 32;
/// Marks padding, or the absence of a gate.
pub const NONE: u32 = u32::MAX;

/// Consecutive items (rows, or blocks to compute) whose lists of entries are padded at the front
/// to one width. Entry `k` of all lanes is contiguous.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct Slice {
    pub first: u32,
    pub count: u32,
    pub width: u32,
    /// Where its entries begin.
    pub entry: u32,
    /// Where its gates begin: one for each `k`.
    pub gate: u32,
}

// SAFETY: it is `repr(C)`, and all fields are `u32`.
unsafe impl Plain for Slice {}

/// Cuts items, whose lengths fall, into slices. A slice ends early where it would otherwise be
/// mostly padding, so that one long row does not widen 31 short ones.
pub fn cut(items: Range<usize>, length: impl Fn(usize) -> usize) -> Vec<Range<usize>> {
    const HARMLESS_WIDTH: usize = 8;
    let (mut cuts, mut first) = (Vec::new(), items.start);
    while first < items.end {
        let (width, full) = (length(first), items.end.min(first + LANES));
        let too_short = |&item: &usize| width > HARMLESS_WIDTH && 4 * length(item) < width;
        let end = (first + 1..full).find(too_short).unwrap_or(full);
        cuts.push(first..end);
        first = end;
    }
    cuts
}

/// Slices and their entries, in the order in which they run.
pub struct Sliced<T> {
    pub slices: Vec<Slice>,
    pub entries: Vec<T>,
    pub gates: Vec<u32>,
    /// Where each level begins in `slices`, and then where the last one ends.
    pub level_starts: Vec<u32>,
}

impl<T: Copy + Send + Sync> Sliced<T> {
    /// Lays out the items that `levels` cuts up. `list` appends an item's entries, each with the
    /// step (an index into `levels`) whose results it needs; `gate` names a result of a step.
    pub fn new(
        levels: &[&[Range<usize>]],
        padding: T,
        list: impl Fn(usize, &mut Vec<(u32, T)>) + Sync,
        gate: impl Fn(usize) -> u32 + Sync,
    ) -> Result<Self> {
        let lay_out = |items: &Range<usize>| {
            let (mut listed, mut bounds) = (Vec::new(), vec![0]);
            for item in items.clone() {
                let start = listed.len();
                list(item, &mut listed);
                listed[start..].sort_by_key(|&(step, _)| step);
                bounds.push(listed.len());
            }
            let lists = || bounds.windows(2).map(|ends| &listed[ends[0]..ends[1]]);
            let width = lists().map(<[_]>::len).max().unwrap_or(0);
            let (mut entries, mut needs) = (vec![padding; width * items.len()], vec![0; width]);
            for (lane, list) in lists().enumerate() {
                for (k, &(step, entry)) in (width - list.len()..).zip(list) {
                    entries[k * items.len() + lane] = entry;
                    needs[k] = step.max(needs[k]);
                }
            }
            let before = |step: u32| step.checked_sub(1).map_or(NONE, |it| gate(it as usize));
            (entries, needs.into_iter().map(before).collect::<Vec<_>>())
        };
        let cuts = levels.concat();
        let parts: Vec<_> = cuts.par_iter().map(lay_out).collect();

        let most: usize = parts.iter().map(|part| part.0.len() + LANES).sum();
        if most >= NONE as usize {
            return Err(Error::Device(format!(
                "the gpu back end indexes {NONE} entries, and this pattern needs {most}"
            )));
        }
        let (mut slices, mut entries, mut gates) = (vec![], Vec::with_capacity(most), vec![]);
        for (items, (own_entries, own_gates)) in cuts.iter().zip(parts) {
            if items.len() == LANES {
                // The loads of a full slice then cover whole cache lines.
                entries.resize(entries.len().next_multiple_of(LANES), padding);
            }
            slices.push(Slice {
                first: items.start as u32,
                count: items.len() as u32,
                width: own_gates.len() as u32,
                entry: entries.len() as u32,
                gate: gates.len() as u32,
            });
            entries.extend(own_entries);
            gates.extend(own_gates);
        }
        let mut level_starts = vec![0];
        for (level, cuts) in levels.iter().enumerate() {
            level_starts.push(level_starts[level] + cuts.len() as u32);
        }
        Ok(Self {
            slices,
            entries,
            gates,
            level_starts,
        })
    }
}

/// A stored block of a row.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Entry {
    /// Its column, in level order.
    pub column: u32,
    /// Its position in the pattern.
    pub position: u32,
}

/// The rows of a pattern by level, and within a level the longest first.
pub struct LevelOrder<'a> {
    pub pattern: &'a Pattern,
    pub order: Permutation,
    /// The level of each original row.
    pub level_of: Vec<u32>,
    /// Each level's slices, as ranges of new rows.
    pub cuts: Vec<Vec<Range<usize>>>,
}

impl<'a> LevelOrder<'a> {
    pub fn new(pattern: &'a Pattern) -> Self {
        let levels = levels(pattern);
        let level_of = levels.color_of_row().to_vec();
        let length = |row: u32| pattern.row(row as usize).len();
        let mut rows: Vec<u32> = (0..pattern.rows() as u32).collect();
        rows.par_sort_by_cached_key(|&row| (level_of[row as usize], Reverse(length(row))));
        let mut end = 0;
        let cut_level = |size: u32| {
            end += size as usize;
            cut(end - size as usize..end, |new| length(rows[new]))
        };
        Self {
            cuts: levels.sizes().into_iter().map(cut_level).collect(),
            order: Permutation::new(rows).expect("sorting permutes"),
            pattern,
            level_of,
        }
    }

    /// The level's last row, which is its shortest.
    pub fn gate(&self, level: usize) -> u32 {
        self.cuts[level]
            .last()
            .map_or(NONE, |rows| rows.end as u32 - 1)
    }

    /// The blocks strictly inside a triangle, in the order of its sweep; without one, all blocks.
    pub fn sliced(&self, triangle: Option<Triangle>) -> Result<Sliced<Entry>> {
        // The upper sweep's steps are the levels backwards; the map is its own inverse.
        let flip = |level: usize| match triangle {
            Some(Triangle::Upper) => self.cuts.len() - 1 - level,
            _ => level,
        };
        let list = |new: usize, entries: &mut Vec<_>| {
            let row = self.order.old_of_new()[new] as usize;
            for position in self.pattern.row(row) {
                let column = self.pattern.columns()[position] as usize;
                let inside = triangle.is_none_or(|triangle| match triangle {
                    Triangle::Lower => column < row,
                    Triangle::Upper => column > row,
                });
                if inside {
                    let entry = Entry {
                        column: self.order.new_of_old()[column],
                        position: position as u32,
                    };
                    entries.push((flip(self.level_of[column] as usize) as u32, entry));
                }
            }
        };
        let steps: Vec<_> = (0..self.cuts.len())
            .map(|step| &self.cuts[flip(step)][..])
            .collect();
        let padding = Entry {
            column: NONE,
            position: NONE,
        };
        Sliced::new(&steps, padding, list, |step| self.gate(flip(step)))
    }
}
