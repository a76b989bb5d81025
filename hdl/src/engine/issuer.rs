use ilufab_rdf::latency;

use crate::lane::SlotQueue;
use crate::prelude::*;

/// Cycles to or from the lanes: a crossing, and a register at each end.
const FAR: usize = latency::CROSSING + 2;
/// Cycles after the last issue by which every result has reached its writer.
const DRAIN: usize = latency::SUM + 1;
/// Cycles that `clear` lasts at least, and for which `quiet` may be stale.
const SETTLE: usize = 4 + 2 * FAR;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum PassStep {
    Closing,
    Clearing,
    Ready,
    Issuing,
    Draining,
    Flushing,
}

/// Runs a pass: issues a slot whenever every lane has one queued, then sees the results to memory.
///
/// It counts each lane's `queued` pulses, so no signal has to cross the chip and return within a
/// cycle. While it is `ready`, `start` begins a pass of `slots`. `abort` ends one at any time.
#[derive(LogicBlock, SmartDefault)]
pub struct Issuer {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Ends the pass early.
    pub abort: Signal<In, bool>,
    /// No pass is under way.
    pub ready: Signal<Out, bool>,
    /// Begins a pass.
    pub start: Signal<In, bool>,
    /// How many slots it has.
    pub slots: Signal<In, W<32>>,
    /// For each lane, whether it has queued one more slot.
    pub queued: Vec<Signal<In, bool>>,
    /// Memory has acknowledged every result.
    pub flushed: Signal<In, bool>,
    /// No channel has a burst in flight.
    pub quiet: Signal<In, bool>,
    /// Starts streams and rings over, between passes.
    pub clear: Signal<Out, bool>,
    /// The channels may start bursts.
    pub open: Signal<Out, bool>,
    /// The pass is in its slots.
    pub issuing: Signal<Out, bool>,
    /// All lanes take their next slot.
    pub issue: Signal<Out, bool>,
    /// The writers send their last bursts.
    pub flush: Signal<Out, bool>,
    step: Dff<PassStep>,
    credits: Vec<Gauge<{ SlotQueue::<0>::DEPTH }>>,
    /// The credits hear of both a cycle late, so that neither drives them all from logic.
    issued: Dff<bool>,
    was_clearing: Dff<bool>,
    slots_left: Dff<W<32>>,
    timer: Dff<W<8>>,
    #[default(constant(DRAIN))]
    drain: Constant<W<8>>,
    #[default(constant(SETTLE))]
    settle: Constant<W<8>>,
    expired: Signal<Local, bool>,
}

impl Issuer {
    /// An issuer for `lanes` lanes.
    pub fn new(lanes: usize) -> Self {
        Self {
            queued: several(lanes),
            credits: several(lanes),
            ..Self::default()
        }
    }
}

impl Logic for Issuer {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, issued, was_clearing, slots_left, timer);

        self.ready.next = self.step.q.val() == PassStep::Ready;
        self.issuing.next = self.step.q.val() == PassStep::Issuing;
        self.flush.next = self.step.q.val() == PassStep::Flushing;
        self.clear.next = self.ready.val() || (self.step.q.val() == PassStep::Clearing);
        self.open.next = !self.clear.val() && (self.step.q.val() != PassStep::Closing);

        self.issue.next = self.issuing.val() && self.slots_left.q.val().any();
        for l in 0..self.credits.len() {
            if self.issued.q.val() {
                self.issue.next = self.issue.val() && self.credits[l].several.val();
            } else {
                self.issue.next = self.issue.val() && self.credits[l].any.val();
            }
            self.credits[l].clock.next = self.clock.val();
            self.credits[l].clear.next = self.was_clearing.q.val();
            self.credits[l].up.next = self.queued[l].val();
            self.credits[l].down.next = self.issued.q.val();
        }
        self.issued.d.next = self.issue.val();
        self.was_clearing.d.next = self.step.q.val() == PassStep::Clearing;

        self.expired.next = self.timer.q.val() == 0;
        if !self.expired.val() {
            self.timer.d.next = self.timer.q.val() - 1;
        }
        match self.step.q.val() {
            PassStep::Closing => {
                if self.expired.val() && self.quiet.val() {
                    self.step.d.next = PassStep::Clearing;
                    self.timer.d.next = self.settle.val();
                }
            }
            PassStep::Clearing => {
                if self.expired.val() {
                    self.step.d.next = PassStep::Ready;
                }
            }
            PassStep::Ready => {
                self.slots_left.d.next = self.slots.val();
                if self.start.val() {
                    self.step.d.next = PassStep::Issuing;
                }
            }
            PassStep::Issuing => {
                if self.issue.val() {
                    self.slots_left.d.next = self.slots_left.q.val() - 1;
                }
                if self.slots_left.q.val() == 0 {
                    self.step.d.next = PassStep::Draining;
                    self.timer.d.next = self.drain.val();
                }
            }
            PassStep::Draining => {
                if self.expired.val() {
                    self.step.d.next = PassStep::Flushing;
                }
            }
            PassStep::Flushing => {
                if self.flushed.val() {
                    self.step.d.next = PassStep::Closing;
                    self.timer.d.next = self.settle.val();
                }
            }
        }
        if self.abort.val() && self.open.val() {
            self.step.d.next = PassStep::Closing;
            self.timer.d.next = self.drain.val();
        }
    }
}
