use ilufab_rdf::latency;

use crate::lane::DEQUEUED;
use crate::prelude::*;

/// Picks out the results of a lane that go to the inverter. Latency 1 from `result`.
///
/// It gives zero otherwise, so that the lanes' taps can be merged without a choice.
#[derive(LogicBlock, SmartDefault)]
pub struct Tap<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The pass's `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// The issued slot word, or zero.
    pub slot: Signal<In, W<64>>,
    /// The lane's latest result.
    pub result: Signal<In, W<ROW>>,
    /// That is a new column to invert.
    pub offered: Signal<Out, bool>,
    /// The column, or zero.
    pub column: Signal<Out, W<ROW>>,
    #[default(Delay::new(latency::LANE - DEQUEUED))]
    inverts: Delay<bool>,
    ignores: Dff<bool>,
    #[default(Delay::new(2))]
    is_picked: Delay<bool>,
    picked: Dff<W<ROW>>,
}

impl<const ROW: usize> Logic for Tap<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, inverts, ignores, is_picked, picked);
        self.inverts.d.next =
            self.run.val().get_value_blocks().any() && self.slot.val().get_value_inverts().any();
        self.is_picked.d.next = self.inverts.q.val();
        self.ignores.d.next = !self.inverts.q.val();
        self.picked.d.next = self.result.val();
        if self.ignores.q.val() {
            self.picked.d.next = 0.into();
        }
        self.offered.next = self.is_picked.q.val();
        self.column.next = self.picked.q.val();
    }
}
