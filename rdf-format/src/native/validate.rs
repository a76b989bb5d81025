//! Runs a sweep on names instead of numbers.
//!
//! A memory stall stops the issue of slots while the pipelines run on, so a sum may land any time
//! from its issue to its latency later. Each on-chip address is therefore taken to change at its
//! writer's issue, and to be unreadable until the latency has passed.

use super::cursor::Cursor;
use super::sides::Sides;
use super::{Direction, LaneSchedule, Layout, Placement, Sweep};
use crate::fused::{Fused, Fusion, GATHER_SIDE, Side};
use crate::gather::Gather;
use crate::memory::{BEAT_WORDS, BURST_BEATS, BURST_WORDS, PAGE_BEATS};
use crate::slot::{ACCUMULATORS, Kind, Operand, REPEAT, Slot};
use crate::{Config, latency};

/// One operation of a sweep: `output[row] += block * vector[column]`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Term {
    /// The block row that it adds to.
    pub row: u32,
    /// The block row of its operand.
    pub column: u32,
    /// Whether the operand is of the sweep's output, and not its input.
    pub from_output: bool,
    /// Whether the block is the identity, and so not in the stream.
    pub unit: bool,
}

/// Why the hardware cannot run a schedule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ScheduleError {
    /// The arrays do not fit each other or the configuration.
    #[error("invalid schedule: {0}")]
    Shape(&'static str),
    /// A slot would compute with the wrong data, or wait for ever.
    #[error("invalid schedule: in slot {slot} of lane {lane}, {hazard}")]
    Hazard {
        /// The lane, from 0.
        lane: usize,
        /// The slot, from 0.
        slot: usize,
        /// What goes wrong.
        hazard: Hazard,
    },
}

/// What is wrong with a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Hazard {
    #[error("the operation is not one of a sweep")]
    Kind,
    #[error("the operand has not been written")]
    Unwritten,
    #[error("the operand is still in the pipeline")]
    OperandTooEarly,
    #[error("another lane reads a different row of the same bank")]
    BankConflict,
    #[error("the accumulator's last sum is still in the pipeline")]
    AccumulatorTooEarly,
    #[error("a row starts in an accumulator in use, or goes on in a free one")]
    AccumulatorState,
    #[error("the lane finishes more rows than it owns")]
    TooManyRows,
    #[error("the load is not a whole row of the gather stream")]
    NotARow,
    #[error("the load waits for a result that has not left for memory")]
    NotFlushed,
}

/// A row of the input or the output, and the slot from which it may be read.
#[derive(Clone, Copy)]
struct Held {
    row: u32,
    from_output: bool,
    ready: usize,
}

/// An open row: its number among those the lane has opened, and its next free slot.
#[derive(Clone, Copy)]
struct Open {
    number: u32,
    ready: usize,
}

struct LaneState {
    /// The rings of results and of gathered rows.
    rings: [Vec<Option<Held>>; 2],
    accumulators: Vec<Option<Open>>,
    finished: usize,
    loaded: usize,
    sides: Sides,
    /// Each beat of the gather stream: its entry, its side, and its place in the vector.
    beats: Vec<(Gather, Option<Side>, usize)>,
    /// The next word of the gather stream.
    cursor: usize,
    /// Until the sweep ends, a term's `row` is its [`Open::number`].
    terms: Vec<Term>,
    opened_rows: Vec<u32>,
}

impl Sweep {
    /// Proves that `config` runs the sweep to its end with the same result under any memory timing,
    /// and gives each lane's terms in the order of issue. A row's start counts as a unit term.
    pub fn validate(
        &self,
        config: &Config,
        placement: &Placement,
    ) -> Result<Vec<Vec<Term>>, ScheduleError> {
        self.validate_between(config, placement, placement)
    }

    /// [`Self::validate`] for a sweep whose input has other rows than its output.
    pub fn validate_between(
        &self,
        config: &Config,
        input: &Placement,
        output: &Placement,
    ) -> Result<Vec<Vec<Term>>, ScheduleError> {
        // The input is the vector of starts too, and that must lie forward.
        let has_sides = self.input == Direction::Forward;
        self.run(config, [input, output], has_sides, Fusion::default())
    }

    /// [`Self::validate`] for a sweep with side vectors of its own, which also proves `fusion`.
    #[doc(hidden)]
    pub fn validate_fused(
        &self,
        config: &Config,
        placement: &Placement,
        fusion: Fusion,
    ) -> Result<Vec<Vec<Term>>, ScheduleError> {
        self.run(config, [placement; 2], true, fusion)
    }

