//! What the timetable knows of a lane: its rings, its accumulators and its results so far.

use std::collections::VecDeque;

use ilufab_rdf::blockwise::{Name, SUMS};

use super::calendar::Calendar;

/// A place in a ring.
#[derive(Clone, Copy, Default)]
pub struct Place {
    /// The step from which it may be read.
    pub ready: usize,
    pub last_read: usize,
    /// Whether it is a result that nothing has read.
    pub is_unread: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Accumulator {
    /// The step after its last sum's last.
    pub free: usize,
    pub start: Option<Name>,
}

/// A lane, or the inverter, which has only results.
#[derive(Default)]
pub struct Bank {
    pub calendar: Calendar,
    /// Of results and of gathered blocks.
    pub rings: [Vec<Place>; 2],
    /// The step of each result, and for one that is inverted the number of its inverse.
    pub results: Vec<(u32, u32)>,
    pub loaded: usize,
    /// The step after the latest load into the ring.
    pub next_load: usize,
    /// For each block of the inputs and of the results, how many had been loaded after it was.
    pub latest_loads: [Vec<u32>; 3],
    pub accumulators: Vec<Accumulator>,
    /// Those that hold no sum, the longest unused first.
    pub free: VecDeque<u8>,
}

impl Bank {
    /// One whose rings hold so many blocks.
    pub fn new(rings: [usize; 2]) -> Self {
        Self {
            rings: rings.map(|blocks| vec![Place::default(); blocks]),
            accumulators: vec![Accumulator::default(); SUMS],
            free: (1..SUMS as u8).collect(),
            ..Self::default()
        }
    }

    /// The step after the latest result.
    pub fn front(&self) -> usize {
        self.results.last().map_or(0, |it| it.0 as usize + 1)
    }

    /// The first step in which the next result may overwrite its place.
    pub fn next_result(&self) -> usize {
        let place = &self.rings[0][self.results.len() % self.rings[0].len()];
        self.front().max(place.last_read)
    }

    pub fn finish(&mut self, now: usize, latency: usize, inverse: usize) {
        let place = self.results.len() % self.rings[0].len();
        (self.rings[0][place].ready, self.rings[0][place].is_unread) = (now + latency, true);
        self.results.push((now as u32, inverse as u32));
    }
}
