use crate::prelude::*;

/// Counts the zeros above a word's highest one; a zero word gives 63. No latency.
///
/// A tree that halves the number of groups at each level. Bit `k` of every group's count is kept
/// in one word, at the group's top bit, so that a level takes a few word operations.
#[derive(LogicBlock, Default)]
pub struct LeadingZeros {
    /// The word to look at.
    pub word: Signal<In, W<64>>,
    /// Its leading zeros.
    pub count: Signal<Out, W<6>>,
    empty: Signal<Local, W<64>>,
    counts: [Signal<Local, W<64>>; 6],
}

impl Logic for LeadingZeros {
    #[hdl_gen]
    fn update(&mut self) {
        self.empty.next = !self.word.val();
        for level in 0..6 {
            // Where the upper half is empty, the count is the lower half's, plus the half's size.
            for k in 0..6 {
                if k < level {
                    self.counts[k].next = (self.counts[k].val() & !self.empty.val())
                        | ((self.counts[k].val() << (1 << level)) & self.empty.val());
                }
            }
            self.counts[level].next = self.empty.val();
            self.empty.next = self.empty.val() & (self.empty.val() << (1 << level));
        }
        self.count.next = 0.into();
        for k in 0..6 {
            if self.counts[k].val().get_bit(at::TOP) {
                self.count.next = self.count.val() | (1 << k);
            }
        }
    }
}