    fn run(
        &self,
        config: &Config,
        [input, output]: [&Placement; 2],
        has_sides: bool,
        fusion: Fusion,
    ) -> Result<Vec<Vec<Term>>, ScheduleError> {
        input.validate(config)?;
        output.validate(config)?;
        if self.lanes.len() != config.lanes {
            return Err(ScheduleError::Shape(
                "a sweep is for another number of lanes",
            ));
        }
        let mut run = Run {
            config,
            vectors: [input.layout(self.input), output.layout(self.output)],
            sides: has_sides.then(|| input.layout(Direction::Forward)),
            lanes: Vec::new(),
        };
        for (lane, schedule) in self.lanes.iter().enumerate() {
            schedule.check_length(self.slots)?;
            let rows = run.vectors.map(|vector| vector.count(lane));
            run.lanes
                .push(LaneState::new(config, schedule, rows, fusion)?);
        }
        let mut streams: Vec<_> = self.lanes.iter().map(Cursor::new).collect();
        let (mut slots, mut now) = (Vec::new(), 0);
        while now < self.slots as usize {
            // Slots in which no lane does anything only pass time.
            let idle = streams.iter().map(Cursor::idle_slots).min().unwrap_or(0);
            if idle == 0 {
                slots.clear();
                slots.extend(streams.iter().map(Cursor::slot));
                run.step(&slots, now)?;
            }
            let passed = idle.max(1);
            streams.iter_mut().for_each(|stream| stream.advance(passed));
            now += passed;
        }
        std::iter::zip(run.lanes, &output.lanes)
            .map(|(lane, rows)| lane.into_terms(rows.len()))
            .collect()
    }
}

impl LaneSchedule {
    fn check_length(&self, slots: u32) -> Result<(), ScheduleError> {
        let repeats = |&upper: &u32| REPEAT.get(u64::from(upper) << 32) + 1;
        if self.nr_offsets.len() != self.col_indices.len()
            || self.nr_offsets.iter().map(repeats).sum::<usize>() != slots as usize
        {
            return Err(ScheduleError::Shape(
                "a lane has another number of slots than its sweep",
            ));
        }
        Ok(())
    }
}

struct Run<'a> {
    config: &'a Config,
    /// The input and the output.
    vectors: [Layout<'a>; 2],
    /// The side vectors, if there may be any.
    sides: Option<Layout<'a>>,
    lanes: Vec<LaneState>,
}

impl Run<'_> {
    /// One slot of all lanes. They read the window before any of them writes it.
    fn step(&mut self, slots: &[(Slot, Fused)], now: usize) -> Result<(), ScheduleError> {
        let at = |lane| {
            move |hazard| ScheduleError::Hazard {
                lane,
                slot: now,
                hazard,
            }
        };
        let mut reads = [None; crate::slot::BANK.max() + 1];
        for (lane, (slot, fused)) in slots.iter().enumerate() {
            // The banks merge all lanes' addresses, so an idle lane must send none.
            if slot.kind == Kind::Idle && slot.operand == Operand::default() {
                if fused.keeps {
                    return Err(at(lane)(Hazard::Kind));
                }
                continue;
            }
            if *reads[slot.operand.bank].get_or_insert(slot.operand) != slot.operand {
                return Err(at(lane)(Hazard::BankConflict));
            }
            let operand = self.read(slot.operand, now).map_err(at(lane))?;
            self.lanes[lane]
                .accumulate(slot, fused, operand, now)
                .map_err(at(lane))?;
        }
        for (lane, (slot, fused)) in slots.iter().enumerate() {
            if let Some(skip) = slot.load {
                self.load(lane, skip, fused.load, now).map_err(at(lane))?;
            }
            if slot.last {
                self.finish(lane, slot, fused, now).map_err(at(lane))?;
            }
            if let Some(measure) = fused.measure {
                self.lanes[lane]
                    .sides
                    .measure(measure, now)
                    .map_err(at(lane))?;
            }
        }
        Ok(())
    }

    fn read(&self, operand: Operand, now: usize) -> Result<Held, Hazard> {
        let held = (self.lanes.get(operand.bank))
            .and_then(|bank| *bank.rings[usize::from(operand.gathered)].get(operand.row)?)
            .ok_or(Hazard::Unwritten)?;
        (held.ready <= now)
            .then_some(held)
            .ok_or(Hazard::OperandTooEarly)
    }

    fn load(
        &mut self,
        lane: usize,
        skip: usize,
        to: Option<(Side, usize)>,
        now: usize,
    ) -> Result<(), Hazard> {
        let (state, block) = (&mut self.lanes[lane], self.config.block);
        let first = state.cursor + skip;
        state.cursor = first + block;
        let source = |word: usize| {
            let &(entry, side, beat) = state.beats.get(word / BEAT_WORDS).ok_or(Hazard::NotARow)?;
            Ok((
                (entry.from_output, side),
                beat * BEAT_WORDS + word % BEAT_WORDS,
            ))
        };
        let ((head, start), (tail, end)) = (source(first)?, source(first + block - 1)?);
        let ((from_output, side), position) = (head, start / block);
        let vector = match side {
            None => self.vectors[usize::from(from_output)],
            Some(_) => self.sides.filter(|_| !from_output).ok_or(Hazard::NotARow)?,
        };
        if head != tail
            || side != to.map(|(side, _)| side)
            || start % block != 0
            || end != start + block - 1
            || position >= vector.count(lane)
        {
            return Err(Hazard::NotARow);
        }
        // The stream comes in order, so the skipped beats must have arrived too.
        let flushed = state.finished * block / BURST_WORDS * BURST_BEATS;
        let passed = &state.beats[(first - skip) / BEAT_WORDS..state.cursor.div_ceil(BEAT_WORDS)];
        if passed
            .iter()
            .any(|(entry, ..)| entry.from_output && entry.beat + entry.beats > flushed)
        {
            return Err(Hazard::NotFlushed);
        }
        let row = vector.row_at(lane, position);
        if let Some((side, place)) = to {
            return match state.accumulators[place] {
                Some(_) => Err(Hazard::AccumulatorState),
                None => state.sides.load(side, place, row, now),
            };
        }
        state.rings[1][state.loaded % self.config.gathered_rows] = Some(Held {
            row,
            from_output,
            ready: now + latency::LOAD,
        });
        state.loaded += 1;
        Ok(())
    }

    fn finish(
        &mut self,
        lane: usize,
        slot: &Slot,
        fused: &Fused,
        now: usize,
    ) -> Result<(), Hazard> {
        let state = &mut self.lanes[lane];
        let open = state.accumulators[slot.accumulator].take();
        let open = open
            .filter(|_| slot.kind != Kind::Idle)
            .ok_or(Hazard::Kind)?;
        if state.finished == self.vectors[1].count(lane) {
            return Err(Hazard::TooManyRows);
        }
        let row = self.vectors[1].row_at(lane, state.finished);
        state.opened_rows[open.number as usize] = row;
        state.sides.finish(slot.accumulator, row, fused.adds, now)?;
        state.rings[0][state.finished % self.config.result_rows] = Some(Held {
            row,
            from_output: true,
            ready: now + latency::RESULT,
        });
        state.finished += 1;
        Ok(())
    }
}

