use super::header::Header;
use super::normaliser::Normaliser;
use super::scaler::Scaler;
use super::unpack::Unpack;
use crate::prelude::*;

/// `a / b`, a bit of the quotient each cycle. Latency [`DIVIDE`](ilufab_rdf::latency::DIVIDE).
///
/// `start` takes the operands, and abandons a division under way. `done` rises with the quotient,
/// and both hold until the next `start`.
#[derive(LogicBlock, Default)]
pub struct Divider {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Takes the operands.
    pub start: Signal<In, bool>,
    /// The dividend, a double.
    pub a: Signal<In, W<64>>,
    /// The divisor, a double.
    pub b: Signal<In, W<64>>,
    /// The rounded quotient.
    pub quotient: Signal<Out, W<64>>,
    /// `quotient` is ready.
    pub done: Signal<Out, bool>,
    stage: Dff<W<6>>,
    finished: Dff<bool>,
    x: Unpack,
    y: Unpack,
    header: Header,
    header_1: Dff<W<16>>,
    x_1: Dff<W<53>>,
    y_1: Dff<W<53>>,
    dividend: Normaliser,
    divisor: Normaliser,
    header_4: Dff<W<16>>,
    remainder: Dff<W<55>>,
    digits: Dff<W<55>>,
    trial: Signal<Local, W<55>>,
    scaler: Scaler<111>,
}

impl Logic for Divider {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stage, finished, header_1, x_1, y_1);
        dff_setup!(self, clock, remainder, digits);
        clock!(self, clock, dividend, divisor, header_4, scaler);

        // The stage that the division has reached, or 0 when none is under way.
        if self.start.val() {
            self.stage.d.next = 1.into();
            self.finished.d.next = false;
        } else if self.stage.q.val() == 61 {
            self.stage.d.next = 0.into();
            self.finished.d.next = true;
        } else if self.stage.q.val().any() {
            self.stage.d.next = self.stage.q.val() + 1;
        }
        self.done.next = self.finished.q.val();

        // 1: the operands, held. Dividing by infinity is dividing zero.
        self.x.value.next = self.a.val();
        self.y.value.next = self.b.val();
        self.header.exponent.next = self.x.exponent.val() - self.y.exponent.val();
        self.header.sign.next = self.x.sign.val() ^ self.y.sign.val();
        self.header.infinite.next = self.x.infinite.val() | self.y.zero.val();
        self.header.nan.next = self.x.nan.val()
            | self.y.nan.val()
            | (self.x.infinite.val() & self.y.infinite.val())
            | (self.x.zero.val() & self.y.zero.val());
        if self.start.val() {
            self.header_1.d.next = self.header.word.val();
            self.x_1.d.next = self.x.significand.val();
            self.y_1.d.next = self.y.significand.val();
            if self.y.infinite.val() {
                self.x_1.d.next = 0.into();
            }
        }

        // 2 and 3: both normalised, with the exponent biased for a quotient below 1.
        self.dividend.header.next = self.header_1.q.val() + (1022 << at::HEADER_EXPONENT);
        self.dividend.significand.next =
            bit_cast::<57, 53>(self.x_1.q.val()) << at::NORMAL_FRACTION;
        self.dividend.stop.next = 0.into();
        self.divisor.header.next = 0.into();
        self.divisor.significand.next = bit_cast::<57, 53>(self.y_1.q.val()) << at::NORMAL_FRACTION;
        self.divisor.stop.next = 0.into();

        // 4: the quotient's header, and the first remainder.
        self.header_4.d.next = self.dividend.normal_header.val() - self.divisor.normal_header.val();
        if self.stage.q.val() == 3 {
            self.remainder.d.next = bit_cast::<55, 53>(
                self.dividend
                    .normal_significand
                    .val()
                    .get_bits::<53>(at::NORMAL_FRACTION),
            );
        }

        // 5 to 59: long division.
        self.trial.next = self.remainder.q.val()
            - bit_cast::<55, 53>(
                self.divisor
                    .normal_significand
                    .val()
                    .get_bits::<53>(at::NORMAL_FRACTION),
            );
        if (self.stage.q.val() >= 4) & (self.stage.q.val() < 59) {
            if self.trial.val().get_bit(at::TRIAL_SIGN) {
                self.remainder.d.next = self.remainder.q.val() << 1;
                self.digits.d.next = self.digits.q.val() << 1;
            } else {
                self.remainder.d.next = self.trial.val() << 1;
                self.digits.d.next = (self.digits.q.val() << 1) | 1;
            }
        }

        // 60 to 62: shifted and rounded. The remainder falls off, into the sticky bit.
        self.scaler.header.next = self.header_4.q.val();
        self.scaler.places.next = 55.into();
        self.scaler.significand.next = (bit_cast::<111, 55>(self.digits.q.val()) << 56)
            | bit_cast::<111, 55>(self.remainder.q.val());
        self.quotient.next = self.scaler.value.val();
    }
}
