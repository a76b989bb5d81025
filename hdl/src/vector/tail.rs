use ilufab_rdf::fused::{Measure, Side};
use ilufab_rdf::latency;

use super::SideRing;
use crate::float::Adder;
use crate::lane::{DEQUEUED, RowProduct};
use crate::prelude::*;

/// The stage of a slot's operand.
const OPERAND: usize = latency::FETCH - 1;
/// The stage at which the lane shows a result.
const RESULT: usize = latency::LANE + 1;
/// The stage at which the kept row is asked for: it is read, and then chosen.
const KEPT: usize = RESULT - 1 - SideRing::<0>::LATENCY;
/// The stage at which the partner is asked for.
const PARTNER: usize = RESULT + latency::ADD - SideRing::<0>::LATENCY;
// A later slot's load is stored a cycle after it is dequeued.
const _: () = assert!(PARTNER <= latency::REUSE + DEQUEUED + 1);
/// The stage of a slot's measure.
pub const MEASURED: usize = latency::SUM + latency::BLOCK_PRODUCT;

/// What follows a lane: adds the kept operand to each result, and takes dot products of that sum.
///
/// Stages count from the issue. It takes `slot` and `gathered` at stage 2, `operand` at 13 and
/// `result` at 43. It gives `sum` at [`latency::SUM`], and `measure` at [`MEASURED`].
#[derive(LogicBlock, SmartDefault)]
pub struct Tail<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The issued slot word, or zero.
    pub slot: Signal<In, W<64>>,
    /// The row that it loads.
    pub gathered: Signal<In, W<ROW>>,
    /// Its operand.
    pub operand: Signal<In, W<ROW>>,
    /// The lane's latest finished row.
    pub result: Signal<In, W<ROW>>,
    /// `sum` is new.
    pub summed: Signal<Out, bool>,
    /// The latest result, with the kept operand added if its slot said so.
    pub sum: Signal<Out, W<ROW>>,
    /// The slot's dot product, or zero.
    pub measure: Signal<Out, W<64>>,
    /// The slot word, on its way from one stage at which it acts to the next.
    #[default(Delay::new(OPERAND - DEQUEUED))]
    keeping: Delay<W<64>>,
    #[default(Delay::new(KEPT - OPERAND))]
    finding_kept: Delay<W<64>>,
    #[default(Delay::new(RESULT - 2 - KEPT))]
    adding: Delay<W<64>>,
    #[default(Delay::new(PARTNER - (RESULT - 2)))]
    finding_partner: Delay<W<64>>,
    #[default(Delay::new(latency::SUM - 1 - PARTNER))]
    ending: Delay<W<64>>,
    kept: SideRing<ROW>,
    partners: SideRing<ROW>,
    adds_nothing: Dff<bool>,
    addend: Dff<W<ROW>>,
    #[default(several(ROW / 64))]
    adders: Vec<Adder>,
    is_new: Dff<bool>,
    latest: Dff<W<ROW>>,
    partner: Dff<W<ROW>>,
    measures: Dff<bool>,
    squares: Dff<bool>,
    product: RowProduct<ROW>,
    #[default(Constant::new(W::from_words(&[at::NEGATIVE; 4][..ROW / 64])))]
    nothing: Constant<W<ROW>>,
    #[default(constant(Side::Partner as usize))]
    is_partner: Constant<W<2>>,
    #[default(constant(Measure::Square as usize))]
    is_square: Constant<W<2>>,
    added: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Logic for Tail<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self, clock, addend, is_new, latest, partner, measures, squares
        );
        clock!(
            self,
            clock,
            keeping,
            finding_kept,
            adding,
            finding_partner,
            ending
        );
        clock!(self, clock, kept, partners, adds_nothing, product);
        self.keeping.d.next = self.slot.val();
        self.finding_kept.d.next = self.keeping.q.val();
        self.adding.d.next = self.finding_kept.q.val();
        self.finding_partner.d.next = self.adding.q.val();
        self.ending.d.next = self.finding_partner.q.val();

        self.kept.write.next = self.keeping.q.val().get_value_keeps().any();
        self.kept.place.next = self.keeping.q.val().get_value_accumulator();
        self.kept.newest.next = self.operand.val();
        self.kept.slot.next = self.finding_kept.q.val() & at::ACCUMULATOR_BITS;
        self.adds_nothing.d.next = !self.adding.q.val().get_value_adds().any();
        self.addend.d.next = self.kept.row.val();
        if self.adds_nothing.q.val() {
            self.addend.d.next = self.nothing.val();
        }

        self.added.next = 0.into();
        for i in 0..self.adders.len() {
            self.adders[i].clock.next = self.clock.val();
            self.adders[i].a.next = self.result.val().get_bits::<64>(at::WORD * i);
            self.adders[i].b.next = self.addend.q.val().get_bits::<64>(at::WORD * i);
            self.added.next =
                self.added.val() | (self.adders[i].sum.val().get_bits::<ROW>(0) << (at::WORD * i));
        }

        self.partners.write.next = self.slot.val().get_value_load().any()
            && (self.slot.val().get_value_side() == self.is_partner.val());
        self.partners.place.next = self.slot.val().get_value_place();
        self.partners.newest.next = self.gathered.val();
        self.partners.slot.next = self.finding_partner.q.val() & at::ACCUMULATOR_BITS;

        self.is_new.d.next = self.ending.q.val().get_value_last().any();
        if self.ending.q.val().get_value_last().any() {
            self.latest.d.next = self.added.val();
            self.partner.d.next = self.partners.row.val();
        }
        self.summed.next = self.is_new.q.val();
        self.sum.next = self.latest.q.val();

        self.measures.d.next = self.ending.q.val().get_value_measure().any();
        self.squares.d.next =
            (self.ending.q.val().get_value_measure() & self.is_square.val()).any();
        self.product.row.next = self.latest.q.val();
        self.product.operand.next = self.partner.q.val();
        if self.squares.q.val() {
            self.product.operand.next = self.latest.q.val();
        }
        if !self.measures.q.val() {
            self.product.row.next = 0.into();
            self.product.operand.next = 0.into();
        }
        self.measure.next = self.product.product.val();
    }
}
