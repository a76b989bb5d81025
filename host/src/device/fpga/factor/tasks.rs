//! What the elimination computes. For `k` before `i` and `j`, with `P` the inverted pivots:
//!
//! ```text
//! F(i,j) = A(i,j) - sum of L'(i,k) F(k,j)      P(i) = inv(F(i,i))      L'(i,j) = F(i,j) P(j)
//! ```

use std::cmp::Reverse;

use ilufab_rdf::blockwise::{Name, Product};

use super::store::Store;
use crate::device::fpga::packing::position;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

/// What the elimination makes of a block of the pattern.
#[derive(Clone, Copy, PartialEq)]
pub enum Made {
    /// `F`, on the diagonal and where it is not `A`.
    Changed,
    /// `L'` below the diagonal, and `P` on it.
    Scaled,
    /// `A - F` off the diagonal, where they differ.
    Change,
}

/// One result of the elimination. The lane of its row computes it.
#[derive(Clone, Copy)]
pub struct Task {
    pub row: u32,
    /// Of its block in the pattern.
    pub position: u32,
    pub made: Made,
}

/// Where the elimination leaves its results.
pub struct Results {
    /// For each block and [`Made`], one more than its place in the lane of its row, or else 0.
    places: Vec<[u32; 3]>,
    /// The most that a lane has.
    pub longest: usize,
}

impl Results {
    /// The place of a result, if there is one.
    pub fn place(&self, position: usize, made: Made) -> Option<u32> {
        self.places[position][made as usize].checked_sub(1)
    }

    pub fn insert(&mut self, task: Task, place: u32) {
        self.places[task.position as usize][task.made as usize] = place + 1;
        self.longest = self.longest.max(place as usize + 1);
    }
}

/// A pattern's tasks, and the results that have a place so far.
pub struct Tasks<'a> {
    pub pattern: &'a Pattern,
    pub store: &'a Store,
    pub results: Results,
    /// For each block, the positions of each `L'(i,k)` and `F(k,j)` that change it.
    updates: Vec<[u32; 2]>,
    update_starts: Vec<u32>,
}

impl<'a> Tasks<'a> {
    pub fn new(pattern: &'a Pattern, store: &'a Store, kind: FactorKind) -> Result<Self> {
        let (mut updates, mut update_starts) =
            (Vec::new(), memory::with_capacity(pattern.blocks() + 1)?);
        let mut found = Vec::new();
        for row in 0..pattern.rows() as u32 {
            find_updates(pattern, kind, row, &mut found);
            found.sort_unstable_by_key(|&update| Reverse(update));
            for target in pattern.row(row as usize) {
                update_starts.push(updates.len() as u32);
                while let Some((_, update)) = found.pop_if(|it| it.0 == target) {
                    updates.push(update);
                }
            }
        }
        update_starts.push(updates.len() as u32);
        Ok(Self {
            results: Results {
                places: memory::zeros(pattern.blocks())?,
                longest: 0,
            },
            pattern,
            store,
            updates,
            update_starts,
        })
    }

    fn updates(&self, position: usize) -> &[[u32; 2]] {
        let [start, end] = [0, 1].map(|next| self.update_starts[position + next] as usize);
        &self.updates[start..end]
    }

    /// A row's tasks, each after the row that it may begin with. Where the blocks before the pivot
    /// depend on each other, as in a well, waiting for their own row would make a long chain.
    pub fn of_row(&self, row: u32, with_changes: bool) -> impl Iterator<Item = (u32, Task)> {
        let own = self.pattern.row(row as usize);
        let mut before = own.start..position(self.pattern, row, row);
        let is_chain = before.any(|at| !self.updates(at).is_empty());
        own.flat_map(move |at| {
            let (column, is_changed) = (self.pattern.columns()[at], !self.updates(at).is_empty());
            let first = if is_chain { column.min(row) } else { row };
            let made = [
                (is_changed || column == row).then_some(Made::Changed),
                (column <= row).then_some(Made::Scaled),
                (is_changed && column != row && with_changes).then_some(Made::Change),
            ];
            let position = at as u32;
            (made.into_iter().flatten()).map(move |made| {
                (
                    first,
                    Task {
                        row,
                        position,
                        made,
                    },
                )
            })
        })
    }

    pub fn is_pivot(&self, task: Task) -> bool {
        self.pattern.columns()[task.position as usize] == task.row
    }

    pub fn term_count(&self, task: Task) -> usize {
        match task.made {
            Made::Changed => 1 + self.updates(task.position as usize).len(),
            Made::Scaled => 1,
            Made::Change => 2,
        }
    }

    /// One of a task's terms, or a task that it needs and that has no place yet.
    pub fn term(&self, task: Task, index: usize) -> Result<Product, Task> {
        let place = |row: u32, at: usize, made: Made| {
            let position = at as u32;
            let found = self.results.place(at, made);
            Ok((
                self.store.lane(row),
                found.ok_or(Task {
                    row,
                    position,
                    made,
                })?,
            ))
        };
        let result =
            |row, at, made| place(row, at, made).map(|(lane, at)| Name::Result { lane, at });
        let factor = |row: u32, at: usize| match self.updates(at) {
            [] => Ok(self.store.block(row, at)),
            _ => result(row, at, Made::Changed),
        };
        let (row, at, columns) = (task.row, task.position as usize, self.pattern.columns());
        let (left, right) = match (task.made, index) {
            (Made::Scaled, _) if self.is_pivot(task) => {
                let (lane, at) = place(row, at, Made::Changed)?;
                (None, Name::Inverse { lane, at })
            }
            (Made::Scaled, _) => {
                let pivot = position(self.pattern, columns[at], columns[at]);
                (
                    Some(factor(row, at)?),
                    result(columns[at], pivot, Made::Scaled)?,
                )
            }
            (_, 0) => (None, self.store.block(row, at)),
            (Made::Change, _) => (None, factor(row, at)?),
            (Made::Changed, _) => {
                let [left, right] = self.updates(at)[index - 1].map(|at| at as usize);
                (
                    Some(result(row, left, Made::Scaled)?),
                    factor(columns[left], right)?,
                )
            }
        };
        let negated = index > 0;
        Ok(Product {
            left,
            right,
            negated,
        })
    }
}

/// Appends each update of a row: the position that it changes, and those of its two factors.
fn find_updates(pattern: &Pattern, kind: FactorKind, row: u32, found: &mut Vec<(usize, [u32; 2])>) {
    let (own, columns) = (pattern.row(row as usize), pattern.columns());
    let diagonal = position(pattern, row, row);
    for left in own.start..diagonal {
        let earlier = columns[left];
        let rights = position(pattern, earlier, earlier) + 1..pattern.row(earlier as usize).end;
        let targets = match kind {
            FactorKind::Ilu0 => left + 1..own.end,
            FactorKind::Dilu | FactorKind::Identity => diagonal..diagonal + 1,
        };
        // Walk the shorter row, so that one long row does not make the work quadratic.
        let is_shorter = targets.len() < rights.len();
        let [short, long] = if is_shorter {
            [targets, rights]
        } else {
            [rights, targets]
        };
        for at in short {
            if let Ok(offset) = columns[long.clone()].binary_search(&columns[at]) {
                let other = long.start + offset;
                let [target, right] = if is_shorter { [at, other] } else { [other, at] };
                found.push((target, [left as u32, right as u32]));
            }
        }
    }
}
