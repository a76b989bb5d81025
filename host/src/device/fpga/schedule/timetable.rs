//! Schedules a pass over blocks: each sum in turn takes the earliest steps that are still free.
//!
//! A lane's results keep the order in which they are added, and all else may fill earlier gaps. No
//! sum waits for a later one, so the pass cannot deadlock.

use ilufab_rdf::Config;
use ilufab_rdf::blockwise::{
    Action, BlockPass, Destination, INVERSES, Limits, Name, Product, SUMS, Step,
};
use ilufab_rdf::fused::Side;
use ilufab_rdf::memory::BURST_WORDS;

use super::calendar::{Calendar, OPEN_STEPS};
use super::gather::Origin;
use super::slots::ROUND_TRIP;

/// How far before its lane's latest result a sum may begin.
const LOOK_BACK: usize = 48;
/// How far before it is wanted a block may be loaded.
const LOAD_AHEAD: usize = 24;

/// A place in a ring.
#[derive(Clone, Copy, Default)]
struct Place {
    /// The step from which it may be read.
    ready: usize,
    last_read: usize,
}

/// Where a block is in the window.
#[derive(Clone, Copy)]
struct Address {
    bank: usize,
    gathered: bool,
    place: usize,
}

#[derive(Clone, Copy, Default)]
struct Accumulator {
    /// The step after its last sum's last.
    free: usize,
    start: Option<Name>,
}

/// A lane, or the inverter, which has only results.
#[derive(Default)]
struct Bank {
    calendar: Calendar,
    /// Of results and of gathered blocks.
    rings: [Vec<Place>; 2],
    /// The step of each result, and for one that is inverted the number of its inverse.
    results: Vec<(u32, u32)>,
    loaded: usize,
    /// The step after the latest load into the ring.
    next_load: usize,
    /// For each block of the inputs and of the results, how many had been loaded after it was.
    latest_loads: [Vec<u32>; 3],
    accumulators: Vec<Accumulator>,
}

impl Bank {
    /// The step after the latest result.
    fn front(&self) -> usize {
        self.results.last().map_or(0, |it| it.0 as usize + 1)
    }

    /// The first step in which the next result may overwrite its place.
    fn next_result(&self) -> usize {
        let place = &self.rings[0][self.results.len() % self.rings[0].len()];
        self.front().max(place.last_read)
    }

    fn finish(&mut self, now: usize, latency: usize, inverse: usize) {
        let place = self.results.len() % self.rings[0].len();
        self.rings[0][place].ready = now + latency;
        self.results.push((now as u32, inverse as u32));
    }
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

const ORIGINS: [Origin; 3] = [Origin::Input, Origin::Side(Side::Partner), Origin::Output];

impl Timetable {
    pub fn new(config: &Config) -> Self {
        let limits = Limits::of(config);
        let bank = |rings: [usize; 2]| Bank {
            rings: rings.map(|blocks| vec![Place::default(); blocks]),
            accumulators: vec![Accumulator::default(); SUMS],
            ..Bank::default()
        };
        let lanes = (0..config.lanes).map(|_| bank(limits.rings));
        Self {
            banks: lanes.chain([bank([INVERSES, 0])]).collect(),
            size: config.block,
            end: 0,
            limits,
        }
    }

    /// The step from which a result, or its inverse, may be read.
    pub fn ready(&self, name: Name) -> usize {
        let (lane, _, at) = locate(name);
        let finished = || self.banks[lane].results[at as usize].0 as usize;
        match name {
            Name::Input { .. } => 0,
            Name::Result { .. } => finished() + self.limits.result,
            Name::Inverse { .. } => finished() + self.limits.inverse,
        }
    }

