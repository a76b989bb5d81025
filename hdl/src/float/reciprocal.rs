use super::header::Header;
use super::normaliser::Normaliser;
use super::scaler::Scaler;
use super::unpack::Unpack;
use crate::prelude::*;

/// The bits of the quotient: those of a significand, a guard bit, and one more for a quotient of 1.
const DIGITS: usize = 55;

/// `1 / divisor`, one each cycle. Latency [`RECIPROCAL`](ilufab_rdf::latency::RECIPROCAL).
///
/// Its long division does not restore a negative remainder, so a stage is one adder. Remainders are
/// kept inverted: that makes it a subtraction, which takes one LUT for each bit.
#[derive(LogicBlock, SmartDefault)]
pub struct Reciprocal {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// A double.
    pub divisor: Signal<In, W<64>>,
    /// Its rounded reciprocal.
    pub quotient: Signal<Out, W<64>>,
    y: Unpack,
    header: Header,
    header_1: Dff<W<16>>,
    y_1: Dff<W<53>>,
    normaliser: Normaliser,
    #[default(Delay::new(2))]
    header_3: Delay<W<16>>,
    #[default(Delay::new(DIGITS - 1))]
    header_57: Delay<W<16>>,
    #[default(Delay::new(3 + DIGITS))]
    vanishes: Delay<bool>,
    #[default(several(DIGITS))]
    remainders: Vec<Dff<W<55>>>,
    #[default(several(DIGITS))]
    divisors: Vec<Dff<W<53>>>,
    #[default(several(DIGITS))]
    quotients: Vec<Dff<W<54>>>,
    is_inexact: Dff<bool>,
    /// The remainder that, doubled, is the dividend.
    #[default(constant(1 << (at::DOUBLE_EXPONENT - 1)))]
    half: Constant<W<55>>,
    remainder: Signal<Local, W<55>>,
    normal: Signal<Local, W<53>>,
    digits: Signal<Local, W<54>>,
    fits: Signal<Local, bool>,
    subtrahend: Signal<Local, W<55>>,
    scaler: Scaler<63>,
}

impl Logic for Reciprocal {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, header_1, y_1, normaliser, header_3);
        clock!(self, clock, header_57, vanishes, is_inexact, scaler);

        // 1: the divisor, and the exponent of a quotient below 1.
        self.y.value.next = self.divisor.val();
        self.header.exponent.next = !self.y.exponent.val() + (1 + 1023 + 1022);
        self.header.sign.next = self.y.sign.val();
        self.header.infinite.next = self.y.zero.val();
        self.header.nan.next = self.y.nan.val();
        self.header_1.d.next = self.header.word.val();
        self.y_1.d.next = self.y.significand.val();
        self.vanishes.d.next = self.y.infinite.val();

        // 2 and 3: the divisor, normalised.
        self.normaliser.header.next = 0.into();
        self.normaliser.significand.next =
            bit_cast::<57, 53>(self.y_1.q.val()) << at::NORMAL_FRACTION;
        self.normaliser.stop.next = 0.into();
        self.header_3.d.next = self.header_1.q.val();
        self.header_57.d.next = self.header_3.q.val() - self.normaliser.normal_header.val();

        // 4 to 58: a digit in each stage. The first stage's own falls off the top.
        self.remainder.next = !self.half.val();
        self.normal.next = self
            .normaliser
            .normal_significand
            .val()
            .get_bits::<53>(at::NORMAL_FRACTION);
        self.digits.next = 0.into();
        for s in 0..self.remainders.len() {
            self.fits.next = self.remainder.val().get_bit(at::TRIAL_SIGN);
            self.subtrahend.next = bit_cast::<55, 53>(self.normal.val());
            if self.fits.val() {
                self.subtrahend.next = !self.subtrahend.val();
            }
            self.remainders[s].clock.next = self.clock.val();
            self.remainders[s].d.next = ((self.remainder.val() << 1)
                | bit_cast::<55, 1>(!self.fits.val()))
                - self.subtrahend.val();
            self.divisors[s].clock.next = self.clock.val();
            self.divisors[s].d.next = self.normal.val();
            self.is_inexact.d.next = self.normal.val().get_bits::<52>(0).any();
            self.quotients[s].clock.next = self.clock.val();
            self.quotients[s].d.next =
                (self.digits.val() << 1) | bit_cast::<54, 1>(self.fits.val());
            self.remainder.next = self.remainders[s].q.val();
            self.normal.next = self.divisors[s].q.val();
            self.digits.next = self.quotients[s].q.val();
        }

        // 59 to 61: shifted and rounded. Only a power of two leaves no remainder.
        self.scaler.header.next = self.header_57.q.val();
        self.scaler.places.next = 0.into();
        self.scaler.significand.next = (bit_cast::<63, 54>(self.digits.val()) << 2)
            | (bit_cast::<63, 1>(self.remainder.val().get_bit(at::TRIAL_SIGN)) << 1)
            | bit_cast::<63, 1>(self.is_inexact.q.val());
        if self.vanishes.q.val() {
            self.scaler.significand.next = 0.into();
        }
        self.quotient.next = self.scaler.value.val();
    }
}
