//! Runs a pass over blocks on names instead of numbers, under the rules of a sweep's validator.

use super::{Action, BlockLane, BlockPass, Destination, INVERSES, Limits, SUMS, Step};
use crate::Config;
use crate::fused::{GATHER_SIDE, Side};
use crate::gather::Gather;
use crate::memory::{BEAT_WORDS, BURST_BEATS, BURST_WORDS, PAGE_BEATS};
use crate::native::{Hazard, ScheduleError};

/// A block, by where it comes from. `at` counts the blocks before it in its lane's array.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[allow(missing_docs, reason = "the variants say it")]
pub enum Name {
    /// Of input 0 or 1.
    Input { array: u8, lane: u8, at: u32 },
    /// A result of the pass.
    Result { lane: u8, at: u32 },
    /// The inverse of such a result.
    Inverse { lane: u8, at: u32 },
}

/// A term of a sum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Product {
    /// The left factor, if it is not the identity.
    pub left: Option<Name>,
    /// The right factor.
    pub right: Name,
    /// Whether it is subtracted.
    pub negated: bool,
}

/// A result, as the terms that are added up to it. A start counts as the first.
#[derive(Clone, Copy, Debug)]
pub struct Sum<'a> {
    /// Its lane.
    pub lane: usize,
    /// How many results come before it there.
    pub at: usize,
    /// Its terms, in the order of adding.
    pub terms: &'a [Product],
}

/// A block on chip, and the step from which it may be read.
type Stored = Option<(Name, usize)>;

#[derive(Clone, Default)]
struct Accumulator {
    start: Stored,
    /// None unless it is open.
    terms: Vec<Product>,
    ready: usize,
}

struct Lane<'a> {
    later: &'a [(u32, Step)],
    rings: [Vec<Stored>; 2],
    /// How many blocks have entered each ring.
    stored: [usize; 2],
    held: Option<Name>,
    sums: Vec<Accumulator>,
    /// Each beat of the gather stream: its entry, and its place in the entry's array.
    beats: Vec<(u32, u32)>,
    /// The next word of that stream.
    cursor: usize,
}

struct Run<'a> {
    limits: Limits,
    size: usize,
    lanes: Vec<Lane<'a>>,
    inverses: Vec<Stored>,
    inverted: usize,
}

impl BlockPass {
    /// Proves that `config` runs the pass to its end with the same result under any memory timing,
    /// and has `check` judge each result. Whether it reads within its arrays is for that to say.
    /// They must start on a page.
    pub fn validate(
        &self,
        config: &Config,
        mut check: impl FnMut(Sum) -> bool,
    ) -> Result<(), ScheduleError> {
        let limits = Limits::of(config);
        let is_ordered = |lane: &BlockLane| {
            lane.steps.is_sorted_by(|a, b| a.0 < b.0)
                && (lane.steps.last()).is_none_or(|last| (last.0 as usize) < self.steps)
        };
        if self.lanes.len() != config.lanes || !self.lanes.iter().all(is_ordered) {
            return Err(ScheduleError::Shape("the steps do not fit their pass"));
        }
        let lanes = self.lanes.iter().map(|lane| Lane::new(lane, &limits));
        let mut run = Run {
            lanes: lanes.collect::<Result<_, _>>()?,
            inverses: vec![None; INVERSES],
            inverted: 0,
            size: config.block,
            limits,
        };
        let next = |lane: &Lane| Some(lane.later.first()?.0);
        let mut steps = Vec::new();
        while let Some(now) = run.lanes.iter().filter_map(next).min() {
            steps.clear();
            for (index, lane) in run.lanes.iter_mut().enumerate() {
                if next(lane) == Some(now) {
                    steps.extend(lane.later.split_off_first().map(|it| (index, it.1, None)));
                }
            }
            run.step(&mut steps, now as usize, &mut check)?;
        }
        let is_open = |sum: &Accumulator| !sum.terms.is_empty();
        match run.lanes.iter().any(|lane| lane.sums.iter().any(is_open)) {
            true => Err(ScheduleError::Shape("a lane leaves sums unfinished")),
            false => Ok(()),
        }
    }
}

