use crate::prelude::*;

/// Shifts right, and sets the lowest bit if a one fell off. No latency.
#[derive(LogicBlock, Default)]
pub struct StickyShift<const N: usize> {
    /// The word to shift.
    pub word: Signal<In, W<N>>,
    /// How far.
    pub places: Signal<In, W<7>>,
    /// The result.
    pub shifted: Signal<Out, W<N>>,
    kept: Signal<Local, W<N>>,
}

impl<const N: usize> Logic for StickyShift<N> {
    #[hdl_gen]
    fn update(&mut self) {
        self.kept.next = 0.into();
        self.kept.next = !self.kept.val() << self.places.val();
        self.shifted.next = self.word.val() >> self.places.val();
        if (self.word.val() & !self.kept.val()).any() {
            self.shifted.next = self.shifted.val() | 1;
        }
    }
}
