use ilufab_rdf::latency::{ADD, MULTIPLY, RECIPROCAL};

use super::Entry;
use super::row_update::RowUpdate;
use crate::float::{Multiplier, Reciprocal};
use crate::prelude::*;

/// Divides a block's last row by its entry of column `k`, and takes multiples of that from the
/// others. Column `k` gives way to one of the inverse. Latency [`Self::latency`].
#[derive(LogicBlock, SmartDefault)]
pub struct Elimination {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// `entries` is a block's first column.
    pub first: Signal<In, bool>,
    /// A column.
    pub entries: Vec<Signal<In, Entry>>,
    /// `next_entries` is a block's first column.
    pub next_first: Signal<Out, bool>,
    /// The column after the step.
    pub next_entries: Vec<Signal<Out, Entry>>,
    /// The mark of a block, on its way: to column `k`, to its reciprocal, to the rows' factors, out.
    #[default(Delay::new(0))]
    at_pivot: Delay<bool>,
    #[default(Delay::new(RECIPROCAL))]
    dividing: Delay<bool>,
    #[default(Delay::new(MULTIPLY))]
    scaling: Delay<bool>,
    #[default(Delay::new(1 + MULTIPLY + ADD))]
    updating: Delay<bool>,
    divider: Reciprocal,
    reciprocal: Dff<W<64>>,
    #[default(Delay::new(0))]
    lead: Delay<W<64>>,
    multiplier: Multiplier,
    #[default(Delay::new(MULTIPLY + ADD))]
    scaled: Delay<W<64>>,
    #[default(Delay::new(0))]
    origin: Delay<W<2>>,
    rows: Vec<RowUpdate>,
    #[default(Constant::new(1f64.to_bits().into()))]
    one: Constant<W<64>>,
    pivot: Signal<Local, Entry>,
}

impl Elimination {
    /// The one for column `k` of blocks of `size`.
    pub fn new(size: usize, k: usize) -> Self {
        Self {
            entries: several(size),
            next_entries: several(size),
            at_pivot: Delay::new(k),
            lead: Delay::new(k + RECIPROCAL + 1),
            origin: Delay::new(Self::latency(k)),
            rows: (1..size).map(|_| RowUpdate::new(k)).collect(),
            ..Self::default()
        }
    }

    /// The columns before the pivot's, its reciprocal and that one's register, the scaling, and
    /// the update.
    pub fn latency(k: usize) -> usize {
        k + RECIPROCAL + 1 + MULTIPLY + MULTIPLY + ADD
    }
}

impl Logic for Elimination {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reciprocal);
        clock!(self, clock, at_pivot, dividing, scaling, updating);
        clock!(self, clock, divider, lead, multiplier, scaled, origin);
        self.at_pivot.d.next = self.first.val();
        self.dividing.d.next = self.at_pivot.q.val();
        self.scaling.d.next = self.dividing.q.val();
        self.updating.d.next = self.scaling.q.val();
        self.next_first.next = self.updating.q.val();

        for last in self.rows.len()..self.entries.len() {
            self.pivot.next = self.entries[last].val();
            self.next_entries[last].next = self.scaled.q.val().get_bits::<81>(0)
                | (self.origin.q.val().get_bits::<81>(0) << at::ENTRY_ORIGIN);
        }
        self.origin.d.next = self.pivot.val().get_bits::<2>(at::ENTRY_ORIGIN);
        self.divider.divisor.next = self.pivot.val().get_bits::<64>(0);
        if self.dividing.q.val() {
            self.reciprocal.d.next = self.divider.quotient.val();
        }
        self.lead.d.next = self.pivot.val().get_bits::<64>(0);
        if self.at_pivot.q.val() {
            self.lead.d.next = self.one.val();
        }
        self.multiplier.a.next = self.lead.q.val();
        self.multiplier.b.next = self.reciprocal.q.val();
        self.scaled.d.next = self.multiplier.product.val();

        for i in 0..self.rows.len() {
            self.rows[i].clock.next = self.clock.val();
            self.rows[i].entry.next = self.entries[i].val();
            self.rows[i].above.next = self.pivot.val();
            self.rows[i].at_pivot.next = self.at_pivot.q.val();
            self.rows[i].at_factor.next = self.scaling.q.val();
            self.rows[i].scaled.next = self.multiplier.product.val();
            self.next_entries[i].next = self.rows[i].updated.val();
        }
    }
}
