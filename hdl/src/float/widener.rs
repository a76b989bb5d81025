use super::leading_zeros::LeadingZeros;
use crate::prelude::*;

/// The double that equals a single, one each cycle. Latency [`WIDEN`](ilufab_rdf::latency::WIDEN).
#[derive(LogicBlock, Default)]
pub struct Widener {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The single.
    pub narrow: Signal<In, W<32>>,
    /// The double.
    pub wide: Signal<Out, W<64>>,
    zeros: LeadingZeros,
    narrow_1: Dff<W<32>>,
    zeros_1: Dff<W<5>>,
    field: Signal<Local, W<8>>,
    exponent: Signal<Local, W<11>>,
    fraction: Signal<Local, W<23>>,
    wide_2: Dff<W<64>>,
}

impl Logic for Widener {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, narrow_1, zeros_1, wide_2);

        // 1: the fraction's leading zeros.
        self.zeros.word.next =
            bit_cast::<64, 32>(self.narrow.val()) << (at::WORD - at::SINGLE_EXPONENT);
        self.zeros_1.d.next = self.zeros.count.val().get_bits::<5>(0);
        self.narrow_1.d.next = self.narrow.val();

        // 2: the double. The biases differ by 896, and a subnormal single is a normal double.
        self.field.next = self.narrow_1.q.val().get_bits::<8>(at::SINGLE_EXPONENT);
        self.fraction.next = self.narrow_1.q.val().get_bits::<23>(0);
        self.exponent.next = 896.into();
        if self.field.val().all() {
            self.exponent.next = 2047.into();
        } else if self.field.val().any() {
            self.exponent.next = self.exponent.val() + bit_cast::<11, 8>(self.field.val());
        } else if self.fraction.val().any() {
            self.exponent.next = self.exponent.val() - bit_cast::<11, 5>(self.zeros_1.q.val());
            self.fraction.next = (self.fraction.val() << 1) << self.zeros_1.q.val();
        } else {
            self.exponent.next = 0.into();
        }
        self.wide_2.d.next = (bit_cast::<64, 1>(self.narrow_1.q.val().get_bit(at::SINGLE_SIGN))
            << at::DOUBLE_SIGN)
            | (bit_cast::<64, 11>(self.exponent.val()) << at::DOUBLE_EXPONENT)
            | (bit_cast::<64, 23>(self.fraction.val())
                << (at::DOUBLE_EXPONENT - at::SINGLE_EXPONENT));
        self.wide.next = self.wide_2.q.val();
    }
}
