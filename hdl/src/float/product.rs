use crate::prelude::*;

/// The exact product of two significands. Latency 4.
///
/// The nine partial products are 18 bits by 17, the most that one DSP takes on both ECP5 and
/// UltraScale+. That leaves the top two bits of `b`, which cost one adder.
#[derive(LogicBlock, SmartDefault)]
pub struct Product {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// One significand.
    pub a: Signal<In, W<53>>,
    /// The other.
    pub b: Signal<In, W<53>>,
    /// All bits of their product.
    pub product: Signal<Out, W<106>>,
    low: Row,
    middle: Row,
    high: Row,
    once: Signal<Local, W<55>>,
    twice: Signal<Local, W<55>>,
    #[default(Delay::new(2))]
    top_2: Delay<W<55>>,
    /// The ten terms, laid end to end where they do not overlap, and added in pairs.
    long_3: Dff<W<106>>,
    middling_3: Dff<W<71>>,
    short_3: Dff<W<37>>,
    long: Signal<Local, W<72>>,
    middling: Signal<Local, W<72>>,
    short: Signal<Local, W<72>>,
    carries: Signal<Local, W<72>>,
    product_4: Dff<W<106>>,
}

impl Logic for Product {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, low, middle, high, top_2);
        clock!(self, clock, long_3, middling_3, short_3, product_4);

        // 1 and 2: the partial products, and `a` times the top two bits of `b`.
        self.low.a.next = self.a.val();
        self.middle.a.next = self.a.val();
        self.high.a.next = self.a.val();
        self.low.digit.next = self.b.val().get_bits::<17>(0);
        self.middle.digit.next = self.b.val().get_bits::<17>(at::DSP_NARROW);
        self.high.digit.next = self.b.val().get_bits::<17>(2 * at::DSP_NARROW);
        self.once.next = 0.into();
        self.twice.next = 0.into();
        if self.b.val().get_bit(3 * at::DSP_NARROW) {
            self.once.next = bit_cast::<55, 53>(self.a.val());
        }
        if self.b.val().get_bit(3 * at::DSP_NARROW + 1) {
            self.twice.next = bit_cast::<55, 53>(self.a.val()) << 1;
        }
        self.top_2.d.next = self.once.val() + self.twice.val();

        // 3: three sums, which start at bits 0, 17 and 34.
        self.long_3.d.next = (bit_cast::<106, 35>(self.low.first.val())
            | (bit_cast::<106, 35>(self.middle.second.val()) << (at::DSP_NARROW + at::DSP_WIDE))
            | (bit_cast::<106, 34>(self.high.third.val())
                << (2 * (at::DSP_NARROW + at::DSP_WIDE))))
            + (bit_cast::<106, 55>(self.top_2.q.val()) << (3 * at::DSP_NARROW));
        self.middling_3.d.next = (bit_cast::<71, 35>(self.middle.first.val())
            | (bit_cast::<71, 35>(self.high.second.val()) << (at::DSP_NARROW + at::DSP_WIDE)))
            + ((bit_cast::<71, 35>(self.low.second.val())
                | (bit_cast::<71, 34>(self.middle.third.val())
                    << (at::DSP_NARROW + at::DSP_WIDE)))
                << (at::DSP_WIDE - at::DSP_NARROW));
        self.short_3.d.next = bit_cast::<37, 35>(self.high.first.val())
            + (bit_cast::<37, 34>(self.low.third.val()) << (2 * (at::DSP_WIDE - at::DSP_NARROW)));

        // 4: their sum. From bit 34 up all three meet, and are first made two without a carry chain.
        self.long.next = self.long_3.q.val().get_bits::<72>(2 * at::DSP_NARROW);
        self.middling.next = self.middling_3.q.val().get_bits::<72>(at::DSP_NARROW);
        self.short.next = bit_cast::<72, 37>(self.short_3.q.val());
        self.carries.next = (self.long.val() & self.middling.val())
            | ((self.long.val() | self.middling.val()) & self.short.val());
        self.product_4.d.next = (bit_cast::<106, 34>(self.long_3.q.val().get_bits::<34>(0))
            | (bit_cast::<106, 72>(self.long.val() ^ self.middling.val() ^ self.short.val())
                << (2 * at::DSP_NARROW)))
            + ((bit_cast::<106, 17>(self.middling_3.q.val().get_bits::<17>(0)) << at::DSP_NARROW)
                | (bit_cast::<106, 72>(self.carries.val()) << (2 * at::DSP_NARROW + 1)));
        self.product.next = self.product_4.q.val();
    }
}

/// A significand times a 17-bit digit, on three DSPs. Latency 2.
///
/// DSPs lie far apart, so each row has its own registers on the way there.
#[derive(LogicBlock, Default)]
struct Row {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The significand.
    pub a: Signal<In, W<53>>,
    /// A piece of the other one.
    pub digit: Signal<In, W<17>>,
    /// The digit times the significand's lowest 18 bits.
    pub first: Signal<Out, W<35>>,
    /// Times the next 18.
    pub second: Signal<Out, W<35>>,
    /// Times the rest.
    pub third: Signal<Out, W<34>>,
    a_1: Dff<W<53>>,
    digit_1: Dff<W<17>>,
    low_2: Dff<W<35>>,
    middle_2: Dff<W<35>>,
    high_2: Dff<W<34>>,
}

impl Logic for Row {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, a_1, digit_1, low_2, middle_2, high_2);
        self.a_1.d.next = self.a.val();
        self.digit_1.d.next = self.digit.val();

        self.low_2.d.next = bit_cast::<35, 18>(self.a_1.q.val().get_bits::<18>(0))
            * bit_cast::<35, 17>(self.digit_1.q.val());
        self.middle_2.d.next = bit_cast::<35, 18>(self.a_1.q.val().get_bits::<18>(at::DSP_WIDE))
            * bit_cast::<35, 17>(self.digit_1.q.val());
        self.high_2.d.next = bit_cast::<34, 17>(self.a_1.q.val().get_bits::<17>(2 * at::DSP_WIDE))
            * bit_cast::<34, 17>(self.digit_1.q.val());

        self.first.next = self.low_2.q.val();
        self.second.next = self.middle_2.q.val();
        self.third.next = self.high_2.q.val();
    }
}
