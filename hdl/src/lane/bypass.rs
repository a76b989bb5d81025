use crate::prelude::*;

/// Gives a read of a [`Ring`](super::ring::Ring) the rows that are pushed while it is under way.
/// Latency 2 from `address`, as the ring's.
///
/// That wins back the cycles in which an address crosses the dies.
#[derive(LogicBlock, Default)]
pub struct Bypass<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The ring stores `newest`.
    pub push: Signal<In, bool>,
    /// Where it does.
    pub place: Signal<In, W<16>>,
    /// Where it would in the next cycle.
    pub next_place: Signal<In, W<16>>,
    /// That row.
    pub newest: Signal<In, W<ROW>>,
    /// Which row is read.
    pub address: Signal<In, W<12>>,
    /// What the ring has read.
    pub stored: Signal<In, W<ROW>>,
    /// The same, or a row that has taken its place since.
    pub row: Signal<Out, W<ROW>>,
    address_1: Dff<W<12>>,
    is_replaced_1: Dff<bool>,
    newest_1: Dff<W<ROW>>,
    /// Compared a stage early, since it chooses a whole row.
    is_at_place_2: Dff<bool>,
    is_replaced_2: Dff<bool>,
    newest_2: Dff<W<ROW>>,
    target: Signal<Local, W<12>>,
}

impl<const ROW: usize> Logic for Bypass<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, address_1, is_replaced_1, newest_1);
        clock!(self, clock, is_at_place_2, is_replaced_2, newest_2);
        self.target.next = self.place.val().get_bits::<12>(0);

        self.address_1.d.next = self.address.val();
        self.is_replaced_1.d.next = self.push.val() && (self.target.val() == self.address.val());
        self.newest_1.d.next = self.newest.val();

        self.is_at_place_2.d.next =
            self.next_place.val().get_bits::<12>(0) == self.address_1.q.val();
        self.is_replaced_2.d.next = self.is_replaced_1.q.val()
            || (self.push.val() && (self.target.val() == self.address_1.q.val()));
        self.newest_2.d.next = self.newest.val();
        if self.is_replaced_1.q.val() {
            self.newest_2.d.next = self.newest_1.q.val();
        }

        self.row.next = self.stored.val();
        if self.is_replaced_2.q.val() {
            self.row.next = self.newest_2.q.val();
        } else if self.push.val() && self.is_at_place_2.q.val() {
            self.row.next = self.newest.val();
        }
    }
}
