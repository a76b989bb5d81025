//! Cuts the rows into tasks, and finds which tasks wait for which.
//!
//! The tasks do not depend on the number of threads, which is why the results do not.

use std::ops::Range;

use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;
use crate::sparse::order::{levels, try_tiled_levels};

/// Tasks of consecutive rows, in a new row order that keeps every two linked rows in theirs.
pub struct Schedule {
    /// The first row of each task, and then the number of rows.
    starts: Vec<u32>,
    /// For each task, the earlier ones to which it is linked.
    earlier: Pattern,
    /// For each task, the later ones to which it is linked.
    later: Pattern,
}

/// The order in which a pass must visit linked rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// Earlier rows first.
    Down,
    /// Later rows first.
    Up,
    /// Any order.
    Free,
}

impl Schedule {
    /// The schedule, and for each of its rows the pattern's.
    pub fn new(pattern: &Pattern) -> Result<(Self, Vec<u32>)> {
        // Small tasks let more threads work at once; large ones stream better.
        let limit = (pattern.rows() / 256).clamp(32, 512);
        let pieces = pieces(pattern, limit)?;
        let mut piece_of_row = memory::zeros::<u32>(pattern.rows())?;
        for (index, piece) in (0..).zip(&pieces) {
            piece_of_row[piece.clone()].fill(index);
        }
        let piece_levels =
            try_tiled_levels(&links(pattern, &piece_of_row, pieces.len())?, usize::MAX)?;
        let by_level = piece_levels.try_permutation()?;

        let mut order: Vec<u32> = memory::with_capacity(pattern.rows())?;
        let (mut starts, mut task_level) = (vec![], None);
        for &piece in by_level.old_of_new() {
            let rows = pieces[piece as usize].clone();
            let level = Some(piece_levels.color_of_row()[piece as usize]);
            // Small pieces of one level share a task.
            let filled = order.len() - starts.last().map_or(0, |&start| start as usize);
            if level != task_level || filled + rows.len() > limit {
                starts.push(order.len() as u32);
                task_level = level;
            }
            order.extend(rows.map(|row| row as u32));
        }
        starts.push(order.len() as u32);

        // Inside a task, neighbours become independent and of equal length, so that the processor
        // overlaps them and predicts their loops.
        let row_levels = try_tiled_levels(pattern, usize::MAX)?;
        let mut task_of_row = piece_of_row;
        for (task, ends) in (0..).zip(starts.windows(2)) {
            let rows = &mut order[ends[0] as usize..ends[1] as usize];
            rows.sort_by_key(|&row| {
                let row = row as usize;
                (row_levels.color_of_row()[row], pattern.row(row).len())
            });
            for &row in &*rows {
                task_of_row[row as usize] = task;
            }
        }
        let earlier = links(pattern, &task_of_row, starts.len() - 1)?;
        let later = earlier.try_transposed()?;
        let schedule = Self {
            starts,
            earlier,
            later,
        };
        Ok((schedule, order))
    }

    pub fn tasks(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn rows(&self, task: usize) -> Range<usize> {
        self.starts[task] as usize..self.starts[task + 1] as usize
    }

    /// The task at `position` of an order that suits `flow`.
    pub fn task_at(&self, position: usize, flow: Flow) -> usize {
        match flow {
            Flow::Down | Flow::Free => position,
            Flow::Up => self.tasks() - 1 - position,
        }
    }

    /// The tasks that must end before `task` starts.
    pub fn needs(&self, task: usize, flow: Flow) -> &[u32] {
        match flow {
            Flow::Down => self.earlier.row_columns(task),
            Flow::Up => self.later.row_columns(task),
            Flow::Free => &[],
        }
    }

    /// The tasks of each of `threads`, in rising order. Each goes to the thread that could begin it
    /// first, if results took a while to reach another. So neighbours tend to share a cache.
    pub fn shares(&self, threads: usize) -> Vec<Vec<u32>> {
        /// That while, as the time for so many rows.
        const DELAY: usize = 32;
        // Even a chain of tasks is shared out, for the passes that need no order.
        let most = self.starts[self.tasks()] as usize / threads * 5 / 4;
        let mut shares = vec![Vec::new(); threads];
        let (mut free, mut loads) = (vec![0; threads], vec![0; threads]);
        // For each task so far, its thread and when it ends, counted in rows.
        let mut placed: Vec<(usize, usize)> = Vec::with_capacity(self.tasks());
        for task in 0..self.tasks() {
            let begin = |thread: usize| {
                let needs = self
                    .needs(task, Flow::Down)
                    .iter()
                    .map(|&it| placed[it as usize]);
                let arrivals = needs.map(|(on, end)| end + if on == thread { 0 } else { DELAY });
                arrivals.fold(free[thread], usize::max)
            };
            let rank = |&thread: &usize| (loads[thread] > most, begin(thread), loads[thread]);
            let best = (0..threads).min_by_key(rank);
            let (thread, rows) = (best.expect("there is a thread"), self.rows(task).len());
            free[thread] = begin(thread) + rows;
            loads[thread] += rows;
            placed.push((thread, free[thread]));
            shares[thread].push(task as u32);
        }
        shares
    }

    /// How many tasks can run at once, on average.
    pub fn width(&self) -> usize {
        self.tasks().div_ceil(levels(&self.earlier).count())
    }
}

/// Cuts the rows into runs of at most `limit`.
///
/// It first cuts wherever no short link crosses, as between the layers of a grid. A run across
/// such a place would make the whole of one layer wait for the whole of the last.
fn pieces(pattern: &Pattern, limit: usize) -> Result<Vec<Range<usize>>> {
    // For each row, the last row that a short link joins to it.
    let mut reach = memory::zeros::<u32>(pattern.rows())?;
    pattern.entries().for_each(|(row, column)| {
        if row.abs_diff(column) as usize <= limit {
            let reach = &mut reach[row.min(column) as usize];
            *reach = row.max(column).max(*reach);
        }
    });
    let (mut pieces, mut start, mut furthest) = (vec![], 0, 0);
    for (row, &reach) in reach.iter().enumerate() {
        furthest = furthest.max(reach as usize);
        if furthest <= row {
            let length = row + 1 - start;
            let count = length.div_ceil(limit);
            let cut = |piece: usize| start + length * piece / count;
            pieces.extend((0..count).map(|piece| cut(piece)..cut(piece + 1)));
            start = row + 1;
        }
    }
    Ok(pieces)
}

/// For each group of rows, the earlier groups to which it is linked in `A + A^T`.
fn links(pattern: &Pattern, group_of_row: &[u32], groups: usize) -> Result<Pattern> {
    // For each group, the last one that was seen to point at it: this drops nearly all repeats.
    let mut seen_from = vec![u32::MAX; groups];
    let mut pairs = vec![];
    for (row, &group) in group_of_row.iter().enumerate() {
        for &column in pattern.row_columns(row) {
            let other = group_of_row[column as usize];
            if std::mem::replace(&mut seen_from[other as usize], group) != group && other != group {
                memory::push(&mut pairs, (group.max(other), group.min(other)))?;
            }
        }
    }
    Ok(Pattern::from_entries(groups, pairs.iter().copied())?)
}
