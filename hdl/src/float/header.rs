use crate::prelude::*;

/// Packs all of a number but its significand into one word. No latency.
///
/// | Bits | Hold |
/// |---|---|
/// | 15 to 3 | the biased exponent, in two's complement: on top, so that adding to it spares the flags |
/// | 2 | `nan` |
/// | 1 | `infinite`, which `nan` overrides |
/// | 0 | `sign` |
#[derive(LogicBlock, Default)]
pub struct Header {
    pub exponent: Signal<In, W<13>>,
    pub nan: Signal<In, bool>,
    pub infinite: Signal<In, bool>,
    pub sign: Signal<In, bool>,
    pub word: Signal<Out, W<16>>,
}

impl Logic for Header {
    #[hdl_gen]
    fn update(&mut self) {
        self.word.next = (bit_cast::<16, 13>(self.exponent.val()) << 3)
            | (bit_cast::<16, 1>(self.nan.val()) << 2)
            | (bit_cast::<16, 1>(self.infinite.val()) << 1)
            | bit_cast::<16, 1>(self.sign.val());
    }
}
