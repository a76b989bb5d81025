//! Schedules the pass that factorises, a term at a time as its operands come into being.

use ilufab_rdf::Config;
use ilufab_rdf::blockwise::BlockPass;

use super::agenda::Agenda;
use super::tasks::{Made, Task, Tasks};
use crate::device::fpga::schedule::{OpenSum, Timetable};
use crate::error::Result;
use crate::sparse::memory;

/// How many rows are under way at once.
const OPEN_ROWS: usize = 512;
/// How far before its lane's present step a term may fill a gap.
const LOOK_BACK: usize = 24;
/// How far its lane's present step may stay behind a term.
const SLACK: usize = 16;
/// Accumulators that are kept for sums whose operands all have a place, and which therefore end.
const RESERVE: usize = 16;

/// A task that has begun, or may.
struct Pending {
    task: Task,
    /// How many of its terms have a place.
    placed: u32,
    /// Whether its next term's operands have been asked for.
    is_fetched: bool,
    sum: Option<OpenSum>,
    /// One more than the next that waits for the same task, or 0.
    next: u32,
}

struct Elimination<'a, 'b> {
    tasks: &'a mut Tasks<'b>,
    timetable: Timetable,
    agenda: Agenda,
    pending: Vec<Pending>,
    /// For each block and [`Made`], one more than the first task that waits for it, or 0.
    waiting: Vec<[u32; 3]>,
    /// For each lane, the tasks that wait for an accumulator.
    crowded: Vec<Vec<usize>>,
    /// Those that wait for room among the inverses.
    uninverted: Vec<usize>,
    /// For each lane, the task of each result.
    finished: Vec<Vec<Task>>,
    open_rows: usize,
}

/// Schedules and validates the pass, for rows in an `order` that keeps linked ones in theirs.
pub fn schedule(
    config: &Config,
    tasks: &mut Tasks,
    order: &[u32],
    with_changes: bool,
) -> Result<BlockPass> {
    let mut all: Vec<_> = (order
        .iter()
        .flat_map(|&row| tasks.of_row(row, with_changes)))
    .collect();
    let mut ranks: Vec<u32> = memory::zeros(order.len())?;
    (0..)
        .zip(order)
        .for_each(|(rank, &row)| ranks[row as usize] = rank);
    all.sort_by_key(|it| ranks[it.0 as usize]);
    let mut rows = all.chunk_by(|a, b| a.0 == b.0);
    let mut pass = Elimination {
        timetable: Timetable::new(config),
        agenda: Agenda::new(config.lanes),
        pending: memory::with_capacity(all.len())?,
        waiting: memory::zeros(tasks.pattern.blocks())?,
        crowded: vec![Vec::new(); config.lanes],
        uninverted: Vec::new(),
        finished: vec![Vec::new(); config.lanes],
        open_rows: 0,
        tasks,
    };
    loop {
        for row in rows.by_ref().take(OPEN_ROWS - pass.open_rows) {
            pass.open_rows += 1;
            row.iter().for_each(|it| pass.admit(it.1));
        }
        match pass.agenda.take() {
            Some((index, now)) => pass.advance(index, now),
            None => break,
        }
    }
    let (schedule, tasks) = (pass.timetable.finish(), &*pass.tasks);
    let count: usize = pass.finished.iter().map(Vec::len).sum();
    assert_eq!(count, all.len(), "the oldest task can always go on");
    schedule.validate(config, |sum| {
        pass.finished[sum.lane].get(sum.at).is_some_and(|&task| {
            let terms = (0..tasks.term_count(task)).map(|index| tasks.term(task, index).ok());
            terms.eq(sum.terms.iter().copied().map(Some))
        })
    })?;
    Ok(schedule)
}

impl Elimination<'_, '_> {
    fn admit(&mut self, task: Task) {
        self.pending.push(Pending {
            task,
            placed: 0,
            is_fetched: false,
            sum: None,
            next: 0,
        });
        self.consider(self.pending.len() - 1);
    }

