//! What a lane and its bank do in each step of a pass over blocks, while that is being decided.

use ilufab_rdf::blockwise::{Action, BlockLane, Destination, Step};

use super::gather::{GatherList, Origin};

/// How far back from the latest step something may still be placed. Older steps are final.
pub const OPEN_STEPS: usize = 1 << 11;

/// One step.
#[derive(Clone, Copy, Default)]
pub struct Day {
    /// Without its load.
    pub step: Step,
    /// The array, the block's place there, and where it goes.
    pub load: Option<(Origin, u32, Destination)>,
    /// The ring and the place that the lane's bank reads.
    pub reading: Option<(bool, u16)>,
}

impl Day {
    pub fn is_idle(&self) -> bool {
        self.step.action == Action::Idle
    }

    /// Whether it already gives the lane its next held block.
    pub fn holds(&self) -> bool {
        self.step.action == Action::Hold || matches!(self.load, Some((.., Destination::Held)))
    }
}

/// Only steps that are used take time or room, so a long chain of dependent rows costs no more
/// than its blocks.
pub struct Calendar {
    /// Each with its number, at that modulo [`OPEN_STEPS`].
    open: Vec<(u32, Day)>,
    closed: Vec<(u32, Day)>,
}

impl Default for Calendar {
    fn default() -> Self {
        Self {
            open: vec![Default::default(); OPEN_STEPS],
            closed: Vec::new(),
        }
    }
}

impl Calendar {
    pub fn at(&self, now: usize) -> Day {
        match self.open[now % OPEN_STEPS] {
            (number, day) if number as usize == now => day,
            _ => Day::default(),
        }
    }

    pub fn edit(&mut self, now: usize) -> &mut Day {
        let entry = &mut self.open[now % OPEN_STEPS];
        if entry.0 as usize != now {
            let old = std::mem::replace(entry, (now as u32, Day::default()));
            self.closed.extend(Some(old).filter(is_used));
        }
        &mut entry.1
    }

    /// The lane's schedule, for blocks of `area` words.
    pub fn close(mut self, area: usize) -> BlockLane {
        self.closed.extend(self.open.into_iter().filter(is_used));
        self.closed.sort_by_key(|&(now, _)| now);
        let mut gathers = GatherList::of_blocks();
        let steps = self.closed.iter().map(|&(now, day)| {
            let load = day.load.map(|(origin, at, destination)| {
                let skip = gathers.load(origin, at as usize * area, area);
                (skip as u8, destination)
            });
            (now, Step { load, ..day.step })
        });
        BlockLane {
            steps: steps.collect(),
            gathers: gathers.encode(),
        }
    }
}

fn is_used((_, day): &(u32, Day)) -> bool {
    !day.is_idle() || day.load.is_some()
}
