use crate::dies::Crossing;
use crate::prelude::*;

/// How long a reset lasts beyond its pin: until it has reached every die, and the bridges are empty.
const RESET_CYCLES: usize = 16;

/// The root of the trees of reset and control. Latency 1 and a crossing to every receiver, and one
/// more cycle for the reset.
#[derive(LogicBlock, SmartDefault)]
pub struct Orders {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// From the cycle after `reset`, for longer than it takes to arrive.
    pub resetting: Signal<Out, bool>,
    /// Streams and rings start over.
    pub clear: Signal<In, bool>,
    /// New bursts may start.
    pub open: Signal<In, bool>,
    /// The lanes take their next slot.
    pub issue: Signal<In, bool>,
    /// The writers send their last bursts.
    pub flush: Signal<In, bool>,
    /// For each receiver, all five, from `at::ORDER_RESET` up.
    pub given: Vec<Signal<Out, W<5>>>,
    reset_left: Dff<W<RESET_CYCLES>>,
    #[default(Constant::new(!W::default()))]
    whole_reset: Constant<W<RESET_CYCLES>>,
    word: Dff<W<5>>,
    #[default(Crossing::new(0, &[]))]
    crossing: Crossing<W<5>>,
}

impl Orders {
    /// For receivers on these dies.
    pub fn new(dies: &[usize]) -> Self {
        Self {
            given: several(dies.len()),
            crossing: Crossing::new(0, dies),
            ..Self::default()
        }
    }
}

impl Logic for Orders {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, reset_left, word, crossing);
        self.reset_left.d.next = self.reset_left.q.val() >> 1;
        if self.reset.val() {
            self.reset_left.d.next = self.whole_reset.val();
        }
        self.resetting.next = self.reset_left.q.val().get_bit(0);
        self.word.d.next = (bit_cast::<5, 1>(self.resetting.val()) << at::ORDER_RESET)
            | (bit_cast::<5, 1>(self.clear.val()) << at::ORDER_CLEAR)
            | (bit_cast::<5, 1>(self.open.val()) << at::ORDER_OPEN)
            | (bit_cast::<5, 1>(self.issue.val()) << at::ORDER_ISSUE)
            | (bit_cast::<5, 1>(self.flush.val()) << at::ORDER_FLUSH);
        self.crossing.d.next = self.word.q.val();
        for r in 0..self.given.len() {
            self.given[r].next = self.crossing.q[r].val();
        }
    }
}
