use super::LaneSchedule;
use crate::fused::Fused;
use crate::slot::{REPEAT, Slot};

/// A place among a lane's slots. Past their end it idles.
pub struct Cursor<'a> {
    later: Box<dyn Iterator<Item = u64> + 'a>,
    word: u64,
    repeats: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(schedule: &'a LaneSchedule) -> Self {
        let mut later = Box::new(schedule.words());
        Self {
            word: later.next().unwrap_or(0),
            repeats: 0,
            later,
        }
    }

    pub fn slot(&self) -> (Slot, Fused) {
        (
            Slot::decode(self.word, self.repeats),
            Fused::decode(self.word),
        )
    }

    /// How many slots the word still stands for, if it says nothing but how often it repeats.
    pub fn idle_slots(&self) -> usize {
        let repeats = REPEAT.get(self.word);
        match self.word == REPEAT.put(repeats) {
            true => repeats + 1 - self.repeats,
            false => 0,
        }
    }

    /// Moves on, at most to the next word.
    pub fn advance(&mut self, slots: usize) {
        self.repeats += slots;
        if self.repeats > REPEAT.get(self.word) {
            (self.word, self.repeats) = (self.later.next().unwrap_or(0), 0);
        }
    }
}
