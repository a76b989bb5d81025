//! Schedules a pass over blocks: each term in turn takes the earliest steps that are still free.
//!
//! A lane's results keep the order in which their sums are closed, and all else may fill earlier
//! gaps. No term waits for a later one, so the pass cannot deadlock.

use ilufab_rdf::Config;
use ilufab_rdf::blockwise::{
    Action, BlockPass, Destination, INVERSES, Limits, Name, Product, Step,
};
use ilufab_rdf::fused::Side;
use ilufab_rdf::memory::BURST_WORDS;

use super::bank::Bank;
use super::calendar::OPEN_STEPS;
use super::gather::Origin;
use super::slots::ROUND_TRIP;

/// How far before it is wanted a block may be loaded.
const LOAD_AHEAD: usize = 24;

/// Where a block is in the window.
#[derive(Clone, Copy)]
struct Address {
    bank: usize,
    gathered: bool,
    place: usize,
}

/// A sum whose last term is yet to come.
#[derive(Clone, Copy)]
pub struct OpenSum {
    lane: u8,
    /// Its accumulator.
    number: u8,
    is_empty: bool,
    starts: bool,
    /// The step from which it may be added to.
    ready: u32,
}

/// A pass over blocks, as it grows by one sum after another.
pub struct Timetable {
    limits: Limits,
    size: usize,
    banks: Vec<Bank>,
    /// The step after the latest that is used.
    end: usize,
}

/// A block's lane, its array, and its place there.
fn locate(name: Name) -> (usize, usize, u32) {
    match name {
        Name::Input { array, lane, at } => (lane.into(), array.into(), at),
        Name::Result { lane, at } | Name::Inverse { lane, at } => (lane.into(), 2, at),
    }
}

/// Whether a lane can load the block for itself, past the window.
fn is_at_hand(lane: usize, name: Name) -> bool {
    matches!(name, Name::Input { .. }) && locate(name).0 == lane
}

const ORIGINS: [Origin; 3] = [Origin::Input, Origin::Side(Side::Partner), Origin::Output];

impl Timetable {
    pub fn new(config: &Config) -> Self {
        let limits = Limits::of(config);
        let lanes = (0..config.lanes).map(|_| Bank::new(limits.rings));
        Self {
            banks: lanes.chain([Bank::new([INVERSES, 0])]).collect(),
            size: config.block,
            end: 0,
            limits,
        }
    }

    /// The step from which a result, or its inverse, may be read.
    fn ready(&self, name: Name) -> usize {
        let (lane, _, at) = locate(name);
        let finished = || self.banks[lane].results[at as usize].0 as usize;
        match name {
            Name::Input { .. } => 0,
            Name::Result { .. } => finished() + self.limits.result,
            Name::Inverse { .. } => finished() + self.limits.inverse,
        }
    }

    /// The first step in which a term might be added to a sum, by its operands' coming into being.
    pub fn earliest(&self, sum: Option<OpenSum>, term: &Product) -> usize {
        let held = term.left.map_or(0, |name| self.ready(name) + 1);
        held.max(self.ready(term.right))
            .max(sum.map_or(0, |sum| sum.ready as usize))
    }

    /// How many more sums a lane can open.
    pub fn free_sums(&self, lane: usize) -> usize {
        self.banks[lane].free.len()
    }

    /// Whether the inverse that the next one overwrites has been read.
    pub fn can_invert(&self) -> bool {
        let inverter = &self.banks[self.banks.len() - 1];
        !inverter.rings[0][inverter.results.len() % INVERSES].is_unread
    }

    /// Begins a sum that is `wanted` in that step. Its `start` is a block of the lane's own inputs.
    pub fn open(&mut self, lane: usize, start: Option<Name>, wanted: usize) -> OpenSum {
        let number = self.banks[lane].free.pop_front().expect("a sum is free");
        let accumulator = &mut self.banks[lane].accumulators[usize::from(number)];
        let mut ready = accumulator.free;
        if let Some(name) = start.filter(|&name| accumulator.start.replace(name) != Some(name)) {
            let free = ready + self.limits.accumulate + self.limits.result;
            let earliest = free.max(wanted.saturating_sub(LOAD_AHEAD));
            ready = 1 + self.place_load(name, Destination::Start(number), earliest);
        }
        OpenSum {
            lane: lane as u8,
            is_empty: true,
            starts: start.is_some(),
            ready: ready as u32,
            number,
        }
    }

