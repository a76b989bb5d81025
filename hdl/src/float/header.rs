use crate::prelude::*;

/// Packs all of a number but its significand into one word. No latency.
#[derive(LogicBlock, Default)]
pub struct Header {
    /// The biased exponent, in two's complement.
    pub exponent: Signal<In, W<13>>,
    /// The number is NaN.
    pub nan: Signal<In, bool>,
    /// It is infinite, unless it is NaN.
    pub infinite: Signal<In, bool>,
    /// It is negative.
    pub sign: Signal<In, bool>,
    /// All four, from `at::HEADER_SIGN` up.
    pub word: Signal<Out, W<16>>,
}

impl Logic for Header {
    #[hdl_gen]
    fn update(&mut self) {
        self.word.next = (bit_cast::<16, 13>(self.exponent.val()) << at::HEADER_EXPONENT)
            | (bit_cast::<16, 1>(self.nan.val()) << at::HEADER_NAN)
            | (bit_cast::<16, 1>(self.infinite.val()) << at::HEADER_INFINITE)
            | bit_cast::<16, 1>(self.sign.val());
    }
}
