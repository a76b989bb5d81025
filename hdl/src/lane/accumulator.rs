use ilufab_rdf::latency;
use ilufab_rdf::slot::ACCUMULATORS;

use crate::float::Adder;
use crate::prelude::*;

/// The sums of the open rows. Latency [`latency::ADD`] from `product` to `sum`.
///
/// They are kept in memory and not in the adders' loop, so they wait out a stall. A `slot` comes
/// [`Self::LEAD`] cycles before its product, and [`latency::ACCUMULATE`] or more after the last one
/// for the same accumulator.
#[derive(LogicBlock, SmartDefault)]
pub struct Accumulator<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The slot word that says which sum to add to, and whether it begins or ends.
    pub slot: Signal<In, W<64>>,
    /// That slot's block times its operand.
    pub product: Signal<In, W<ROW>>,
    /// What the row starts from if the slot says so, two cycles after the slot.
    pub start: Signal<In, W<ROW>>,
    /// `sum` is a row's last.
    pub finished: Signal<Out, bool>,
    /// The accumulator with the product added.
    pub sum: Signal<Out, W<ROW>>,
    #[default(Ram::new(ACCUMULATORS))]
    sums: Ram<ROW>,
    read: Dff<W<ROW>>,
    #[default(Delay::new(Self::LEAD - 1))]
    is_first: Delay<bool>,
    #[default(Delay::new(Self::LEAD - 1))]
    starts: Delay<bool>,
    addend: Dff<W<ROW>>,
    #[default(several(ROW / 64))]
    adders: Vec<Adder>,
    #[default(Delay::new(Self::LEAD + latency::ADD))]
    adding: Delay<W<64>>,
    #[default(Constant::new(W::from_words(&[at::NEGATIVE; 4][..ROW / 64])))]
    nothing: Constant<W<ROW>>,
}

impl<const ROW: usize> Accumulator<ROW> {
    /// Two cycles to read an accumulator, and one to choose between it, the start and nothing.
    pub const LEAD: usize = 3;
}

impl<const ROW: usize> Logic for Accumulator<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, read, addend);
        clock!(self, clock, sums, is_first, starts, adding);

        self.sums.read_address.next = self.slot.val().get_value_accumulator().get_bits::<16>(0);
        self.is_first.d.next = self.slot.val().get_value_first().any();
        self.starts.d.next = self.slot.val().get_value_starts().any();
        self.read.d.next = self.sums.read_data.val();
        self.addend.d.next = self.read.q.val();
        if self.is_first.q.val() {
            self.addend.d.next = self.nothing.val();
            if self.starts.q.val() {
                self.addend.d.next = self.start.val();
            }
        }

        self.sum.next = 0.into();
        for i in 0..self.adders.len() {
            self.adders[i].clock.next = self.clock.val();
            self.adders[i].a.next = self.addend.q.val().get_bits::<64>(at::WORD * i);
            self.adders[i].b.next = self.product.val().get_bits::<64>(at::WORD * i);
            self.sum.next =
                self.sum.val() | (self.adders[i].sum.val().get_bits::<ROW>(0) << (at::WORD * i));
        }

        self.adding.d.next = self.slot.val();
        self.sums.write.next = self.adding.q.val().get_value_kind().any();
        self.sums.write_address.next = self
            .adding
            .q
            .val()
            .get_value_accumulator()
            .get_bits::<16>(0);
        self.sums.write_data.next = self.sum.val();
        self.finished.next = self.adding.q.val().get_value_last().any();
    }
}
