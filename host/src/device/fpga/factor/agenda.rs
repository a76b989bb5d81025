//! The order in which the elimination's terms are placed: time moves on lane by lane, and a lane
//! takes the oldest task that is ready.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Default)]
struct Lane {
    /// The step up to which it has work.
    now: u32,
    ready: BinaryHeap<Reverse<u32>>,
    /// Tasks, each after the step in which it becomes ready.
    later: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Lane {
    fn next(&self) -> Option<u32> {
        let later = || Some(self.later.peek()?.0.0.max(self.now));
        self.ready.peek().map(|_| self.now).or_else(later)
    }
}

/// Tasks by their numbers, of which the lowest is the oldest.
pub struct Agenda {
    lanes: Vec<Lane>,
    /// The step of the latest task.
    now: u32,
}

impl Agenda {
    pub fn new(lanes: usize) -> Self {
        Self {
            lanes: vec![Lane::default(); lanes],
            now: 0,
        }
    }

    /// Adds a task that is ready in that step.
    pub fn add(&mut self, lane: usize, task: usize, ready: usize) {
        let (lane, ready) = (&mut self.lanes[lane], ready as u32);
        lane.now = lane.now.max(self.now);
        match ready <= lane.now {
            true => lane.ready.push(Reverse(task as u32)),
            false => lane.later.push(Reverse((ready, task as u32))),
        }
    }

    /// The next task of the lane that is furthest behind, and that lane's step.
    pub fn take(&mut self) -> Option<(usize, usize)> {
        let lanes = self.lanes.iter_mut();
        let (now, lane) =
            (lanes.filter_map(|lane| Some((lane.next()?, lane)))).min_by_key(|it| it.0)?;
        (lane.now, self.now) = (now, now);
        while let Some(&Reverse((_, task))) = lane.later.peek().filter(|it| it.0.0 <= now) {
            lane.later.pop();
            lane.ready.push(Reverse(task));
        }
        Some((lane.ready.pop()?.0 as usize, now as usize))
    }

    /// Notes that a lane has work up to that step.
    pub fn occupy(&mut self, lane: usize, until: usize) {
        self.lanes[lane].now = self.lanes[lane].now.max(until as u32);
    }
}