    /// Brings a term's operands into the window, and gives the first step in which it might go.
    pub fn prepare(&mut self, sum: &OpenSum, term: &Product, wanted: usize) -> usize {
        self.operands_of(sum, term, wanted).2
    }

    /// Adds a term that is not the last, and gives its step.
    pub fn extend(&mut self, sum: &mut OpenSum, term: &Product, earliest: usize) -> usize {
        let now = self.place(sum, term, Step::default(), earliest);
        (sum.is_empty, sum.ready) = (false, (now + self.limits.accumulate) as u32);
        now
    }

    /// Adds the last term, which makes the sum its lane's next result. Gives its place and its step.
    pub fn close(
        &mut self,
        sum: OpenSum,
        term: &Product,
        earliest: usize,
        inverts: bool,
    ) -> (u32, usize) {
        let (lane, inverter) = (usize::from(sum.lane), self.banks.len() - 1);
        let mut earliest = earliest.max(self.banks[lane].next_result());
        if inverts {
            earliest = earliest.max(self.banks[inverter].next_result());
        }
        let step = Step {
            last: true,
            inverts,
            ..Step::default()
        };
        let now = self.place(&sum, term, step, earliest);
        let inverse = self.banks[inverter].results.len();
        if inverts {
            self.banks[inverter].finish(now, self.limits.inverse, 0);
        }
        let bank = &mut self.banks[lane];
        bank.accumulators[usize::from(sum.number)].free = now + 1;
        bank.free.push_back(sum.number);
        bank.finish(now, self.limits.result, inverse);
        (bank.results.len() as u32 - 1, now)
    }

    /// Makes one term, with its sum's `start`, a lane's next result.
    pub fn add(&mut self, lane: usize, start: Option<Name>, term: &Product) {
        let sum = self.open(lane, start, self.banks[lane].front());
        self.close(sum, term, 0, false);
    }

    /// The blocks that a lane's term will want in the window.
    pub fn operands(&self, lane: usize, term: &Product) -> impl Iterator<Item = Name> + use<> {
        let left = term.left.filter(|&name| !is_at_hand(lane, name));
        left.into_iter().chain([term.right])
    }

    /// Loads a block of an input now, unless it will stay in the window for `loads` more of them.
    pub fn prefetch(&mut self, name: Name, loads: usize) {
        if self.gathered(name, loads).is_none() {
            self.load(name, self.banks[locate(name).0].front());
        }
    }

    pub fn finish(mut self) -> BlockPass {
        self.banks.pop();
        let close = |bank: Bank| bank.calendar.close(self.size.pow(2));
        BlockPass {
            steps: self.end,
            lanes: self.banks.into_iter().map(close).collect(),
        }
    }

    /// The first step that is still open, with room for a hold before it.
    fn floor(&self) -> usize {
        (self.end + 2).saturating_sub(OPEN_STEPS).max(1)
    }

    fn place_load(&mut self, name: Name, destination: Destination, earliest: usize) -> usize {
        let ((lane, array, at), mut now) = (locate(name), earliest.max(self.floor()));
        let calendar = &mut self.banks[lane].calendar;
        while calendar.at(now).load.is_some() {
            now += 1;
        }
        calendar.edit(now).load = Some((ORIGINS[array], at, destination));
        self.end = self.end.max(now + 1);
        now
    }

    /// The term's factors in the window, of which the left may be none, and the first step in which
    /// it might go.
    fn operands_of(
        &mut self,
        sum: &OpenSum,
        term: &Product,
        wanted: usize,
    ) -> (Option<Address>, Address, usize) {
        let wanted = wanted.max(self.earliest(Some(*sum), term));
        let held = term.left.filter(|&name| !is_at_hand(sum.lane.into(), name));
        let (held, right) = (
            held.map(|name| self.fetch(name, wanted)),
            self.fetch(term.right, wanted),
        );
        let ready =
            |it: Address| self.banks[it.bank].rings[usize::from(it.gathered)][it.place].ready;
        let ready = ready(right).max(held.map_or(0, |it| ready(it) + 1));
        (held, right, wanted.max(ready))
    }

