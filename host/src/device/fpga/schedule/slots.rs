//! A list scheduler: slot by slot, each lane takes the most urgent operation that can go.
//!
//! A lane finishes its rows in order, but works on many at once, across colours. Whatever cannot go
//! notes when it might, so the slots spent waiting on a chain of dependent rows cost no search.

use std::cmp::Reverse;

use ilufab_rdf::fused::{Fused, Fusion};
use ilufab_rdf::memory::BURST_WORDS;
use ilufab_rdf::native::LaneSchedule;
use ilufab_rdf::slot::{ACCUMULATORS, Kind, Slot};
use ilufab_rdf::{Config, latency};

use super::gather::{GatherList, Origin};
use super::window::{Held, LaneWork, Work};

/// How many rows a lane looks ahead.
const OPEN_ROWS: usize = ACCUMULATORS;
/// How many of a row's operations are tried in one slot.
const CHOICES: usize = 16;
/// How many of a lane's rows before its first reader a load may go.
const LOAD_AHEAD: usize = 128;
/// Slots for a result to reach memory and come back. An earlier load would stall every lane.
pub const ROUND_TRIP: u32 = 280;
const NEVER: u32 = u32::MAX;

/// What a sweep must do beside adding up its terms.
#[derive(Clone, Copy, Default)]
pub struct Rules {
    pub fusion: Fusion,
    /// Whether a row's terms are added in the order given, and not as their operands come.
    pub keeps_order: bool,
}

