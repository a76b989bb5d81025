//! The pass that factorises. For `k` before `i` and `j`, with `P` the inverted pivots:
//!
//! ```text
//! F(i,j) = A(i,j) - sum of L'(i,k) F(k,j)      P(i) = inv(F(i,i))      L'(i,j) = F(i,j) P(j)
//! ```

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use ilufab_rdf::Config;
use ilufab_rdf::blockwise::{BlockPass, INVERSES, Name, Product};

use super::store::Store;
use crate::device::fpga::schedule::Timetable;
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

/// How many rows are under way at once. Each has at most one pivot in the inverter.
const OPEN_ROWS: usize = INVERSES;

/// What the pass makes of a block of the pattern.
#[derive(Clone, Copy, PartialEq)]
pub enum Made {
    /// `F`, on the diagonal and where it is not `A`.
    Changed,
    /// `L'` below the diagonal, and `P` on it.
    Scaled,
    /// `A - F` off the diagonal, where they differ.
    Change,
}

/// One result of the pass: a block's row, its position in the pattern, and what is made of it.
#[derive(Clone, Copy)]
struct Task(u32, u32, Made);

/// Where the pass leaves its results.
pub struct Results {
    /// For each block and [`Made`], one more than its place in the lane of its row, or else 0.
    places: Vec<[u32; 3]>,
    /// The most that a lane has.
    pub longest: usize,
}

impl Results {
    /// The place of a result, if the pass has it.
    pub fn place(&self, position: usize, made: Made) -> Option<u32> {
        self.places[position][made as usize].checked_sub(1)
    }
}

struct Elimination<'a> {
    pattern: &'a Pattern,
    store: &'a Store,
    /// For each block, the positions of each `L'(i,k)` and `F(k,j)` that change it.
    updates: Vec<[u32; 2]>,
    update_starts: Vec<u32>,
    results: Results,
}

/// Schedules and validates the pass, for rows in an `order` that keeps linked ones in theirs.
pub fn schedule(
    config: &Config,
    (pattern, store): (&Pattern, &Store),
    kind: FactorKind,
    order: &[u32],
    with_changes: bool,
) -> Result<(BlockPass, Results)> {
    let mut pass = Elimination {
        results: Results {
            places: memory::zeros(pattern.blocks())?,
            longest: 0,
        },
        updates: Vec::new(),
        update_starts: memory::with_capacity(pattern.blocks() + 1)?,
        pattern,
        store,
    };
    pass.find_updates(kind);
    let (schedule, tasks) = pass.place(config, order, with_changes)?;
    let mut terms = Vec::new();
    schedule.validate(config, |sum| {
        let task = tasks[sum.lane].get(sum.at);
        task.is_some_and(|&task| pass.terms(task, &mut terms).is_ok()) && terms == sum.terms
    })?;
    pass.results.longest = tasks.iter().map(Vec::len).max().unwrap_or(0);
    Ok((schedule, pass.results))
}