    /// Places a term, with the hold of its left factor in the step before, and gives its step.
    fn place(&mut self, sum: &OpenSum, term: &Product, step: Step, earliest: usize) -> usize {
        let lane = usize::from(sum.lane);
        let (held, right, ready) = self.operands_of(sum, term, earliest);
        let (loaded, mut now) = (
            term.left.filter(|_| held.is_none()),
            ready.max(self.floor()),
        );
        let fits = |now: usize| {
            let before = self.banks[lane].calendar.at(now - 1);
            self.can_read(lane, right, now)
                && (term.left.is_none() || !before.holds())
                && (loaded.is_none() || before.load.is_none())
                && held.is_none_or(|it| self.can_read(lane, it, now - 1))
        };
        while !fits(now) {
            now += 1;
        }
        if let Some(name) = loaded {
            let (_, array, at) = locate(name);
            let load = (ORIGINS[array], at, Destination::Held);
            self.banks[lane].calendar.edit(now - 1).load = Some(load);
        }
        if let Some(address) = held {
            self.read(lane, address, now - 1, Action::Hold, Step::default());
        }
        let action = term.left.map_or(Action::Add, |_| Action::Multiply);
        let step = Step {
            sum: sum.number,
            first: sum.is_empty,
            starts: sum.is_empty && sum.starts,
            negates: term.negated,
            ..step
        };
        self.read(lane, right, now, action, step);
        now
    }

    fn can_read(&self, lane: usize, address: Address, now: usize) -> bool {
        let reading = self.banks[address.bank].calendar.at(now).reading;
        self.banks[lane].calendar.at(now).is_idle()
            && reading.is_none_or(|it| it == (address.gathered, address.place as u16))
    }

    fn read(&mut self, lane: usize, address: Address, now: usize, action: Action, step: Step) {
        let (bank, gathered) = (&mut self.banks[address.bank], address.gathered);
        bank.calendar.edit(now).reading = Some((gathered, address.place as u16));
        let place = &mut bank.rings[usize::from(gathered)][address.place];
        (place.last_read, place.is_unread) = (place.last_read.max(now), false);
        self.banks[lane].calendar.edit(now).step = Step {
            action,
            bank: address.bank as u8,
            gathered,
            place: address.place as u16,
            ..step
        };
        self.end = self.end.max(now + 1);
    }

    /// Finds a block in the window, or loads it for the step in which it is `wanted`.
    fn fetch(&mut self, name: Name, wanted: usize) -> Address {
        let (bank, _, at) = locate(name);
        let results = &self.banks[bank].results;
        let ring = self.limits.rings[0];
        let (bank, gathered, place) = match name {
            Name::Inverse { .. } => {
                let inverse = results[at as usize].1 as usize;
                (self.banks.len() - 1, false, inverse % INVERSES)
            }
            // Reading a ring's oldest blocks would hold up those that overwrite them.
            Name::Result { .. } if results.len() - at as usize <= ring - ring / 8 => {
                (bank, false, at as usize % ring)
            }
            _ => {
                let found = self.gathered(name, self.limits.rings[1] / 8);
                (bank, true, found.unwrap_or_else(|| self.load(name, wanted)))
            }
        };
        Address {
            bank,
            gathered,
            place,
        }
    }

    /// The place of a block that stays in its lane's gathered ring for `loads` more.
    fn gathered(&self, name: Name, loads: usize) -> Option<usize> {
        let ((lane, array, at), ring) = (locate(name), self.limits.rings[1]);
        let bank = &self.banks[lane];
        let number = (*bank.latest_loads[array].get(at as usize)? as usize).checked_sub(1)?;
        (bank.loaded + loads <= number + ring).then_some(number % ring)
    }

    /// Loads a block into its lane's gathered ring, and gives its place.
    fn load(&mut self, name: Name, wanted: usize) -> usize {
        let (lane, array, at) = locate(name);
        let (bank, area) = (&self.banks[lane], self.size.pow(2));
        let place = bank.loaded % self.limits.rings[1];
        let mut earliest = (wanted.saturating_sub(LOAD_AHEAD))
            .max(bank.next_load)
            .max(bank.rings[1][place].last_read);
        if ORIGINS[array] == Origin::Output {
            let burst_end = ((at as usize + 1) * area).next_multiple_of(BURST_WORDS);
            let flushed = bank.results[burst_end.div_ceil(area) - 1].0 as usize;
            earliest = earliest.max(flushed + self.limits.result + ROUND_TRIP as usize / self.size);
        }
        let now = self.place_load(name, Destination::Window, earliest);
        let bank = &mut self.banks[lane];
        (bank.next_load, bank.rings[1][place].ready) = (now + 1, now + 1);
        bank.loaded += 1;
        let latest = &mut bank.latest_loads[array];
        latest.resize(latest.len().max(at as usize + 1), 0);
        latest[at as usize] = bank.loaded as u32;
        place
    }
}
