use crate::prelude::*;

/// Rounds to nearest even and packs a double. Latency 1.
///
/// `significand` is 53 bits, a guard bit and a sticky bit. If its top bit is clear the number is
/// subnormal or zero, whatever the exponent; otherwise the exponent is at least 1.
#[derive(LogicBlock, Default)]
pub struct Rounder {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The number's sign, flags and exponent, as a `Header` packs them.
    pub header: Signal<In, W<16>>,
    /// Its significand, above the guard and sticky bits.
    pub significand: Signal<In, W<55>>,
    /// The double.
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
        if self.significand.val().get_bit(at::UNROUNDED_ONE) {
            self.exponent.next = self.header.val().get_bits::<12>(at::HEADER_EXPONENT);
        }

        // A carry out of the fraction raises the exponent, to infinity if need be.
        self.up.next = self.significand.val().get_bit(at::UNROUNDED_GUARD)
            & (self.significand.val() & at::UNROUNDED_TIE).any();
        self.magnitude.next = ((bit_cast::<63, 12>(self.exponent.val()) << at::DOUBLE_EXPONENT)
            | bit_cast::<63, 52>(
                self.significand
                    .val()
                    .get_bits::<52>(at::UNROUNDED_FRACTION),
            ))
            + bit_cast::<63, 1>(self.up.val());

        // NaN, infinity and overflow share an exponent; NaN adds the quiet bit.
        if self.header.val().get_bits::<2>(at::HEADER_INFINITE).any()
            | self.exponent.val().get_bit(at::EXPONENT_OVERFLOW)
            | self.exponent.val().get_bits::<11>(0).all()
        {
            self.magnitude.next = (bit_cast::<63, 1>(self.header.val().get_bit(at::HEADER_NAN))
                | (2047 << 1))
                << at::DOUBLE_QUIET;
        }

        self.value_1.d.next = (bit_cast::<64, 1>(self.header.val().get_bit(at::HEADER_SIGN))
            << at::DOUBLE_SIGN)
            | bit_cast::<64, 63>(self.magnitude.val());
        self.value.next = self.value_1.q.val();
    }
}
