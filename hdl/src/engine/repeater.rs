use ilufab_rdf::slot::{PARTIAL, REPEAT};

use crate::prelude::*;

/// Turns slot words into slots: each word stands `1 + REPEAT` times, its accumulator counting up.
/// Latency 1. The `slot` is `valid` until `advance`.
#[derive(LogicBlock, SmartDefault)]
pub struct Repeater {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Drops the word that it holds.
    pub clear: Signal<In, bool>,
    /// `word` holds a slot word.
    pub offered: Signal<In, bool>,
    /// The next word of the slot stream.
    pub word: Signal<In, W<64>>,
    /// Takes that word.
    pub pop: Signal<Out, bool>,
    /// `slot` holds a slot.
    pub valid: Signal<Out, bool>,
    /// The present slot.
    pub slot: Signal<Out, W<64>>,
    /// Moves on to the next slot.
    pub advance: Signal<In, bool>,
    filled: Dff<bool>,
    current: Dff<W<64>>,
    #[default(Constant::new(REPEAT.put(1).into()))]
    one_repeat: Constant<W<64>>,
    #[default(Constant::new(PARTIAL.put(1).into()))]
    one_partial: Constant<W<64>>,
    #[default(Constant::new(PARTIAL.put(PARTIAL.max()).into()))]
    partial: Constant<W<64>>,
}

impl Logic for Repeater {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, filled, current);
        self.valid.next = self.filled.q.val();
        self.slot.next = self.current.q.val();
        self.pop.next = false;
        if self.advance.val() && self.current.q.val().get_value_repeat().any() {
            self.current.d.next = ((self.current.q.val() - self.one_repeat.val())
                & !self.partial.val())
                | ((self.current.q.val() + self.one_partial.val()) & self.partial.val());
        } else if self.advance.val() || !self.filled.q.val() {
            self.pop.next = self.offered.val();
            self.filled.d.next = self.offered.val();
            self.current.d.next = self.word.val();
        }
        if self.clear.val() {
            self.filled.d.next = false;
        }
    }
}
