use crate::prelude::*;

/// Holds slots that have all their data until every lane has its own. Latency 2 from `issue`.
///
/// In a cycle without an issue, `slot` is zero, which is idle.
#[derive(LogicBlock, SmartDefault)]
pub struct SlotQueue<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Empties the queue.
    pub clear: Signal<In, bool>,
    /// Appends `new_slot` with `new_rows`.
    pub push: Signal<In, bool>,
    /// A slot word whose data have come.
    pub new_slot: Signal<In, W<64>>,
    /// The gathered row, then the columns.
    #[default(several(ROW / 64 + 1))]
    pub new_rows: Vec<Signal<In, W<ROW>>>,
    /// Takes the oldest slot out.
    pub issue: Signal<In, bool>,
    /// The issued slot word.
    pub slot: Signal<Out, W<64>>,
    /// Its gathered row, then its columns.
    #[default(several(ROW / 64 + 1))]
    pub rows: Vec<Signal<Out, W<ROW>>>,
    #[default(Ram::new(Self::DEPTH))]
    slots: Ram<64>,
    #[default((0..=ROW / 64).map(|_| Ram::new(Self::DEPTH)).collect())]
    memories: Vec<Ram<ROW>>,
    head: Dff<W<16>>,
    tail: Dff<W<16>>,
    issued: Dff<bool>,
    read_slot: Dff<W<64>>,
    #[default(several(ROW / 64 + 1))]
    read_rows: Vec<Dff<W<ROW>>>,
}

impl<const ROW: usize> SlotQueue<ROW> {
    /// Slots that fit: more than the cycles from a claim, through the issuer, to the next claim.
    pub const DEPTH: usize = 32;
}

impl<const ROW: usize> Logic for SlotQueue<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, tail, issued, read_slot);
        clock!(self, clock, slots);

        self.tail.d.next = self.tail.q.val() + bit_cast::<16, 1>(self.push.val());
        self.head.d.next = self.head.q.val() + bit_cast::<16, 1>(self.issue.val());
        self.issued.d.next = self.issue.val();

        self.slots.write.next = self.push.val();
        self.slots.write_address.next = self.tail.q.val();
        self.slots.write_data.next = self.new_slot.val();
        self.slots.read_address.next = self.head.q.val();
        self.read_slot.d.next = 0.into();
        if self.issued.q.val() {
            self.read_slot.d.next = self.slots.read_data.val();
        }
        self.slot.next = self.read_slot.q.val();

        for r in 0..self.memories.len() {
            self.memories[r].clock.next = self.clock.val();
            self.memories[r].write.next = self.push.val();
            self.memories[r].write_address.next = self.tail.q.val();
            self.memories[r].write_data.next = self.new_rows[r].val();
            self.memories[r].read_address.next = self.head.q.val();
            self.read_rows[r].clock.next = self.clock.val();
            self.read_rows[r].d.next = self.memories[r].read_data.val();
            self.rows[r].next = self.read_rows[r].q.val();
        }

        if self.clear.val() {
            self.head.d.next = 0.into();
            self.tail.d.next = 0.into();
        }
    }
}