impl LaneState {
    fn new(
        config: &Config,
        schedule: &LaneSchedule,
        rows: [usize; 2],
        fusion: Fusion,
    ) -> Result<Self, ScheduleError> {
        let mut beats = Vec::new();
        for &entry in &schedule.p_indices_addr {
            let side = Side::decode(GATHER_SIDE.get(entry.into()));
            let entry = Gather::decode(entry.into());
            let end = entry.beat + entry.beats;
            if entry.beats > BURST_BEATS
                || entry.beat % PAGE_BEATS + entry.beats > PAGE_BEATS
                || end > (rows[usize::from(entry.from_output)] * config.block).div_ceil(BEAT_WORDS)
            {
                return Err(ScheduleError::Shape(
                    "a gather is not a burst within its vector",
                ));
            }
            beats.extend((entry.beat..end).map(|beat| (entry, side, beat)));
        }
        Ok(Self {
            rings: [config.result_rows, config.gathered_rows].map(|rows| vec![None; rows]),
            accumulators: vec![None; ACCUMULATORS],
            finished: 0,
            loaded: 0,
            sides: Sides::new(fusion),
            beats,
            cursor: 0,
            terms: Vec::new(),
            opened_rows: Vec::new(),
        })
    }

    fn accumulate(
        &mut self,
        slot: &Slot,
        fused: &Fused,
        operand: Held,
        now: usize,
    ) -> Result<(), Hazard> {
        if !slot.kind.reads_window() {
            return Err(Hazard::Kind);
        }
        let number = match (self.accumulators[slot.accumulator], slot.first) {
            (None, true) => {
                self.opened_rows.push(0);
                self.opened_rows.len() as u32 - 1
            }
            (Some(open), false) if open.ready <= now => open.number,
            (Some(_), false) => return Err(Hazard::AccumulatorTooEarly),
            _ => return Err(Hazard::AccumulatorState),
        };
        let ready = now + latency::ACCUMULATE;
        self.accumulators[slot.accumulator] = Some(Open { number, ready });
        if slot.first && fused.starts {
            self.terms.push(Term {
                row: number,
                column: self.sides.start(slot.accumulator)?,
                from_output: false,
                unit: true,
            });
        }
        if fused.keeps {
            let input = (!operand.from_output).then_some(operand.row);
            self.sides.keep(slot.accumulator, input, now)?;
        }
        self.terms.push(Term {
            row: number,
            column: operand.row,
            from_output: operand.from_output,
            unit: slot.kind == Kind::Unit,
        });
        Ok(())
    }

    fn into_terms(mut self, rows: usize) -> Result<Vec<Term>, ScheduleError> {
        if self.finished != rows || self.opened_rows.len() != rows || !self.sides.is_measured() {
            return Err(ScheduleError::Shape("a lane leaves rows unfinished"));
        }
        for term in &mut self.terms {
            term.row = self.opened_rows[term.row as usize];
        }
        Ok(self.terms)
    }
}
