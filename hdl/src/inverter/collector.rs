use super::Entry;
use crate::prelude::*;

/// Waits for all columns of a block, between which a stall may fall, and gives them out without a
/// gap. Latency [`Self::LATENCY`] from the last one to `first`.
#[derive(LogicBlock, SmartDefault)]
pub struct Collector<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Drops an unfinished block.
    pub clear: Signal<In, bool>,
    /// `column` is a block's next.
    pub offered: Signal<In, bool>,
    /// A column.
    pub column: Signal<In, W<ROW>>,
    /// `entries` is a block's first column.
    pub first: Signal<Out, bool>,
    /// A column, each entry with its own logarithm and its row.
    #[default(several(ROW / 64))]
    pub entries: Vec<Signal<Out, Entry>>,
    is_offered: Dff<bool>,
    newest: Dff<W<ROW>>,
    #[default(Ram::new(8))]
    columns: Ram<ROW>,
    head: Dff<W<3>>,
    tail: Dff<W<3>>,
    collected: Dff<W<2>>,
    /// A bit for each column that is yet to be read.
    reading: Dff<W<4>>,
    #[default(Delay::new(Self::LATENCY - 1))]
    completed: Delay<bool>,
    read: Dff<W<ROW>>,
    #[default(constant(ROW / 64 - 1))]
    last: Constant<W<2>>,
    #[default(constant((1 << (ROW / 64)) - 1))]
    all: Constant<W<4>>,
    value: Signal<Local, W<64>>,
    origin: Signal<Local, Entry>,
}

impl<const ROW: usize> Collector<ROW> {
    /// A register, the memory's write, its read, and a register.
    pub const LATENCY: usize = 4;
}

impl<const ROW: usize> Logic for Collector<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, tail, collected, read);
        clock!(self, clock, is_offered, newest, columns, reading, completed);
        self.is_offered.d.next = self.offered.val();
        self.newest.d.next = self.column.val();

        self.columns.write.next = self.is_offered.q.val();
        self.columns.write_address.next = self.tail.q.val().get_bits::<16>(0);
        self.columns.write_data.next = self.newest.q.val();
        self.columns.read_address.next = self.head.q.val().get_bits::<16>(0);
        self.read.d.next = self.columns.read_data.val();
        self.head.d.next =
            self.head.q.val() + self.reading.q.val().get_bits::<1>(0).get_bits::<3>(0);
        self.reading.d.next = self.reading.q.val() >> 1;
        self.completed.d.next = false;
        if self.is_offered.q.val() {
            self.tail.d.next = self.tail.q.val() + 1;
            self.collected.d.next = self.collected.q.val() + 1;
            if self.collected.q.val() == self.last.val() {
                self.collected.d.next = 0.into();
                self.reading.d.next = self.all.val();
                self.completed.d.next = true;
            }
        }
        if self.clear.val() {
            self.head.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.collected.d.next = 0.into();
            self.reading.d.next = 0.into();
        }

        self.first.next = self.completed.q.val();
        self.origin.next = 0.into();
        for i in 0..(ROW / 64) {
            self.value.next = self.read.q.val().get_bits::<64>(at::WORD * i);
            self.entries[i].next = self.value.val().get_bits::<81>(0)
                | (self.value.val().get_value_log().get_bits::<81>(0) << at::ENTRY_TERMS)
                | (self.origin.val() << at::ENTRY_ORIGIN);
            self.origin.next = self.origin.val() + 1;
        }
    }
}