    /// Makes the sum of `terms` a lane's next result, and gives its place. An inverse must be read
    /// before [`INVERSES`] more results are inverted.
    pub fn add(&mut self, lane: usize, terms: &[Product], inverts: bool) -> u32 {
        let at = self.banks[lane].results.len();
        let sum = 1 + at % (SUMS - 1);
        let inverter = self.banks.len() - 1;
        let front = self.banks[lane].front().saturating_sub(LOOK_BACK);
        let mut earliest = front.max(self.banks[lane].accumulators[sum].free);
        let start = self.start(lane, terms);
        if let Some(name) = start {
            earliest = self.load_start(lane, sum, name, earliest);
        }
        let (terms, mut now) = (&terms[start.iter().len()..], 0);
        for (index, term) in terms.iter().enumerate() {
            let last = index + 1 == terms.len();
            if last {
                earliest = earliest.max(self.banks[lane].next_result());
            }
            if last && inverts {
                earliest = earliest.max(self.banks[inverter].next_result());
            }
            let step = Step {
                sum: sum as u8,
                first: index == 0,
                starts: index == 0 && start.is_some(),
                last,
                inverts: last && inverts,
                ..Step::default()
            };
            now = self.place(lane, term, step, earliest);
            earliest = now + self.limits.accumulate;
        }
        let inverse = self.banks[inverter].results.len();
        self.banks[lane].accumulators[sum].free = now + 1;
        self.banks[lane].finish(now, self.limits.result, inverse);
        if inverts {
            self.banks[inverter].finish(now, self.limits.inverse, 0);
        }
        at as u32
    }

    /// The blocks that a lane's sum will want in the window.
    pub fn operands(&self, lane: usize, terms: &[Product]) -> impl Iterator<Item = Name> {
        let terms = &terms[self.start(lane, terms).iter().len()..];
        let left = move |term: &Product| term.left.filter(|&name| !self.is_at_hand(lane, name));
        (terms.iter()).flat_map(move |term| left(term).into_iter().chain([term.right]))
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

    /// The first term, if the lane can load it as the sum's start.
    fn start(&self, lane: usize, terms: &[Product]) -> Option<Name> {
        let [first, _, ..] = terms else { return None };
        let is_plain = first.left.is_none() && !first.negated;
        Some(first.right).filter(|&name| is_plain && self.is_at_hand(lane, name))
    }

    /// Whether the lane can load the block for itself, past the window.
    fn is_at_hand(&self, lane: usize, name: Name) -> bool {
        matches!(name, Name::Input { .. }) && locate(name).0 == lane
    }

    /// The first step that is still open, with room for a hold before it.
    fn floor(&self) -> usize {
        (self.end + 2).saturating_sub(OPEN_STEPS).max(1)
    }

    /// Gives the step from which the sum may begin.
    fn load_start(&mut self, lane: usize, sum: usize, name: Name, wanted: usize) -> usize {
        let accumulator = &mut self.banks[lane].accumulators[sum];
        if accumulator.start.replace(name) == Some(name) {
            return wanted;
        }
        let free = accumulator.free + self.limits.accumulate + self.limits.result;
        let earliest = free.max(wanted.saturating_sub(LOAD_AHEAD));
        wanted.max(1 + self.place_load(name, Destination::Start(sum as u8), earliest))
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

    /// Places a term, with the hold of its left factor in the step before, and gives its step.
    fn place(&mut self, lane: usize, term: &Product, step: Step, earliest: usize) -> usize {
        let known = term.left.iter().map(|&name| self.ready(name));
        let wanted = known.fold(earliest.max(self.ready(term.right)), usize::max);
        let loaded = term.left.filter(|&name| self.is_at_hand(lane, name));
        let held = (term.left.filter(|_| loaded.is_none())).map(|name| self.fetch(name, wanted));
        let right = self.fetch(term.right, wanted);
        let ready =
            |it: Address| self.banks[it.bank].rings[usize::from(it.gathered)][it.place].ready;
        let mut now = (earliest.max(self.floor()))
            .max(ready(right))
            .max(held.map_or(0, |it| ready(it) + 1));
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
        let negates = term.negated;
        self.read(lane, right, now, action, Step { negates, ..step });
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
        place.last_read = place.last_read.max(now);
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
