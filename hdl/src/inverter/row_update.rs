use ilufab_rdf::latency::{ADD, MULTIPLY, RECIPROCAL};

use super::Entry;
use crate::float::{Adder, Multiplier};
use crate::prelude::*;

/// Takes a multiple of the pivot's row from another row, an entry each cycle, and keeps track of
/// the largest term in each. It has the latency of its [`Elimination`](super::Elimination).
#[derive(LogicBlock, SmartDefault)]
pub struct RowUpdate {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// An entry of the row.
    pub entry: Signal<In, Entry>,
    /// That of the pivot's row in the same column.
    pub above: Signal<In, Entry>,
    /// That column is the pivot's.
    pub at_pivot: Signal<In, bool>,
    /// The same, a reciprocal and a product later: `scaled` begins in the next cycle.
    pub at_factor: Signal<In, bool>,
    /// The entries of the pivot's row, divided by the pivot.
    pub scaled: Signal<In, W<64>>,
    /// The entry after the update.
    pub updated: Signal<Out, Entry>,
    #[default(Delay::new(RECIPROCAL + MULTIPLY))]
    waiting: Delay<W<64>>,
    /// The row's entry in the pivot's column, negated.
    factor: Dff<W<64>>,
    #[default(Delay::new(0))]
    minuend: Delay<W<64>>,
    multiplier: Multiplier,
    adder: Adder,
    /// The logarithm of that factor over the pivot, in two's complement.
    ratio: Dff<W<17>>,
    has_factor: Dff<bool>,
    #[default(Delay::new(0))]
    terms_above: Delay<W<15>>,
    raised: Dff<W<17>>,
    /// The entry's terms and origin, before and after they are raised.
    #[default(Delay::new(0))]
    notes: Delay<W<17>>,
    #[default(Delay::new(RECIPROCAL + 2 * MULTIPLY + ADD - 1))]
    new_notes: Delay<W<17>>,
    log: Signal<Local, W<17>>,
}

impl RowUpdate {
    /// One for the pivot of column `k`.
    pub fn new(k: usize) -> Self {
        Self {
            minuend: Delay::new(k + 1 + MULTIPLY),
            terms_above: Delay::new(k + 1),
            notes: Delay::new(k + 2),
            ..Self::default()
        }
    }
}

impl Logic for RowUpdate {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, factor, ratio, has_factor);
        clock!(self, clock, waiting, minuend, multiplier, adder);
        clock!(self, clock, terms_above, raised, notes, new_notes);

        self.waiting.d.next = self.entry.val().get_bits::<64>(0);
        self.minuend.d.next = self.waiting.q.val();
        if self.at_factor.val() {
            self.factor.d.next = self.waiting.q.val() ^ at::NEGATIVE;
            self.minuend.d.next = 0.into();
        }
        self.multiplier.a.next = self.factor.q.val();
        self.multiplier.b.next = self.scaled.val();
        self.adder.a.next = self.minuend.q.val();
        self.adder.b.next = self.multiplier.product.val();

        self.log.next = self
            .entry
            .val()
            .get_bits::<64>(0)
            .get_value_log()
            .get_bits::<17>(0);
        if self.at_pivot.val() {
            self.ratio.d.next = self.log.val()
                - self
                    .above
                    .val()
                    .get_bits::<64>(0)
                    .get_value_log()
                    .get_bits::<17>(0);
            self.has_factor.d.next = self.log.val().any();
        }
        self.terms_above.d.next = self.above.val().get_bits::<15>(at::ENTRY_TERMS);
        self.raised.d.next = 0.into();
        if self.has_factor.q.val() && self.terms_above.q.val().any() {
            self.raised.d.next = self.ratio.q.val() + self.terms_above.q.val().get_bits::<17>(0);
        }
        self.notes.d.next = self.entry.val().get_bits::<17>(at::ENTRY_TERMS);
        self.new_notes.d.next = self.notes.q.val();
        // A term that no double can hold is zero, or else shows in the entry itself.
        if (self.raised.q.val() <= at::LOGS)
            && (self.raised.q.val().get_bits::<15>(0) > self.notes.q.val().get_bits::<15>(0))
        {
            self.new_notes.d.next =
                (self.notes.q.val() ^ (self.notes.q.val() & at::LOGS)) | self.raised.q.val();
        }
        self.updated.next = self.adder.sum.val().get_bits::<81>(0)
            | (self.new_notes.q.val().get_bits::<81>(0) << at::ENTRY_TERMS);
    }
}