    fn lane(&self, index: usize) -> usize {
        self.tasks.store.lane(self.pending[index].task.row).into()
    }

    /// The term that a task places next. A first one of several is the sum's start.
    fn next_term(&self, index: usize) -> usize {
        let Pending { task, placed, .. } = self.pending[index];
        (placed as usize).max(usize::from(self.tasks.term_count(task) > 1))
    }

    /// Puts a task on the agenda, or has it wait for an operand of its next term.
    fn consider(&mut self, index: usize) {
        let Pending { task, sum, .. } = self.pending[index];
        match self.tasks.term(task, self.next_term(index)) {
            Ok(term) => {
                let ready = self.timetable.earliest(sum, &term);
                self.agenda.add(self.lane(index), index, ready);
            }
            Err(needed) => self.wait(index, needed),
        }
    }

    fn wait(&mut self, index: usize, needed: Task) {
        let first = &mut self.waiting[needed.position as usize][needed.made as usize];
        self.pending[index].next = std::mem::replace(first, index as u32 + 1);
    }

    /// Places a task's next term around step `now`, if nothing is in the way.
    fn advance(&mut self, index: usize, now: usize) {
        let (task, lane, at) = (
            self.pending[index].task,
            self.lane(index),
            self.next_term(index),
        );
        let count = self.tasks.term_count(task);
        let term = |at| self.tasks.term(task, at);
        let [Ok(first), Ok(next)] = [0, at].map(term) else {
            unreachable!("it was considered")
        };
        let inverts = at + 1 == count && self.tasks.is_pivot(task) && task.made == Made::Changed;
        if inverts && !self.timetable.can_invert() {
            return self.uninverted.push(index);
        }
        if self.pending[index].sum.is_none() {
            let free = self.timetable.free_sums(lane);
            let missing = (free <= RESERVE).then(|| (at..count).find_map(|at| term(at).err()));
            // Sums may wait for room among the inverses, so taking one must always be possible.
            let takes_inverse = self.tasks.is_pivot(task) && task.made == Made::Scaled;
            match missing.flatten() {
                Some(needed) => return self.wait(index, needed),
                None if free <= usize::from(!takes_inverse) => {
                    return self.crowded[lane].push(index);
                }
                None => {}
            }
            let start = (at > 0).then_some(first.right);
            self.pending[index].sum = Some(self.timetable.open(lane, start, now));
        }
        let Pending {
            sum: Some(sum),
            is_fetched,
            ..
        } = &mut self.pending[index]
        else {
            unreachable!("it was opened")
        };
        if !std::mem::replace(is_fetched, true) {
            let ready = self.timetable.prepare(sum, &next, now);
            if ready > now + SLACK {
                return self.agenda.add(lane, index, ready);
            }
        }
        *is_fetched = false;
        let earliest = now.saturating_sub(LOOK_BACK);
        if at + 1 < count {
            let step = self.timetable.extend(sum, &next, earliest);
            self.agenda.occupy(lane, step.saturating_sub(SLACK));
            self.pending[index].placed = at as u32 + 1;
            return self.consider(index);
        }
        let (place, step) = self.timetable.close(*sum, &next, earliest, inverts);
        self.agenda.occupy(lane, step.saturating_sub(SLACK));
        self.finish(task, lane, place);
    }

    fn finish(&mut self, task: Task, lane: usize, place: u32) {
        self.tasks.results.insert(task, place);
        self.finished[lane].push(task);
        let mut freed = std::mem::take(&mut self.crowded[lane]);
        if self.tasks.is_pivot(task) && task.made == Made::Scaled {
            self.open_rows -= 1;
            freed.append(&mut self.uninverted);
        }
        let mut next = self.waiting[task.position as usize][task.made as usize] as usize;
        while let Some(index) = next.checked_sub(1) {
            next = self.pending[index].next as usize;
            self.consider(index);
        }
        freed.into_iter().for_each(|index| self.consider(index));
    }
}
