use crate::prelude::*;

/// Counts the cycles of each of `events`, a cycle late. `shift` moves the counts out through
/// `front`, the first event's first, and zeros in behind them.
///
/// `clear` and `shift` reach every bit, so they should come straight from registers.
#[derive(LogicBlock, Default)]
pub struct Counters {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Zeroes all counts.
    pub clear: Signal<In, bool>,
    /// For each counter, whether this cycle counts.
    pub events: Vec<Signal<In, bool>>,
    /// Moves each count one place towards `front`.
    pub shift: Signal<In, bool>,
    /// The first counter's count.
    pub front: Signal<Out, W<48>>,
    seen: Vec<Dff<bool>>,
    counts: Vec<Dff<W<48>>>,
    behind: Vec<Signal<Local, W<48>>>,
    count: Signal<Local, W<48>>,
}

impl Counters {
    /// Counters for `events` events.
    pub fn new(events: usize) -> Self {
        Self {
            events: several(events),
            seen: several(events),
            counts: several(events),
            behind: several(events),
            ..Self::default()
        }
    }
}

impl Logic for Counters {
    #[hdl_gen]
    fn update(&mut self) {
        self.front.next = self.counts[0].q.val();
        for e in 0..self.counts.len() {
            self.behind[e].next = 0.into();
        }
        for e in 1..self.counts.len() {
            self.behind[e - 1].next = self.counts[e].q.val();
        }
        for e in 0..self.counts.len() {
            self.seen[e].clock.next = self.clock.val();
            self.seen[e].d.next = self.events[e].val();
            self.counts[e].clock.next = self.clock.val();
            self.counts[e].d.next = self.counts[e].q.val();
            self.count.next = self.counts[e].q.val() + 1;
            if self.shift.val() {
                self.count.next = self.behind[e].val();
            }
            if self.clear.val() {
                self.counts[e].d.next = 0.into();
            } else if self.shift.val() || self.seen[e].q.val() {
                self.counts[e].d.next = self.count.val();
            }
        }
    }
}
