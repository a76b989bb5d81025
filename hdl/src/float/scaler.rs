use super::rounder::Rounder;
use super::sticky_shift::StickyShift;
use crate::prelude::*;

/// Turns a product or a quotient into a double. Latency 4, but `significand` comes a cycle late.
///
/// `significand >> places` has its highest one at bit 54, which the header's exponent describes,
/// or at bit 55. The exponent may be below 1: the result is then shifted on into the subnormals.
#[derive(LogicBlock, Default)]
pub struct Scaler<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The number's sign, flags and exponent, as a `Header` packs them.
    pub header: Signal<In, W<16>>,
    /// How far to shift right for a normal result.
    pub places: Signal<In, W<6>>,
    /// The exact result, or one that ends in a sticky bit.
    pub significand: Signal<In, W<N>>,
    /// The double.
    pub value: Signal<Out, W<64>>,
    exponent: Signal<Local, W<13>>,
    subnormal_places: Signal<Local, W<13>>,
    header_1: Dff<W<16>>,
    places_1: Dff<W<7>>,
    coarse: StickyShift<N>,
    header_2: Dff<W<16>>,
    places_2: Dff<W<3>>,
    significand_2: Dff<W<63>>,
    fine: StickyShift<63>,
    header_3: Dff<W<16>>,
    significand_3: Dff<W<55>>,
    rounder: Rounder,
}

impl<const N: usize> Logic for Scaler<N> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, header_1, places_1);
        clock!(self, clock, header_2, places_2, significand_2);
        clock!(self, clock, header_3, significand_3, rounder);

        // 1: an exponent of at least 1, and the shift that goes with it.
        self.exponent.next = self.header.val().get_bits::<13>(at::HEADER_EXPONENT);
        self.subnormal_places.next = bit_cast::<13, 6>(self.places.val()) + 1 - self.exponent.val();
        self.header_1.d.next = self.header.val();
        self.places_1.d.next = bit_cast::<7, 6>(self.places.val());
        if self.exponent.val().get_bit(at::EXPONENT_SIGN) | (self.exponent.val() == 0) {
            self.header_1.d.next =
                (self.header.val() & at::HEADER_FLAGS) | (1 << at::HEADER_EXPONENT);
            self.places_1.d.next = self.subnormal_places.val().get_bits::<7>(0);
            if self
                .subnormal_places
                .val()
                .get_bits::<6>(at::SHIFT_BY_WORD + 1)
                .any()
            {
                self.places_1.d.next = 127.into();
            }
        }

        // 2: the significand, shifted by whole bytes.
        self.coarse.word.next = self.significand.val();
        self.coarse.places.next = self.places_1.q.val() & at::SHIFT_BY_BYTES;
        self.significand_2.d.next = self.coarse.shifted.val().get_bits::<63>(0);
        self.places_2.d.next = self.places_1.q.val().get_bits::<3>(0);
        self.header_2.d.next = self.header_1.q.val();

        // 3: shifted by the rest, and by one more if it came to 2 or above.
        self.fine.word.next = self.significand_2.q.val();
        self.fine.places.next = bit_cast::<7, 3>(self.places_2.q.val());
        self.significand_3.d.next = self.fine.shifted.val().get_bits::<55>(0);
        self.header_3.d.next = self.header_2.q.val();
        if self.fine.shifted.val().get_bit(at::UNROUNDED_TWO) {
            self.significand_3.d.next = self.fine.shifted.val().get_bits::<55>(1)
                | bit_cast::<55, 1>(self.fine.shifted.val().get_bit(0));
            self.header_3.d.next = self.header_2.q.val() + (1 << at::HEADER_EXPONENT);
        }

        // 4: the double.
        self.rounder.header.next = self.header_3.q.val();
        self.rounder.significand.next = self.significand_3.q.val();
        self.value.next = self.rounder.value.val();
    }
}
