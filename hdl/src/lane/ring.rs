use crate::prelude::*;

/// The latest `rows` rows that were pushed. Latency 2 from `address` to `row`: block RAM is slow
/// to answer, so a register follows it.
#[derive(LogicBlock, SmartDefault)]
pub struct Ring<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The next push goes to address 0.
    pub clear: Signal<In, bool>,
    /// It wraps after its last whole block.
    pub blocks: Signal<In, bool>,
    /// Stores `newest` over the oldest row.
    pub push: Signal<In, bool>,
    /// The row to store.
    pub newest: Signal<In, W<ROW>>,
    /// Which row to read.
    pub address: Signal<In, W<16>>,
    /// The row that was read.
    pub row: Signal<Out, W<ROW>>,
    /// Where a push goes in this cycle.
    pub place: Signal<Out, W<16>>,
    /// Where one would go in the next, unless the ring is cleared.
    pub next_place: Signal<Out, W<16>>,
    #[default(Ram::new(0))]
    rows: Ram<ROW>,
    read: Dff<W<ROW>>,
    tail: Dff<W<16>>,
    after_tail: Dff<W<16>>,
    last: Dff<W<16>>,
    #[default(constant(0))]
    last_row: Constant<W<16>>,
    #[default(constant(0))]
    last_of_blocks: Constant<W<16>>,
}

impl<const ROW: usize> Ring<ROW> {
    /// A ring of `rows`, at least two.
    pub fn new(rows: usize) -> Self {
        Self {
            rows: Ram::new(rows),
            last_row: constant(rows - 1),
            last_of_blocks: constant((rows - rows % (ROW / 64)).saturating_sub(1)),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Ring<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, read, tail, after_tail);
        clock!(self, clock, rows, last);
        self.last.d.next = self.last_row.val();
        if self.blocks.val() {
            self.last.d.next = self.last_of_blocks.val();
        }
        self.place.next = self.tail.q.val();
        self.rows.write.next = self.push.val();
        self.rows.write_address.next = self.tail.q.val();
        self.rows.write_data.next = self.newest.val();
        self.rows.read_address.next = self.address.val();
        self.read.d.next = self.rows.read_data.val();
        self.row.next = self.read.q.val();
        self.next_place.next = self.tail.q.val();
        if self.push.val() {
            self.next_place.next = self.after_tail.q.val();
            self.after_tail.d.next = self.after_tail.q.val() + 1;
            if self.after_tail.q.val() == self.last.q.val() {
                self.after_tail.d.next = 0.into();
            }
        }
        self.tail.d.next = self.next_place.val();
        if self.clear.val() {
            self.tail.d.next = 0.into();
            self.after_tail.d.next = 1.into();
        }
    }
}
