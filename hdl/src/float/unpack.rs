use crate::prelude::*;

/// Splits a double into its fields, with the hidden bit made plain. No latency.
///
/// A subnormal keeps exponent 0 and has its `significand` doubled, so that arithmetic on exponents
/// need not wait to learn which numbers are subnormal.
#[derive(LogicBlock, Default)]
pub struct Unpack {
    /// The double.
    pub value: Signal<In, W<64>>,
    /// It is negative.
    pub sign: Signal<Out, bool>,
    /// Its biased exponent.
    pub exponent: Signal<Out, W<13>>,
    /// Its significand, with the one before the point on top.
    pub significand: Signal<Out, W<53>>,
    /// The stored bits below the point.
    pub fraction: Signal<Out, W<52>>,
    /// It is neither subnormal nor zero.
    pub normal: Signal<Out, bool>,
    /// It is a zero.
    pub zero: Signal<Out, bool>,
    /// It is an infinity.
    pub infinite: Signal<Out, bool>,
    /// It is NaN.
    pub nan: Signal<Out, bool>,
    field: Signal<Local, W<11>>,
}

impl Logic for Unpack {
    #[hdl_gen]
    fn update(&mut self) {
        self.field.next = self.value.val().get_bits::<11>(at::DOUBLE_EXPONENT);
        self.fraction.next = self.value.val().get_bits::<52>(0);
        self.normal.next = self.field.val().any();

        self.sign.next = self.value.val().get_bit(at::DOUBLE_SIGN);
        self.exponent.next = bit_cast::<13, 11>(self.field.val());
        self.significand.next = bit_cast::<53, 52>(self.fraction.val()) << 1;
        if self.normal.val() {
            self.significand.next = (bit_cast::<53, 1>(self.normal.val()) << at::DOUBLE_EXPONENT)
                | bit_cast::<53, 52>(self.fraction.val());
        }
        self.zero.next = !self.normal.val() & (self.fraction.val() == 0);
        self.infinite.next = self.field.val().all() & (self.fraction.val() == 0);
        self.nan.next = self.field.val().all() & (self.fraction.val() != 0);
    }
}
