//! A list scheduler: slot by slot, each lane takes the most urgent operation that can go.
//!
//! A lane finishes its rows in order, but works on many at once, across colours.

use std::cmp::Reverse;

use ilufab_rdf::memory::BURST_WORDS;
use ilufab_rdf::native::LaneSchedule;
use ilufab_rdf::slot::{ACCUMULATORS, Kind, Slot};
use ilufab_rdf::{Config, latency};

use super::gather::GatherList;
use super::window::{Held, LaneWork, Work};

/// How many rows a lane looks ahead.
const OPEN_ROWS: usize = ACCUMULATORS;
/// How many of a row's operations are tried in one slot.
const CHOICES: usize = 16;
/// How many of a lane's rows before its first reader a load may go.
const LOAD_AHEAD: usize = 128;
/// Slots for a result to reach memory and come back. An earlier load would stall every lane.
const ROUND_TRIP: u32 = 280;
const NEVER: u32 = u32::MAX;

/// Gives the number of slots, and each lane's schedule.
pub fn fill(config: &Config, work: Work) -> (u32, Vec<LaneSchedule>) {
    let mut window = Window {
        ready: vec![NEVER; work.held.len()],
        held: work.held,
        reading: vec![NEVER; config.lanes],
        now: 0,
    };
    let mut lanes: Vec<_> = work.lanes.into_iter().map(Lane::new).collect();
    let mut turns: Vec<_> = (0..lanes.len()).collect();
    let mut latest_move = 0;
    while let Some(frontier) = lanes.iter().filter_map(Lane::head_step).min() {
        let horizon = frontier.saturating_add((LOAD_AHEAD * config.lanes) as u32);
        window.reading.fill(NEVER);
        // The lane with most left to do has the first choice of banks.
        turns.sort_by_key(|&lane| Reverse(lanes[lane].remaining));
        for &lane in &turns {
            let lane = &mut lanes[lane];
            let load = lane.load(config, &mut window, horizon);
            let slot = Slot {
                load,
                ..lane.operate(config, &mut window).unwrap_or_default()
            };
            if slot != Slot::default() {
                latest_move = window.now;
            }
            lane.schedule.push(slot);
        }
        window.now += 1;
        assert!(
            window.now - latest_move <= latency::LANE as u32 + ROUND_TRIP,
            "the walk through the window always leaves a move"
        );
    }
    let schedules = lanes.into_iter().map(|lane| LaneSchedule {
        p_indices_addr: lane.gathers.encode(),
        ..lane.schedule
    });
    (window.now, schedules.collect())
}

struct Window {
    held: Vec<Held>,
    /// The slot from which each held row may be read.
    ready: Vec<u32>,
    /// What each bank reads in this slot.
    reading: Vec<u32>,
    now: u32,
}

impl Window {
    fn can_read(&self, held: u32) -> bool {
        self.ready[held as usize] <= self.now
            && [NEVER, held].contains(&self.reading[usize::from(self.held[held as usize].bank)])
    }

    fn read(&mut self, held: u32) -> Held {
        let row = &mut self.held[held as usize];
        self.reading[usize::from(row.bank)] = held;
        row.readers -= 1;
        *row
    }

    fn is_spent(&self, held: u32) -> bool {
        self.held[held as usize].readers == 0
    }

    fn write(&mut self, held: u32, latency: usize) {
        self.ready[held as usize] = self.now + latency as u32;
    }
}

/// A row in an accumulator.
#[derive(Clone, Copy, Default)]
struct Sum {
    /// Its operations that are left.
    next: u32,
    end: u32,
    /// The slot from which it may be added to.
    ready: u32,
}

struct Lane {
    work: LaneWork,
    /// The next row to finish, and the next to open.
    head: usize,
    opened: usize,
    sums: Vec<Sum>,
    /// Open rows with more than their last operation left, by when they should start.
    open: Vec<(i64, usize)>,
    loaded: usize,
    remaining: usize,
    gathers: GatherList,
    schedule: LaneSchedule,
}

impl Lane {
    fn new(work: LaneWork) -> Self {
        Self {
            remaining: work.operations.len(),
            work,
            head: 0,
            opened: 0,
            sums: vec![Sum::default(); ACCUMULATORS],
            open: Vec::new(),
            loaded: 0,
            gathers: GatherList::default(),
            schedule: LaneSchedule::default(),
        }
    }

