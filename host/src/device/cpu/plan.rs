//! Which blocks meet in the elimination. Searching for them costs more than the arithmetic, so it
//! is done once for a pattern.

use std::ops::Range;

use super::fill::for_each_common;
use super::layout::{Layout, Row, Stream};
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::sparse::matrix::MAX_INDEX;
use crate::sparse::memory;

/// A block in one of two arrays: twice its index, plus 1 for the second array.
#[derive(Clone, Copy, PartialEq)]
pub struct Place(u32);

impl Place {
    /// No block.
    pub const NOWHERE: Self = Self(u32::MAX);

    fn new(second: bool, index: usize) -> Self {
        Self(2 * index as u32 + u32::from(second))
    }

    /// Its address, given those of the two arrays.
    #[inline(always)]
    pub fn of<T>(self, arrays: [*mut T; 2]) -> *mut T {
        arrays[self.0 as usize % 2].wrapping_add(self.0 as usize / 2)
    }
}

/// `target -= lower D^-1 upper`, off the diagonal.
pub struct Update {
    /// A position in the lower stream.
    pub lower: u32,
    /// Among the upper stream's matrix blocks or its updated ones.
    pub upper: Place,
    /// Among the updated blocks of the lower stream or of the upper one.
    pub target: Place,
}

/// The elimination of one [`Layout`].
pub struct Plan {
    /// For each position in the lower stream, the block of `U` across the diagonal.
    pub mirrors: Vec<Place>,
    /// Where each row's updates begin, for as many rows as there was room for.
    starts: Vec<u32>,
    updates: Vec<Update>,
}

impl Plan {
    /// None if factors of that kind, which is the layout's, need no elimination.
    pub fn of_kind(layout: &Layout, kind: FactorKind) -> Result<Option<Self>> {
        match kind {
            FactorKind::Ilu0 | FactorKind::Dilu => Self::new(layout).map(Some),
            FactorKind::Identity => Ok(None),
        }
    }

    fn new(layout: &Layout) -> Result<Self> {
        // Updates grow with the square of a row's length, and must not outgrow the matrix.
        let room = (layout.lower.columns.len() * layout.block_size.pow(2) / 2).min(MAX_INDEX);
        let mut plan = Self {
            mirrors: memory::with_capacity(layout.lower.columns.len())?,
            starts: memory::with_capacity(layout.order.len())?,
            updates: vec![],
        };
        let mut found = Vec::new();
        for row in 0..layout.order.len() {
            let own = layout.lower_row(row);
            for &earlier in &layout.lower.columns[own.start..own.end] {
                let above = layout.upper_row(earlier as usize);
                let mirror = layout.upper.find(&above, row as u32);
                plan.mirrors
                    .push(mirror.map_or(Place::NOWHERE, |at| place(&above, at)));
            }
            if plan.updates.len() <= room {
                plan.starts.push(plan.updates.len() as u32);
                search(layout, row, &mut found);
                memory::reserve(&mut plan.updates, found.len())?;
                plan.updates.append(&mut found);
            }
        }
        Ok(plan)
    }

    /// Updates by rising [`Update::lower`], from the first of `row` to at least its last. Those
    /// that are not on record go into `spare`.
    #[inline(always)]
    pub fn updates<'a>(
        &'a self,
        layout: &Layout,
        row: usize,
        spare: &'a mut Vec<Update>,
    ) -> &'a [Update] {
        if let Some(&start) = self.starts.get(row) {
            return &self.updates[start as usize..];
        }
        spare.clear();
        search(layout, row, spare);
        spare
    }
}

/// Where the factor's block for position `at` of `row` is.
fn place(row: &Row, at: usize) -> Place {
    match at.checked_sub(row.split) {
        None => Place::new(false, at),
        Some(offset) => Place::new(true, row.updated + offset),
    }
}

#[inline(never)]
fn search(layout: &Layout, row: usize, updates: &mut Vec<Update>) {
    let (left, right) = (layout.lower_row(row), layout.upper_row(row));
    let sides = [(false, &layout.lower, &left), (true, &layout.upper, &right)];
    if sides.iter().all(|(_, _, own)| own.split == own.end) {
        return;
    }
    for lower in left.start..left.end {
        let above = layout.upper_row(layout.lower.columns[lower] as usize);
        for (is_upper, stream, own) in sides {
            for group in above.groups() {
                let sources = &layout.upper.columns[group.clone()];
                for_each_common(
                    sources,
                    &stream.columns[own.split..own.end],
                    |source, target| {
                        updates.push(Update {
                            lower: lower as u32,
                            upper: place(&above, group.start + source),
                            target: Place::new(is_upper, own.updated + target),
                        });
                    },
                );
            }
        }
    }
}

impl Row {
    /// The two runs of rising columns.
    fn groups(&self) -> [Range<usize>; 2] {
        [self.start..self.split, self.split..self.end]
    }
}

impl Stream {
    fn find(&self, row: &Row, column: u32) -> Option<usize> {
        row.groups().into_iter().find_map(|group| {
            let offset = self.columns[group.clone()].binary_search(&column).ok()?;
            Some(group.start + offset)
        })
    }
}
