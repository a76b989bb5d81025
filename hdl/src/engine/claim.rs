use ilufab_rdf::memory::{GATHER_PORT, SLOT_PORT};
use ilufab_rdf::slot::Kind;

use crate::prelude::*;

/// Decides when a lane's next slot has all that it needs, and claims that: a place in the queue,
/// its columns, its gathered row, and room for its result. A claimed slot can never stall.
#[derive(LogicBlock, SmartDefault)]
pub struct Claim {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Forgets all claims.
    pub clear: Signal<In, bool>,
    /// The pass's blocks are `f32`, two to a word.
    pub narrow: Signal<In, bool>,
    /// `slot` holds a slot.
    pub valid: Signal<In, bool>,
    /// The lane's next slot.
    pub slot: Signal<In, W<64>>,
    /// For each port, whether its next column is there.
    pub columns_ready: Signal<In, W<4>>,
    /// The next gathered row is there.
    pub gather_ready: Signal<In, bool>,
    /// For each port, whether it has room for a result.
    pub outputs_ready: Signal<In, W<4>>,
    /// A slot leaves the queue.
    pub issue: Signal<In, bool>,
    /// `slot` is claimed in this cycle.
    pub claims: Signal<Out, bool>,
    /// It takes a column from each port.
    pub claims_columns: Signal<Out, bool>,
    /// It takes a gathered row.
    pub claims_gather: Signal<Out, bool>,
    /// It takes room for a result.
    pub claims_output: Signal<Out, bool>,
    /// For each port, whether it held the slot up in the last cycle.
    pub waiting: Signal<Out, W<4>>,
    queued: Gauge<256>,
    /// Whether the next `f32` block is in the words that the last one took.
    half_left: Dff<bool>,
    held_up_by: Dff<W<4>>,
    #[default(constant(Kind::Unit as usize))]
    is_unit: Constant<W<3>>,
    #[default(constant(1 << SLOT_PORT))]
    slot_port: Constant<W<4>>,
    #[default(constant(1 << GATHER_PORT))]
    gather_port: Constant<W<4>>,
    has_block: Signal<Local, bool>,
    needs_columns: Signal<Local, bool>,
    has_place: Signal<Local, bool>,
    missing: Signal<Local, W<4>>,
}

impl Claim {
    /// Claims for a queue of `depth` slots.
    pub fn new(depth: usize) -> Self {
        Self {
            queued: Gauge::new(depth),
            ..Self::default()
        }
    }

    /// Blames `port` for a missing slot word.
    pub(crate) fn with_slot_port(self, port: usize) -> Self {
        Self {
            slot_port: constant(1 << port),
            ..self
        }
    }
}

impl Logic for Claim {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, half_left, held_up_by);
        clock!(self, clock, queued);

        self.has_block.next = self.slot.val().get_value_kind().any()
            && (self.slot.val().get_value_kind() != self.is_unit.val());
        self.needs_columns.next = self.has_block.val() && !self.half_left.q.val();
        self.missing.next = 0.into();
        if self.needs_columns.val() {
            self.missing.next = !self.columns_ready.val();
        }
        if self.slot.val().get_value_load().any() && !self.gather_ready.val() {
            self.missing.next = self.missing.val() | self.gather_port.val();
        }
        if self.slot.val().get_value_last().any() {
            self.missing.next = self.missing.val() | !self.outputs_ready.val();
        }
        if !self.valid.val() {
            self.missing.next = self.slot_port.val();
        }

        self.has_place.next = !self.queued.full.val() && !self.clear.val();
        self.claims.next = self.has_place.val() && !self.missing.val().any();
        self.claims_columns.next = self.claims.val() && self.needs_columns.val();
        self.claims_gather.next = self.claims.val() && self.slot.val().get_value_load().any();
        self.claims_output.next = self.claims.val() && self.slot.val().get_value_last().any();
        self.queued.clear.next = self.clear.val();
        self.queued.up.next = self.claims.val();
        self.queued.down.next = self.issue.val();
        if self.claims.val() && self.has_block.val() {
            self.half_left.d.next = self.narrow.val() && !self.half_left.q.val();
        }

        self.held_up_by.d.next = 0.into();
        if self.has_place.val() {
            self.held_up_by.d.next = self.missing.val();
        }
        self.waiting.next = self.held_up_by.q.val();

        if self.clear.val() {
            self.half_left.d.next = false;
        }
    }
}
