//! A pass over blocks as the host writes it, and the slot words that it becomes.

use super::{HELD_SIDE, HOLD_KIND, INVERTS, NEGATES, STRIDE};
use crate::Config;
use crate::fused::{MEASURE, Measure, PLACE, SIDE, STARTS, Side};
use crate::native::LaneSchedule;
use crate::slot::{self, Kind};

/// What a step does with its block of the window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Action {
    /// It reads none.
    #[default]
    Idle,
    /// Adds it to a sum.
    Add,
    /// Adds the held block times it to a sum.
    Multiply,
    /// Holds it from the next step on.
    Hold,
}

/// Where a loaded block goes. It is there from the next step on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// The lane's ring of gathered blocks.
    Window,
    /// The held block.
    Held,
    /// The start of this sum.
    Start(u8),
}

/// One step of one lane. The default is idle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// What it does.
    pub action: Action,
    /// The bank that it reads: a lane's, or after those the inverter's.
    pub bank: u8,
    /// Whether it reads the ring of gathered blocks, and not that of results.
    pub gathered: bool,
    /// The block's place in that ring.
    pub place: u16,
    /// The sum that it adds to, from 1.
    pub sum: u8,
    /// Whether that begins here.
    pub first: bool,
    /// Whether it begins with its start, and not with nothing.
    pub starts: bool,
    /// Whether the sum is the lane's next result.
    pub last: bool,
    /// Whether it subtracts.
    pub negates: bool,
    /// Whether the result also goes to the inverter.
    pub inverts: bool,
    /// The words of the gather stream to drop, and where the block after them goes.
    pub load: Option<(u8, Destination)>,
}

impl Step {
    /// A step that reads an inverse also measures it, so a NaN in one shows in the totals.
    fn encode(&self, config: &Config) -> u64 {
        let is_inverse = usize::from(self.bank) == config.lanes;
        let rows = if is_inverse { STRIDE } else { config.block };
        let kind = match self.action {
            Action::Idle => Kind::Idle as usize,
            Action::Add => Kind::Unit as usize,
            Action::Multiply => Kind::Block as usize,
            Action::Hold => HOLD_KIND,
        };
        let load = self.load.map_or(0, |(skip, destination)| {
            let side = match destination {
                Destination::Window => 0,
                Destination::Held => SIDE.put(HELD_SIDE),
                Destination::Start(sum) => {
                    SIDE.put(Side::Start as usize) | PLACE.put(STRIDE * usize::from(sum))
                }
            };
            slot::LOAD.put(1) | slot::SKIP.put(skip.into()) | side
        });
        load | slot::KIND.put(kind)
            | slot::BANK.put(self.bank.into())
            | slot::GATHERED.put(self.gathered.into())
            | slot::ROW.put(rows * usize::from(self.place))
            | slot::ACCUMULATOR.put(STRIDE * usize::from(self.sum))
            | slot::FIRST.put(self.first.into())
            | slot::LAST.put(self.last.into())
            | slot::REPEAT.put(config.block - 1)
            | STARTS.put(self.starts.into())
            | NEGATES.put(self.negates.into())
            | INVERTS.put(self.inverts.into())
            | MEASURE.put(usize::from(is_inverse && self.last) * Measure::Square as usize)
    }
}

/// The schedule of a pass over blocks.
#[derive(Clone, Debug, Default)]
pub struct BlockPass {
    /// How many steps each lane runs.
    pub steps: usize,
    /// Each lane's part.
    pub lanes: Vec<BlockLane>,
}

/// One lane's part of a pass over blocks.
#[derive(Clone, Debug, Default)]
pub struct BlockLane {
    /// The steps that are not idle, each with its number, in order.
    pub steps: Vec<(u32, Step)>,
    /// The [gather list](crate::gather). Its entries of the partner's side read a second input.
    pub gathers: Vec<u32>,
}

impl BlockPass {
    /// Each lane's slot words and gather list.
    pub fn encode(&self, config: &Config) -> Vec<LaneSchedule> {
        let lane = |lane: &BlockLane| {
            let (mut schedule, mut next) = (LaneSchedule::default(), 0);
            for &(now, step) in &lane.steps {
                schedule.idle(config.block * (now as usize - next));
                schedule.push_word(step.encode(config));
                next = now as usize + 1;
            }
            schedule.idle(config.block * (self.steps - next));
            schedule.p_indices_addr.clone_from(&lane.gathers);
            schedule
        };
        self.lanes.iter().map(lane).collect()
    }
}
