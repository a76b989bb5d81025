use super::leading_zeros::LeadingZeros;
use crate::prelude::*;

/// Shifts a significand left until its top bit is set, and lowers the exponent to match. Latency 2.
///
/// The shift ends early once a one of `stop`, moved along with it, would be on top.
#[derive(LogicBlock, Default)]
pub struct Normaliser {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The number's sign, flags and exponent, as a `Header` packs them.
    pub header: Signal<In, W<16>>,
    /// Its significand.
    pub significand: Signal<In, W<57>>,
    /// A one at the bit that must not pass the top, or zero.
    pub stop: Signal<In, W<57>>,
    /// The header with the lowered exponent.
    pub normal_header: Signal<Out, W<16>>,
    /// The shifted significand.
    pub normal_significand: Signal<Out, W<57>>,
    zeros: LeadingZeros,
    header_1: Dff<W<16>>,
    significand_1: Dff<W<57>>,
    places_1: Dff<W<6>>,
    header_2: Dff<W<16>>,
    significand_2: Dff<W<57>>,
}

impl Logic for Normaliser {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, header_1, significand_1, places_1);
        clock!(self, clock, header_2, significand_2);

        // 1: how far to shift.
        self.zeros.word.next = bit_cast::<64, 57>(self.significand.val() | self.stop.val())
            << (at::TOP - at::SUM_CARRY);
        self.places_1.d.next = self.zeros.count.val();
        self.header_1.d.next = self.header.val();
        self.significand_1.d.next = self.significand.val();

        // 2: the shifted number.
        self.header_2.d.next = self.header_1.q.val()
            - (bit_cast::<16, 6>(self.places_1.q.val()) << at::HEADER_EXPONENT);
        self.significand_2.d.next = self.significand_1.q.val() << self.places_1.q.val();

        self.normal_header.next = self.header_2.q.val();
        self.normal_significand.next = self.significand_2.q.val();
    }
}