impl Run<'_> {
    /// One step of the lanes that are not idle. All read before any writes.
    fn step(
        &mut self,
        steps: &mut [(usize, Step, Option<Name>)],
        now: usize,
        check: &mut impl FnMut(Sum) -> bool,
    ) -> Result<(), ScheduleError> {
        let slot = now * self.size;
        let at = |lane| move |hazard| ScheduleError::Hazard { lane, slot, hazard };
        let mut reads = [None; crate::slot::BANK.max() + 1];
        for (lane, step, operand) in steps.iter_mut() {
            *operand = self.read(step, now, &mut reads).map_err(at(*lane))?;
        }
        let inverted = self.inverted;
        for &(lane, step, operand) in steps.iter() {
            (self.execute(lane, &step, operand, now, check)).map_err(at(lane))?;
            if self.inverted > inverted + 1 {
                return Err(at(lane)(Hazard::BankConflict));
            }
        }
        Ok(())
    }

    fn read(
        &self,
        step: &Step,
        now: usize,
        reads: &mut [Option<(bool, u16)>],
    ) -> Result<Option<Name>, Hazard> {
        if step.action == Action::Idle {
            // The banks merge all lanes' addresses, so an idle lane must send none.
            let idle = Step {
                load: step.load,
                ..Step::default()
            };
            return (*step == idle).then_some(None).ok_or(Hazard::Kind);
        }
        let (bank, address) = (usize::from(step.bank), (step.gathered, step.place));
        let ring = match self.lanes.get(bank) {
            Some(lane) => &lane.rings[usize::from(step.gathered)],
            None if bank == self.lanes.len() => &self.inverses,
            None => return Err(Hazard::Unwritten),
        };
        if *reads[bank].get_or_insert(address) != address {
            return Err(Hazard::BankConflict);
        }
        readable(ring.get(usize::from(step.place)).copied().flatten(), now).map(Some)
    }

    fn execute(
        &mut self,
        index: usize,
        step: &Step,
        operand: Option<Name>,
        now: usize,
        check: &mut impl FnMut(Sum) -> bool,
    ) -> Result<(), Hazard> {
        let (lane, limits) = (&mut self.lanes[index], &self.limits);
        match (step.action, operand) {
            (Action::Hold, _) => {
                let holds_two = matches!(step.load, Some((_, Destination::Held)));
                if step.sum != 0 || step.last || step.inverts || holds_two {
                    return Err(Hazard::Kind);
                }
                lane.held = operand;
            }
            (_, Some(operand)) => lane.accumulate(step, operand, now, limits)?,
            (_, None) => {}
        }
        if let Some((skip, destination)) = step.load {
            let name = lane.next_block(index as u8, skip.into(), self.size)?;
            lane.load(name, destination, now, limits)?;
        }
        if !step.last {
            return (!step.inverts).then_some(()).ok_or(Hazard::Kind);
        }
        let (at, terms) = (lane.stored[0], &mut lane.sums[usize::from(step.sum)].terms);
        if !check(Sum {
            lane: index,
            at,
            terms,
        }) {
            return Err(Hazard::Kind);
        }
        terms.clear();
        let (own, at) = (index as u8, at as u32);
        lane.store(0, Name::Result { lane: own, at }, now + limits.result);
        if step.inverts {
            let inverse = Name::Inverse { lane: own, at };
            self.inverses[self.inverted % INVERSES] = Some((inverse, now + limits.inverse));
            self.inverted += 1;
        }
        Ok(())
    }
}

fn readable(stored: Stored, now: usize) -> Result<Name, Hazard> {
    let (name, ready) = stored.ok_or(Hazard::Unwritten)?;
    (ready <= now)
        .then_some(name)
        .ok_or(Hazard::OperandTooEarly)
}

impl<'a> Lane<'a> {
    fn new(schedule: &'a BlockLane, limits: &Limits) -> Result<Self, ScheduleError> {
        let mut beats = Vec::new();
        for &word in &schedule.gathers {
            let entry = Gather::decode(word.into());
            if entry.beats > BURST_BEATS || entry.beat % PAGE_BEATS + entry.beats > PAGE_BEATS {
                return Err(ScheduleError::Shape("a gather is not a burst"));
            }
            beats.extend((entry.beat..entry.beat + entry.beats).map(|beat| (word, beat as u32)));
        }
        Ok(Self {
            later: &schedule.steps,
            rings: limits.rings.map(|blocks| vec![None; blocks]),
            stored: [0; 2],
            held: None,
            sums: vec![Accumulator::default(); SUMS],
            beats,
            cursor: 0,
        })
    }