/// Gives the number of slots, and each lane's schedule.
pub fn fill(config: &Config, rules: Rules, work: Work) -> (u32, Vec<LaneSchedule>) {
    let mut window = Window {
        ready: vec![NEVER; work.held.len()],
        waiting: vec![0; work.held.len()],
        held: work.held,
        reading: vec![NEVER; config.lanes],
        alarms: vec![0; config.lanes],
        soonest: NEVER,
        now: 0,
    };
    let mut lanes: Vec<_> = (work.lanes.into_iter().enumerate())
        .map(|(index, work)| Lane::new(index, work, rules))
        .collect();
    let mut turns: Vec<_> = (0..lanes.len()).collect();
    while lanes.iter().any(|lane| !lane.is_done(window.now)) {
        let frontier = lanes.iter().filter_map(Lane::head_step).min().unwrap_or(0);
        let horizon = frontier.saturating_add((LOAD_AHEAD * config.lanes) as u32);
        window.reading.fill(NEVER);
        window.soonest = NEVER;
        // The lane with most left to do has the first choice of banks.
        turns.sort_by_key(|&lane| Reverse(lanes[lane].remaining));
        for &lane in &turns {
            lanes[lane].fill_slot(config, &mut window, horizon);
        }
        let next = window.alarms.iter().fold(window.soonest, |a, &b| a.min(b));
        assert!(
            next != NEVER,
            "the walk through the window always leaves a move"
        );
        let idle = next.saturating_sub(window.now + 1);
        for lane in &mut lanes {
            lane.schedule.idle(idle as usize);
        }
        window.now += 1 + idle;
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
    /// For each held row that is yet to be written, a bit for each lane that has looked for it.
    waiting: Vec<u32>,
    /// What each bank reads in this slot.
    reading: Vec<u32>,
    /// For each lane, the slot before which none of its open rows can go on.
    alarms: Vec<u32>,
    /// The earliest slot in which a load or a row's last operation might go.
    soonest: u32,
    now: u32,
}

impl Window {
    /// The first slot in which `lane` might read a held row. If that is not known yet, the row's
    /// writer will set the lane's alarm.
    fn readable(&mut self, lane: usize, held: u32) -> u32 {
        let ready = self.ready[held as usize];
        if ready == NEVER {
            self.waiting[held as usize] |= 1 << lane;
        }
        if ready > self.now {
            return ready;
        }
        let reading = self.reading[usize::from(self.held[held as usize].bank)];
        self.now + u32::from(![NEVER, held].contains(&reading))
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
        let ready = self.now + latency as u32;
        self.ready[held as usize] = ready;
        let mut lanes = self.waiting[held as usize];
        while lanes != 0 {
            let alarm = &mut self.alarms[lanes.trailing_zeros() as usize];
            *alarm = ready.min(*alarm);
            lanes &= lanes - 1;
        }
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
    index: usize,
    work: LaneWork,
    /// The next row to finish, and the next to open.
    head: usize,
    opened: usize,
    sums: Vec<Sum>,
    /// Open rows with more than their last operation left, by when they should start.
    open: Vec<(i64, usize)>,
    loaded: usize,
    remaining: usize,
    rules: Rules,
    /// The slot by which its latest sum has had all its measures.
    measured: u32,
    /// What the present slot does beside its block.
    fused: Fused,
    gathers: GatherList,
    schedule: LaneSchedule,
}

impl Lane {
    fn new(index: usize, work: LaneWork, rules: Rules) -> Self {
        Self {
            index,
            remaining: work.operations.len(),
            work,
            head: 0,
            opened: 0,
            sums: vec![Sum::default(); ACCUMULATORS],
            open: Vec::new(),
            loaded: 0,
            rules,
            measured: 0,
            fused: Fused::default(),
            gathers: GatherList::default(),
            schedule: LaneSchedule::default(),
        }
    }

    fn head_step(&self) -> Option<u32> {
        Some(self.work.rows.get(self.head)?.step)
    }

    fn is_done(&self, now: u32) -> bool {
        self.head == self.work.rows.len() && self.measured <= now
    }

    fn fill_slot(&mut self, config: &Config, window: &mut Window, horizon: u32) {
        self.open_rows(window);
        let load = self.load(config, window, horizon);
        let operation = (self.finish_head(config, window)).or_else(|| self.continue_row(window));
        if window.now < self.measured {
            self.fused.measure = self.rules.fusion.measure_at(window.now as usize);
        }
        let slot = Slot {
            load,
            ..operation.unwrap_or_default()
        };
        if (slot, self.fused) != Default::default() {
            window.soonest = window.now + 1;
        }
        (self.schedule).push_fused(slot, std::mem::take(&mut self.fused));
    }

    /// Makes the next load, if it is due, its row is in memory, and its place is free.
    fn load(&mut self, config: &Config, window: &mut Window, horizon: u32) -> Option<usize> {
        let load = (self.work.loads.get(self.loaded)).filter(|load| load.step <= horizon)?;
        let (start, target) = (load.position as usize * config.block, load.target as usize);
        let after_result = |row: usize, slots: u32| {
            window.ready[self.work.rows[row].step as usize].saturating_add(slots)
        };
        let due = match load.origin {
            Origin::Input => 0,
            Origin::Output => {
                let burst_end = (start + config.block).next_multiple_of(BURST_WORDS);
                after_result(burst_end.div_ceil(config.block) - 1, ROUND_TRIP)
            }
            Origin::Side(_) => (target.checked_sub(ACCUMULATORS)).map_or(0, |old| {
                after_result(old, (latency::REUSE - latency::RESULT) as u32)
            }),
        };
        if due > window.now {
            window.soonest = window.soonest.min(due);
            return None;
        }
        if let Origin::Side(side) = load.origin {
            self.fused.load = Some((side, target % ACCUMULATORS));
        } else {
            let evicted = target.checked_sub(config.gathered_rows);
            if evicted.is_some_and(|old| !window.is_spent(self.work.gathered[old])) {
                return None;
            }
            window.write(self.work.gathered[target], latency::LOAD);
        }
        self.loaded += 1;
        Some(self.gathers.load(load.origin, start, config.block))
    }

    /// Issues an operation of the most urgent open row that has one, or sets the lane's alarm.
    fn continue_row(&mut self, window: &mut Window) -> Option<Slot> {
        if window.alarms[self.index] > window.now {
            return None;
        }
        let mut alarm = NEVER;
        for (place, &(_, row)) in self.open.iter().enumerate() {
            match self.choose(row, window) {
                Err(later) => alarm = alarm.min(later),
                Ok(choice) => {
                    let slot = self.issue(row, choice, window);
                    if self.operations_left(row) == 1 {
                        self.open.remove(place);
                    }
                    return Some(slot);
                }
            }
        }
        window.alarms[self.index] = alarm;
        None
    }

    fn open_rows(&mut self, window: &mut Window) {
        while self.opened < self.work.rows.len().min(self.head + OPEN_ROWS) {
            let row = self.work.rows[self.opened];
            if row.after_loads as usize > self.loaded {
                return;
            }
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
                window.alarms[self.index] = window.now;
            }
            self.opened += 1;
        }
    }

    fn finish_head(&mut self, config: &Config, window: &mut Window) -> Option<Slot> {
        let step = self.head_step()?;
        let evicted = self.head.checked_sub(config.result_rows);
        if self.head == self.opened
            || self.measured > window.now
            || self.operations_left(self.head) > 1
            || evicted.is_some_and(|old| !window.is_spent(self.work.rows[old].step))
        {
            return None;
        }
        let choice = self.choose(self.head, window);
        let choice = choice.map_err(|later| window.soonest = window.soonest.min(later));
        let slot = self.issue(self.head, choice.ok()?, window);
        window.write(step, latency::RESULT);
        self.head += 1;
        self.fused.adds = self.rules.fusion.adds_input;
        self.measured = window.now + self.rules.fusion.measures.len() as u32;
        Some(slot)
    }

    fn operations_left(&self, row: usize) -> u32 {
        let sum = &self.sums[row % ACCUMULATORS];
        sum.end - sum.next
    }

    /// Which of the row's remaining operations can go now, or else the first slot in which one might.
    fn choose(&self, row: usize, window: &mut Window) -> Result<usize, u32> {
        let sum = &self.sums[row % ACCUMULATORS];
        if sum.ready > window.now {
            return Err(sum.ready);
        }
        let operations = &self.work.operations[sum.next as usize..sum.end as usize];
        let mut soonest = NEVER;
        let choices = if self.rules.keeps_order { 1 } else { CHOICES };
        for (choice, operation) in operations.iter().take(choices).enumerate() {
            soonest = soonest.min(window.readable(self.index, operation.held));
            if soonest == window.now {
                return Ok(choice);
            }
        }
        Err(soonest)
    }

    fn issue(&mut self, row: usize, choice: usize, window: &mut Window) -> Slot {
        let sum = &mut self.sums[row % ACCUMULATORS];
        let next = sum.next as usize;
        self.work.operations[next..=next + choice].rotate_right(1);
        let operation = self.work.operations[next];
        let first = sum.next == self.work.rows[row].start;
        self.fused.starts = first && self.work.rows[row].starts;
        self.fused.keeps = operation.keeps;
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