    fn head_step(&self) -> Option<u32> {
        Some(self.work.rows.get(self.head)?.step)
    }

    /// Makes the next load, if it is due, its row is in memory, and its place is free.
    fn load(&mut self, config: &Config, window: &mut Window, horizon: u32) -> Option<usize> {
        let load = self.work.loads.get(self.loaded)?;
        let start = load.position as usize * config.block;
        let is_in_memory = || {
            let burst_end = (start + config.block).next_multiple_of(BURST_WORDS);
            let last_row = self.work.rows[burst_end.div_ceil(config.block) - 1];
            window.ready[last_row.step as usize].saturating_add(ROUND_TRIP) <= window.now
        };
        let evicted = self.loaded.checked_sub(config.gathered_rows);
        if load.step > horizon
            || (load.from_output && !is_in_memory())
            || evicted.is_some_and(|old| !window.is_spent(self.work.loads[old].held))
        {
            return None;
        }
        window.write(load.held, latency::LOAD);
        self.loaded += 1;
        Some(self.gathers.load(load.from_output, start, config.block))
    }

    fn operate(&mut self, config: &Config, window: &mut Window) -> Option<Slot> {
        self.open_rows();
        self.finish_head(config, window).or_else(|| {
            let (place, row, choice) = (self.open.iter().enumerate())
                .find_map(|(place, &(_, row))| Some((place, row, self.choose(row, window)?)))?;
            let slot = self.issue(row, choice, window);
            if self.operations_left(row) == 1 {
                self.open.remove(place);
            }
            Some(slot)
        })
    }

    fn open_rows(&mut self) {
        while self.opened < self.work.rows.len().min(self.head + OPEN_ROWS) {
            let row = self.work.rows[self.opened];
            self.sums[self.opened % ACCUMULATORS] = Sum {
                next: row.start,
                end: row.end,
                ready: 0,
            };
            if row.end - row.start > 1 {
                let lasts = i64::from(row.end - row.start) * latency::ACCUMULATE as i64;
                let entry = (i64::from(row.end) - lasts, self.opened);
                let place = self.open.partition_point(|&other| other < entry);
                self.open.insert(place, entry);
            }
            self.opened += 1;
        }
    }

    fn finish_head(&mut self, config: &Config, window: &mut Window) -> Option<Slot> {
        let step = self.head_step()?;
        let evicted = self.head.checked_sub(config.result_rows);
        if self.operations_left(self.head) > 1
            || evicted.is_some_and(|old| !window.is_spent(self.work.rows[old].step))
        {
            return None;
        }
        let slot = self.issue(self.head, self.choose(self.head, window)?, window);
        window.write(step, latency::RESULT);
        self.head += 1;
        Some(slot)
    }

    fn operations_left(&self, row: usize) -> u32 {
        let sum = &self.sums[row % ACCUMULATORS];
        sum.end - sum.next
    }

    /// Which of the row's remaining operations can go now.
    fn choose(&self, row: usize, window: &Window) -> Option<usize> {
        let sum = &self.sums[row % ACCUMULATORS];
        if sum.ready > window.now {
            return None;
        }
        let operations = &self.work.operations[sum.next as usize..sum.end as usize];
        (operations.iter().take(CHOICES)).position(|operation| window.can_read(operation.held))
    }

    fn issue(&mut self, row: usize, choice: usize, window: &mut Window) -> Slot {
        let sum = &mut self.sums[row % ACCUMULATORS];
        let next = sum.next as usize;
        self.work.operations[next..=next + choice].rotate_right(1);
        let operation = self.work.operations[next];
        let first = sum.next == self.work.rows[row].start;
        sum.next += 1;
        sum.ready = window.now + latency::ACCUMULATE as u32;
        self.remaining -= 1;
        Slot {
            kind: if operation.unit {
                Kind::Unit
            } else {
                Kind::Block
            },
            operand: window.read(operation.held).operand(),
            accumulator: row % ACCUMULATORS,
            first,
            last: sum.next == sum.end,
            load: None,
        }
    }
}
