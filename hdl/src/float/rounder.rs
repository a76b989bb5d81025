use crate::prelude::*;

/// Rounds to nearest even and packs a double. Latency 1.
///
/// `significand` is 53 bits, a guard bit and a sticky bit. If its top bit is clear the number is
/// subnormal or zero, whatever the exponent; otherwise the exponent is at least 1.
#[derive(LogicBlock, Default)]
pub struct Rounder {
    pub clock: Signal<In, Clock>,
    pub header: Signal<In, W<16>>,
    pub significand: Signal<In, W<55>>,
    pub value: Signal<Out, W<64>>,
    exponent: Signal<Local, W<12>>,
    up: Signal<Local, bool>,
    magnitude: Signal<Local, W<63>>,
    value_1: Dff<W<64>>,
}

impl Logic for Rounder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, value_1);

        self.exponent.next = 0.into();
        if self.significand.val().get_bit(54) {
            self.exponent.next = self.header.val().get_bits::<12>(3);
        }

        // A carry out of the fraction raises the exponent, to infinity if need be.
        self.up.next = self.significand.val().get_bit(1) & (self.significand.val() & 5).any();
        self.magnitude.next = ((bit_cast::<63, 12>(self.exponent.val()) << 52)
            | bit_cast::<63, 52>(self.significand.val().get_bits::<52>(2)))
            + bit_cast::<63, 1>(self.up.val());

        // NaN, infinity and overflow share an exponent; NaN adds the quiet bit.
        if self.header.val().get_bits::<2>(1).any()
            | self.exponent.val().get_bit(11)
            | self.exponent.val().get_bits::<11>(0).all()
        {
            self.magnitude.next = (bit_cast::<63, 1>(self.header.val().get_bit(2)) | 0xffe) << 51;
        }

        self.value_1.d.next = (bit_cast::<64, 1>(self.header.val().get_bit(0)) << 63)
            | bit_cast::<64, 63>(self.magnitude.val());
        self.value.next = self.value_1.q.val();
    }
}
