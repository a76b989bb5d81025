use super::header::Header;
use super::leading_zeros::LeadingZeros;
use super::product::Product;
use super::scaler::Scaler;
use super::unpack::Unpack;
use crate::prelude::*;

/// `a * b`, one each cycle. Latency [`MULTIPLY`](ilufab_rdf::latency::MULTIPLY).
///
/// A subnormal operand is multiplied as it is, while its leading zeros are counted. One right
/// shift then serves subnormal operands and subnormal results alike, and neither adds a stage.
#[derive(LogicBlock, SmartDefault)]
pub struct Multiplier {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The left operand, a double.
    pub a: Signal<In, W<64>>,
    /// The right operand, a double.
    pub b: Signal<In, W<64>>,
    /// The rounded product.
    pub product: Signal<Out, W<64>>,
    a_1: Dff<W<64>>,
    b_1: Dff<W<64>>,
    x: Unpack,
    y: Unpack,
    left: Signal<Local, W<53>>,
    right: Signal<Local, W<53>>,
    header: Header,
    header_2: Dff<W<16>>,
    x_2: Dff<W<53>>,
    y_2: Dff<W<53>>,
    subnormal_2: Dff<W<53>>,
    zeros: LeadingZeros,
    header_3: Dff<W<16>>,
    zeros_3: Dff<W<6>>,
    #[default(Delay::new(2))]
    header_5: Delay<W<16>>,
    #[default(Delay::new(2))]
    places_5: Delay<W<6>>,
    exact: Product,
    scaler: Scaler<108>,
}

impl Logic for Multiplier {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, a_1, b_1, header_2, x_2, y_2, subnormal_2);
        clock!(self, clock, header_3, zeros_3, header_5, places_5);
        clock!(self, clock, exact, scaler);

        // 1: the operands, which may have come far.
        self.a_1.d.next = self.a.val();
        self.b_1.d.next = self.b.val();

        // 2: the significands, and which may be subnormal. If both are, the product is zero anyway.
        self.x.value.next = self.a_1.q.val();
        self.y.value.next = self.b_1.q.val();
        self.left.next = (bit_cast::<53, 1>(self.x.normal.val()) << at::DOUBLE_EXPONENT)
            | bit_cast::<53, 52>(self.x.fraction.val());
        self.right.next = (bit_cast::<53, 1>(self.y.normal.val()) << at::DOUBLE_EXPONENT)
            | bit_cast::<53, 52>(self.y.fraction.val());
        self.x_2.d.next = self.left.val();
        self.y_2.d.next = self.right.val();
        self.subnormal_2.d.next = self.left.val();
        if self.x.normal.val() {
            self.subnormal_2.d.next = self.right.val();
        }
        self.header.exponent.next = self.x.exponent.val() + self.y.exponent.val();
        self.header.sign.next = self.x.sign.val() ^ self.y.sign.val();
        self.header.infinite.next = self.x.infinite.val() | self.y.infinite.val();
        self.header.nan.next = self.x.nan.val()
            | self.y.nan.val()
            | (self.x.infinite.val() & self.y.zero.val())
            | (self.x.zero.val() & self.y.infinite.val());
        self.header_2.d.next = self.header.word.val();

        // 3: that operand's leading zeros, and the exponent less its second bias. A subnormal's is 1.
        self.zeros.word.next =
            bit_cast::<64, 53>(self.subnormal_2.q.val()) << (at::TOP - at::DOUBLE_EXPONENT);
        self.zeros_3.d.next = self.zeros.count.val();
        self.header_3.d.next = self.header_2.q.val()
            - ((bit_cast::<16, 1>(self.subnormal_2.q.val().get_bit(at::DOUBLE_EXPONENT)) | 1022)
                << at::HEADER_EXPONENT);

        // 4 and 5: the exponent and the shift of a normal result.
        self.header_5.d.next = self.header_3.q.val()
            - (bit_cast::<16, 6>(self.zeros_3.q.val()) << at::HEADER_EXPONENT);
        self.places_5.d.next = !self.zeros_3.q.val() - 11; // 52 - zeros

        // 3 to 6, meanwhile: the product of the significands.
        self.exact.a.next = self.x_2.q.val();
        self.exact.b.next = self.y_2.q.val();

        // 6 to 9: shifted and rounded.
        self.scaler.header.next = self.header_5.q.val();
        self.scaler.places.next = self.places_5.q.val();
        self.scaler.significand.next =
            bit_cast::<108, 106>(self.exact.product.val()) << at::UNROUNDED_FRACTION;
        self.product.next = self.scaler.value.val();
    }
}