    fn sum(&mut self, sum: u8) -> Result<&mut Accumulator, Hazard> {
        let found = self.sums.get_mut(usize::from(sum)).filter(|_| sum > 0);
        found.ok_or(Hazard::AccumulatorState)
    }

    fn accumulate(
        &mut self,
        step: &Step,
        right: Name,
        now: usize,
        limits: &Limits,
    ) -> Result<(), Hazard> {
        let left = match step.action {
            Action::Multiply => Some(self.held.ok_or(Hazard::Unwritten)?),
            _ => None,
        };
        let sum = self.sum(step.sum)?;
        if step.first != sum.terms.is_empty() {
            return Err(Hazard::AccumulatorState);
        }
        if !step.first && sum.ready > now {
            return Err(Hazard::AccumulatorTooEarly);
        }
        if step.first && step.starts {
            sum.terms.push(Product {
                left: None,
                right: readable(sum.start, now)?,
                negated: false,
            });
        }
        let negated = step.negates;
        sum.terms.push(Product {
            left,
            right,
            negated,
        });
        sum.ready = now + limits.accumulate;
        Ok(())
    }

    /// The name of the gather stream's next block.
    fn next_block(&mut self, lane: u8, skip: usize, size: usize) -> Result<Name, Hazard> {
        let (area, before, first) = (size * size, self.cursor, self.cursor + skip);
        self.cursor = first + area;
        let passed = (self.beats).get(before / BEAT_WORDS..self.cursor.div_ceil(BEAT_WORDS));
        let passed = passed.ok_or(Hazard::NotARow)?;
        let own = &passed[first / BEAT_WORDS - before / BEAT_WORDS..];
        let array = |word: u32| {
            let side = Side::decode(GATHER_SIDE.get(word.into()));
            (Gather::decode(word.into()).from_output, side)
        };
        let start = own[0].1 as usize * BEAT_WORDS + first % BEAT_WORDS;
        let follows = |a: &(u32, u32), b: &(u32, u32)| array(a.0) == array(b.0) && a.1 + 1 == b.1;
        if skip > crate::slot::SKIP.max()
            || !start.is_multiple_of(area)
            || !own.is_sorted_by(follows)
        {
            return Err(Hazard::NotARow);
        }
        // The stream comes in order, so the skipped beats must have arrived too.
        let flushed = self.stored[0] * area / BURST_WORDS * BURST_BEATS;
        let mut entries = passed.iter().map(|it| Gather::decode(it.0.into()));
        if entries.any(|entry| entry.from_output && entry.beat + entry.beats > flushed) {
            return Err(Hazard::NotFlushed);
        }
        let at = (start / area) as u32;
        match array(own[0].0) {
            (true, _) => Ok(Name::Result { lane, at }),
            (_, None) => Ok(Name::Input { array: 0, lane, at }),
            (_, Some(Side::Partner)) => Ok(Name::Input { array: 1, lane, at }),
            (_, Some(Side::Start)) => Err(Hazard::NotARow),
        }
    }

    fn load(
        &mut self,
        name: Name,
        destination: Destination,
        now: usize,
        limits: &Limits,
    ) -> Result<(), Hazard> {
        match destination {
            Destination::Window => self.store(1, name, now + 1),
            Destination::Held => self.held = Some(name),
            Destination::Start(sum) => {
                // The sum before it reads its start late in the pipeline.
                let sum = self.sum(sum)?;
                if sum.start.is_some() && sum.ready + limits.result > now {
                    return Err(Hazard::AccumulatorTooEarly);
                }
                sum.start = Some((name, now + 1));
            }
        }
        Ok(())
    }

    fn store(&mut self, ring: usize, name: Name, ready: usize) {
        let place = self.stored[ring] % self.rings[ring].len();
        self.rings[ring][place] = Some((name, ready));
        self.stored[ring] += 1;
    }
}
