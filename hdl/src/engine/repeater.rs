use ilufab_rdf::blockwise::COLUMN;
use ilufab_rdf::field::Field;
use ilufab_rdf::fused::PLACE;
use ilufab_rdf::slot::{PARTIAL, REPEAT, ROW, SKIP};

use crate::prelude::*;

/// Turns slot words into slots: each word stands `1 + REPEAT` times, its accumulator counting up.
/// In a pass over `blocks` its operand and its load go on to the next column too.
///
/// Latency 1. The `slot` is `valid` until `advance`, which comes late in its cycle: a spare word
/// keeps `pop` from depending on it.
#[derive(LogicBlock, SmartDefault)]
pub struct Repeater {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Drops the word that it holds.
    pub clear: Signal<In, bool>,
    /// The pass is over blocks.
    pub blocks: Signal<In, bool>,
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
    has_spare: Dff<bool>,
    spare: Dff<W<64>>,
    /// The fields that count as a word repeats, and what is added to them.
    #[default(all_of(REPEAT))]
    repeat: Constant<W<64>>,
    #[default(all_of(PARTIAL))]
    partial: Constant<W<64>>,
    #[default(all_of(Field::at(PLACE.offset, COLUMN.width)))]
    place: Constant<W<64>>,
    #[default(all_of(ROW))]
    row: Constant<W<64>>,
    #[default(all_of(SKIP))]
    skip: Constant<W<64>>,
    #[default(Constant::new(REPEAT.put(1).into()))]
    one_repeat: Constant<W<64>>,
    #[default(Constant::new(PARTIAL.put(1).into()))]
    one_partial: Constant<W<64>>,
    #[default(Constant::new(PLACE.put(1).into()))]
    one_place: Constant<W<64>>,
    repeated: Signal<Local, W<64>>,
    has_word: Signal<Local, bool>,
    next_word: Signal<Local, W<64>>,
}

fn all_of(field: Field) -> Constant<W<64>> {
    Constant::new(field.put(field.max()).into())
}

impl Logic for Repeater {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, filled, current, has_spare, spare);
        self.valid.next = self.filled.q.val();
        self.slot.next = self.current.q.val();
        self.repeated.next = (self.current.q.val() & !(self.repeat.val() | self.partial.val()))
            | ((self.current.q.val() - self.one_repeat.val()) & self.repeat.val())
            | ((self.current.q.val() + self.one_partial.val()) & self.partial.val());
        if self.blocks.val() {
            self.repeated.next = (self.repeated.val() & !(self.place.val() | self.skip.val()))
                | ((self.current.q.val() + self.one_place.val()) & self.place.val());
        }
        // The banks merge all lanes' addresses, so an idle slot's stays zero.
        if self.blocks.val() && self.current.q.val().get_value_kind().any() {
            self.repeated.next = (self.repeated.val() & !self.row.val())
                | ((self.current.q.val() + 1) & self.row.val());
        }

        self.pop.next = self.offered.val() && !self.has_spare.q.val();
        self.has_word.next = self.offered.val() || self.has_spare.q.val();
        self.next_word.next = self.word.val();
        if self.has_spare.q.val() {
            self.next_word.next = self.spare.q.val();
        }
        self.spare.d.next = self.next_word.val();
        self.has_spare.d.next = self.has_word.val();
        if self.advance.val() || !self.filled.q.val() {
            if self.filled.q.val() && self.current.q.val().get_value_repeat().any() {
                self.current.d.next = self.repeated.val();
            } else {
                self.current.d.next = self.next_word.val();
                self.filled.d.next = self.has_word.val();
                self.has_spare.d.next = false;
            }
        }
        if self.clear.val() {
            self.filled.d.next = false;
            self.has_spare.d.next = false;
        }
    }
}
