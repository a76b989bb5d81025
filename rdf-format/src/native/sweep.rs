use serde::{Deserialize, Serialize};

use super::Direction;
use crate::blockwise::HOLD_KIND;
use crate::field::seal;
use crate::fused::Fused;
use crate::slot::{KIND, Kind, REPEAT, Slot};

/// The schedule of one pass over all rows.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Sweep {
    /// How the input vector is laid out.
    pub input: Direction,
    /// How the output vector is laid out.
    pub output: Direction,
    /// How many slots each lane runs.
    pub slots: u32,
    /// Each lane's part.
    pub lanes: Vec<LaneSchedule>,
}

/// One lane's part of a sweep.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LaneSchedule {
    /// `PIndicesAddr`: the [gather list](crate::gather).
    pub p_indices_addr: Vec<u32>,
    /// `NROffsets`: the upper half of each [slot word](crate::slot), which says where rows begin
    /// and end.
    pub nr_offsets: Vec<u32>,
    /// `colIndices`: the lower half, with the operand's on-chip address.
    pub col_indices: Vec<u32>,
}

impl LaneSchedule {
    /// Appends a slot, as a repeat of the last word where it is one.
    pub fn push(&mut self, slot: Slot) {
        self.push_fused(slot, Fused::default());
    }

    /// [`Self::push`] for a slot that does more.
    #[doc(hidden)]
    pub fn push_fused(&mut self, slot: Slot, fused: Fused) {
        let is_alike = |&word: &u64| Fused::decode(word) == fused && KIND.get(word) != HOLD_KIND;
        let latest = self.words().next_back();
        if let Some(word) = latest.filter(is_alike) {
            let repeats = REPEAT.get(word);
            let mut next = Slot::decode(word, repeats + 1);
            if next.kind == Kind::Idle {
                next.accumulator = slot.accumulator;
            }
            if next == slot && repeats < REPEAT.max() {
                self.repeat(1);
                return;
            }
        }
        self.push_word(slot.encode() | fused.encode());
    }

    pub(crate) fn push_word(&mut self, word: u64) {
        self.nr_offsets.push((word >> 32) as u32);
        self.col_indices.push(word as u32);
    }

    /// Appends idle slots.
    pub fn idle(&mut self, mut slots: usize) {
        while slots > 0 {
            self.push(Slot::default());
            slots -= 1 + self.repeat(slots - 1);
        }
    }

    /// Lets the last word stand for up to so many more slots, and says for how many.
    fn repeat(&mut self, slots: usize) -> usize {
        let Some(upper) = self.nr_offsets.last_mut() else {
            return 0;
        };
        let slots = slots.min(REPEAT.max() - REPEAT.get(u64::from(*upper) << 32));
        *upper += (REPEAT.put(slots) >> 32) as u32;
        slots
    }

    /// Every slot, in order.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        self.words().flat_map(Slot::expand)
    }

    /// The slot words as the board holds them, followed by idle ones without end.
    pub fn slot_stream(&self) -> impl Iterator<Item = u64> {
        self.words().chain(std::iter::repeat(0)).map(seal)
    }

    /// The gather list as the board holds it, followed by empty entries without end.
    pub fn list_stream(&self) -> impl Iterator<Item = u64> {
        let entries = self.p_indices_addr.iter().map(|&entry| entry.into());
        entries.chain(std::iter::repeat(0)).map(seal)
    }

    pub(super) fn words(&self) -> impl DoubleEndedIterator<Item = u64> {
        // The top bit is the parity's.
        std::iter::zip(&self.nr_offsets, &self.col_indices)
            .map(|(&upper, &lower)| u64::from(upper & u32::MAX >> 1) << 32 | u64::from(lower))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn idling_at_once_gives_the_words_of_idling_slot_by_slot() {
        let [mut at_once, mut by_slot] = [(); 2].map(|()| LaneSchedule::default());
        let loading = Slot {
            load: Some(0),
            ..Slot::default()
        };
        for slots in [0, 1, 34, REPEAT.max(), REPEAT.max() + 1, 3000] {
            for _ in 0..2 {
                at_once.idle(slots);
                (0..slots).for_each(|_| by_slot.push(Slot::default()));
            }
            at_once.push(loading);
            by_slot.push(loading);
        }
        assert_eq!(at_once, by_slot);
    }
}
