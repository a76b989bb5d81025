use ilufab_rdf::slot::ACCUMULATORS;

use crate::prelude::*;

/// A row for each accumulator. Latency [`SideRing::LATENCY`] from `slot` to `row`, and from a write
/// to a slot that sees it.
#[derive(LogicBlock, SmartDefault)]
pub struct SideRing<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Stores `newest`.
    pub write: Signal<In, bool>,
    /// The accumulator that it belongs to.
    pub place: Signal<In, W<8>>,
    /// The row to store.
    pub newest: Signal<In, W<ROW>>,
    /// A slot word that names the accumulator whose row is to be read.
    pub slot: Signal<In, W<64>>,
    /// The row that was read.
    pub row: Signal<Out, W<ROW>>,
    writing: Dff<bool>,
    address: Dff<W<8>>,
    written: Dff<W<ROW>>,
    #[default(Ram::new(ACCUMULATORS))]
    rows: Ram<ROW>,
    read: Dff<W<ROW>>,
}

impl<const ROW: usize> SideRing<ROW> {
    /// Block RAM is slow to answer, so a register follows it.
    pub const LATENCY: usize = 2;
}

impl<const ROW: usize> Logic for SideRing<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, writing, address, written, rows, read);
        self.writing.d.next = self.write.val();
        self.address.d.next = self.place.val();
        self.written.d.next = self.newest.val();
        self.rows.write.next = self.writing.q.val();
        self.rows.write_address.next = bit_cast::<16, 8>(self.address.q.val());
        self.rows.write_data.next = self.written.q.val();
        self.rows.read_address.next = self.slot.val().get_value_accumulator().get_bits::<16>(0);
        self.read.d.next = self.rows.read_data.val();
        self.row.next = self.read.q.val();
    }
}
