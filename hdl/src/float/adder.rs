use super::header::Header;
use super::normaliser::Normaliser;
use super::rounder::Rounder;
use super::sticky_shift::StickyShift;
use super::unpack::Unpack;
use crate::prelude::*;

/// `a + b`, one each cycle. Latency [`ADD`](ilufab_rdf::latency::ADD).
#[derive(LogicBlock, Default)]
pub struct Adder {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The left operand, a double.
    pub a: Signal<In, W<64>>,
    /// The right operand, a double.
    pub b: Signal<In, W<64>>,
    /// The rounded sum.
    pub sum: Signal<Out, W<64>>,
    x: Unpack,
    y: Unpack,
    header: Header,
    subtract: Signal<Local, bool>,
    difference: Signal<Local, W<65>>,
    larger: Signal<Local, W<64>>,
    smaller: Signal<Local, W<52>>,
    has_normal: Signal<Local, bool>,
    distance: Signal<Local, W<13>>,
    header_1: Dff<W<16>>,
    subtract_1: Dff<bool>,
    larger_1: Dff<W<53>>,
    smaller_1: Dff<W<53>>,
    places_1: Dff<W<7>>,
    align: StickyShift<56>,
    header_2: Dff<W<16>>,
    subtract_2: Dff<bool>,
    larger_2: Dff<W<53>>,
    smaller_2: Dff<W<56>>,
    addend: Signal<Local, W<57>>,
    top: Signal<Local, W<57>>,
    header_3: Dff<W<16>>,
    sum_3: Dff<W<57>>,
    stop_3: Dff<W<57>>,
    normaliser: Normaliser,
    rounder: Rounder,
}

impl Logic for Adder {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, header_1, subtract_1, larger_1, smaller_1, places_1
        );
        clock!(self, clock, header_2, subtract_2, larger_2, smaller_2);
        clock!(self, clock, header_3, sum_3, stop_3, normaliser, rounder);

        // 1: the operands in order of size. A tie goes to the positive one, so that x - x is +0.
        self.x.value.next = self.a.val();
        self.y.value.next = self.b.val();
        self.subtract.next = self.x.sign.val() ^ self.y.sign.val();
        self.subtract_1.d.next = self.subtract.val();
        self.difference.next = bit_cast::<65, 64>(self.a.val() << 1)
            - bit_cast::<65, 64>((self.b.val() << 1) | bit_cast::<64, 1>(self.x.sign.val()));
        if self.difference.val().get_bit(at::WORD) {
            self.larger.next = self.b.val();
            self.smaller.next = self.x.fraction.val();
        } else {
            self.larger.next = self.a.val();
            self.smaller.next = self.y.fraction.val();
        }
        // A subnormal has exponent 1, not 0. Beside a normal number it is doubled instead.
        self.has_normal.next = self.x.normal.val() | self.y.normal.val();
        self.larger_1.d.next = (bit_cast::<53, 1>(self.has_normal.val()) << at::DOUBLE_EXPONENT)
            | bit_cast::<53, 52>(self.larger.val().get_bits::<52>(0));
        self.smaller_1.d.next = (bit_cast::<53, 1>(self.has_normal.val()) << at::DOUBLE_EXPONENT)
            | bit_cast::<53, 52>(self.smaller.val());
        if self.x.normal.val() ^ self.y.normal.val() {
            self.smaller_1.d.next = bit_cast::<53, 52>(self.smaller.val()) << 1;
        }
        self.header.exponent.next =
            bit_cast::<13, 11>(self.larger.val().get_bits::<11>(at::DOUBLE_EXPONENT))
                | bit_cast::<13, 1>(!self.has_normal.val());
        self.header.sign.next = self.larger.val().get_bit(at::DOUBLE_SIGN);
        self.distance.next = self.x.exponent.val() - self.y.exponent.val();
        if self.distance.val().get_bit(at::EXPONENT_SIGN) {
            self.distance.next = self.y.exponent.val() - self.x.exponent.val();
        }
        self.places_1.d.next =
            (bit_cast::<7, 1>(self.distance.val().get_bits::<5>(at::SHIFT_BY_WORD).any())
                << at::SHIFT_BY_WORD)
                | bit_cast::<7, 6>(self.distance.val().get_bits::<6>(0));
        self.header.infinite.next = self.x.infinite.val() | self.y.infinite.val();
        self.header.nan.next = self.x.nan.val()
            | self.y.nan.val()
            | (self.x.infinite.val() & self.y.infinite.val() & self.subtract.val());
        self.header_1.d.next = self.header.word.val();

        // 2: the smaller aligned to the larger, with guard, round and sticky bits.
        self.align.word.next = bit_cast::<56, 53>(self.smaller_1.q.val()) << at::SUM_FRACTION;
        self.align.places.next = self.places_1.q.val();
        self.smaller_2.d.next = self.align.shifted.val();
        self.larger_2.d.next = self.larger_1.q.val();
        self.subtract_2.d.next = self.subtract_1.q.val();
        self.header_2.d.next = self.header_1.q.val();

        // 3: their sum, the exponent of its carry bit, and the bit whose exponent is 1.
        self.addend.next = bit_cast::<57, 56>(self.smaller_2.q.val());
        if self.subtract_2.q.val() {
            self.addend.next = !self.addend.val();
        }
        // The one that completes a negation rides in the larger's empty guard bits.
        self.sum_3.d.next = ((bit_cast::<57, 53>(self.larger_2.q.val()) << at::SUM_FRACTION)
            | bit_cast::<57, 1>(self.subtract_2.q.val()))
            + self.addend.val();
        self.header_3.d.next = self.header_2.q.val() + (1 << at::HEADER_EXPONENT);
        self.top.next = bit_cast::<57, 1>(
            self.header_2
                .q
                .val()
                .get_bits::<5>(at::HEADER_EXPONENT + at::SHIFT_BY_WORD)
                == 0,
        ) << at::SUM_CARRY;
        self.stop_3.d.next =
            self.top.val() >> self.header_2.q.val().get_bits::<6>(at::HEADER_EXPONENT);

        // 4 and 5: normalised, as far as the exponent allows.
        self.normaliser.header.next = self.header_3.q.val();
        self.normaliser.significand.next = self.sum_3.q.val();
        self.normaliser.stop.next = self.stop_3.q.val();

        // 6: rounded.
        self.rounder.header.next = self.normaliser.normal_header.val();
        self.rounder.significand.next = self
            .normaliser
            .normal_significand
            .val()
            .get_bits::<55>(at::NORMAL_FRACTION - at::UNROUNDED_FRACTION)
            | bit_cast::<55, 1>(
                self.normaliser
                    .normal_significand
                    .val()
                    .get_bits::<2>(0)
                    .any(),
            );
        self.sum.next = self.rounder.value.val();
    }
}