impl Elimination<'_> {
    fn find_updates(&mut self, kind: FactorKind) {
        let (pattern, columns) = (self.pattern, self.pattern.columns());
        let mut found = Vec::new();
        for row in 0..pattern.rows() {
            let own = pattern.row(row);
            let diagonal = self.diagonal(row as u32);
            for left in own.start..diagonal {
                let earlier = columns[left];
                let rights = self.diagonal(earlier) + 1..pattern.row(earlier as usize).end;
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
            found.sort_unstable_by_key(|&update| Reverse(update));
            for target in own {
                self.update_starts.push(self.updates.len() as u32);
                while let Some((_, update)) = found.pop_if(|it| it.0 == target) {
                    self.updates.push(update);
                }
            }
        }
        self.update_starts.push(self.updates.len() as u32);
    }

    fn diagonal(&self, row: u32) -> usize {
        crate::device::fpga::packing::position(self.pattern, row, row)
    }

    fn updates(&self, position: usize) -> &[[u32; 2]] {
        &self.updates
            [self.update_starts[position] as usize..self.update_starts[position + 1] as usize]
    }

    fn tasks(&self, row: u32, with_changes: bool) -> impl Iterator<Item = Task> {
        self.pattern.row(row as usize).flat_map(move |at| {
            let (column, is_changed) = (self.pattern.columns()[at], !self.updates(at).is_empty());
            let made = [
                (Made::Changed, is_changed || column == row),
                (Made::Scaled, column <= row),
                (Made::Change, is_changed && column != row && with_changes),
            ];
            (made.into_iter())
                .filter_map(move |(made, is)| is.then_some(Task(row, at as u32, made)))
        })
    }

    /// Sets `terms` to a task's, or gives a task that it needs and that has no place yet.
    fn terms(&self, Task(row, at, made): Task, terms: &mut Vec<Product>) -> Result<(), Task> {
        let result = |row: u32, at: usize, made: Made| {
            let place = self.results.place(at, made);
            let (lane, at) = (
                self.store.lane(row),
                place.ok_or(Task(row, at as u32, made))?,
            );
            Ok(Name::Result { lane, at })
        };
        let factor = |row: u32, at: usize| match self.updates(at) {
            [] => Ok(self.store.block(row, at)),
            _ => result(row, at, Made::Changed),
        };
        let term = |left, right, negated| Product {
            left,
            right,
            negated,
        };
        let (at, columns) = (at as usize, self.pattern.columns());
        terms.clear();
        match made {
            Made::Scaled if columns[at] == row => {
                let Name::Result { lane, at } = result(row, at, Made::Changed)? else {
                    unreachable!("it is a result")
                };
                terms.push(term(None, Name::Inverse { lane, at }, false));
            }
            Made::Scaled => {
                let pivot = result(columns[at], self.diagonal(columns[at]), Made::Scaled)?;
                terms.push(term(Some(factor(row, at)?), pivot, false));
            }
            Made::Change => {
                terms.push(term(None, self.store.block(row, at), false));
                terms.push(term(None, factor(row, at)?, true));
            }
            Made::Changed => {
                // From the last, which is likeliest to be missing.
                for &[left, right] in self.updates(at).iter().rev() {
                    let right = factor(columns[left as usize], right as usize)?;
                    terms.push(term(
                        Some(result(row, left as usize, Made::Scaled)?),
                        right,
                        true,
                    ));
                }
                terms.push(term(None, self.store.block(row, at), false));
                terms.reverse();
            }
        }
        Ok(())
    }

    /// Places the tasks of the open rows in the order in which they become ready. Also gives each
    /// lane's tasks.
    fn place(
        &mut self,
        config: &Config,
        order: &[u32],
        with_changes: bool,
    ) -> Result<(BlockPass, Vec<Vec<Task>>)> {
        let mut timetable = Timetable::new(config);
        let mut placed = vec![Vec::new(); config.lanes];
        let mut queue = Queue::new(self.pattern.blocks())?;
        let (mut rows, mut open, mut terms) = (order.iter(), 0, Vec::new());
        loop {
            for &row in rows.by_ref().take(OPEN_ROWS - open) {
                open += 1;
                self.tasks(row, with_changes)
                    .for_each(|task| queue.add(task));
            }
            let Some(index) = queue.pop() else {
                return Ok((timetable.finish(), placed));
            };
            let task @ Task(row, at, made) = queue.tasks[index].0;
            if let Err(needed) = self.terms(task, &mut terms) {
                queue.wait(index, needed);
                continue;
            }
            let names = terms
                .iter()
                .flat_map(|it| it.left.into_iter().chain([it.right]));
            let ready = names.map(|name| timetable.ready(name)).max().unwrap_or(0);
            if queue.postpone(index, ready) {
                continue;
            }
            let (lane, is_pivot) = (
                self.store.lane(row),
                self.pattern.columns()[at as usize] == row,
            );
            let place = timetable.add(lane.into(), &terms, is_pivot && made == Made::Changed);
            self.results.places[at as usize][made as usize] = place + 1;
            placed[usize::from(lane)].push(task);
            queue.wake(task);
            open -= usize::from(is_pivot && made == Made::Scaled);
        }
    }
}

/// The tasks that may be ready, soonest first, and those that wait for another.
struct Queue {
    /// Each with the next that waits for the same task. The first stands for none.
    tasks: Vec<(Task, u32)>,
    /// For each block and [`Made`], the first task that waits for it.
    waiting: Vec<[u32; 3]>,
    due: BinaryHeap<Reverse<(u32, u32)>>,
    now: u32,
}

impl Queue {
    fn new(blocks: usize) -> Result<Self> {
        Ok(Self {
            tasks: vec![(Task(0, 0, Made::Changed), 0)],
            waiting: memory::zeros(blocks)?,
            due: BinaryHeap::new(),
            now: 0,
        })
    }

    fn add(&mut self, task: Task) {
        self.due.push(Reverse((self.now, self.tasks.len() as u32)));
        self.tasks.push((task, 0));
    }

    fn pop(&mut self) -> Option<usize> {
        let Reverse((now, index)) = self.due.pop()?;
        self.now = now;
        Some(index as usize)
    }

    /// Puts a task back, if it is `ready` only later.
    fn postpone(&mut self, index: usize, ready: usize) -> bool {
        let is_later = ready as u32 > self.now;
        if is_later {
            self.due.push(Reverse((ready as u32, index as u32)));
        }
        is_later
    }

    fn wait(&mut self, index: usize, Task(_, at, made): Task) {
        let first = &mut self.waiting[at as usize][made as usize];
        self.tasks[index].1 = std::mem::replace(first, index as u32);
    }

    fn wake(&mut self, Task(_, at, made): Task) {
        let mut index = self.waiting[at as usize][made as usize];
        while index != 0 {
            self.due.push(Reverse((self.now, index)));
            index = self.tasks[index as usize].1;
        }
    }
}
