use crate::prelude::*;

/// Counts the zeros above a word's highest one; a zero word gives 63. No latency.
///
/// The search splits four ways, since a binary one is twice as deep.
#[derive(LogicBlock, Default)]
pub struct LeadingZeros {
    pub word: Signal<In, W<64>>,
    pub count: Signal<Out, W<6>>,
    quarter: Signal<Local, W<16>>,
    nibble: Signal<Local, W<4>>,
}

impl Logic for LeadingZeros {
    #[hdl_gen]
    fn update(&mut self) {
        if self.word.val().get_bits::<16>(48).any() {
            self.quarter.next = self.word.val().get_bits::<16>(48);
            self.count.next = 0.into();
        } else if self.word.val().get_bits::<16>(32).any() {
            self.quarter.next = self.word.val().get_bits::<16>(32);
            self.count.next = 16.into();
        } else if self.word.val().get_bits::<16>(16).any() {
            self.quarter.next = self.word.val().get_bits::<16>(16);
            self.count.next = 32.into();
        } else {
            self.quarter.next = self.word.val().get_bits::<16>(0);
            self.count.next = 48.into();
        }

        if self.quarter.val().get_bits::<4>(12).any() {
            self.nibble.next = self.quarter.val().get_bits::<4>(12);
        } else if self.quarter.val().get_bits::<4>(8).any() {
            self.nibble.next = self.quarter.val().get_bits::<4>(8);
            self.count.next = self.count.val() | 4;
        } else if self.quarter.val().get_bits::<4>(4).any() {
            self.nibble.next = self.quarter.val().get_bits::<4>(4);
            self.count.next = self.count.val() | 8;
        } else {
            self.nibble.next = self.quarter.val().get_bits::<4>(0);
            self.count.next = self.count.val() | 12;
        }

        if !self.nibble.val().get_bit(3) {
            if self.nibble.val().get_bit(2) {
                self.count.next = self.count.val() | 1;
            } else if self.nibble.val().get_bit(1) {
                self.count.next = self.count.val() | 2;
            } else {
                self.count.next = self.count.val() | 3;
            }
        }
    }
}
