//! Turns a lane's loads into bursts.

use ilufab_rdf::fused::{GATHER_SIDE, Side};
use ilufab_rdf::gather::Gather;
use ilufab_rdf::memory::{BEAT_WORDS, BURST_BEATS, PAGE_BEATS};
use ilufab_rdf::slot::SKIP;

/// The vector that a row is loaded from.
#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Input,
    Output,
    Side(Side),
}

/// A gather list, as it grows by one load after another.
#[derive(Default)]
pub struct GatherList {
    entries: Vec<(Origin, Gather)>,
    /// The word of its vector after the latest row.
    next_word: usize,
    /// Whether an entry that waits for no write may begin in one burst and end in the next.
    straddles: bool,
}

impl GatherList {
    /// One for single blocks, each of which would otherwise often take two entries.
    pub fn of_blocks() -> Self {
        Self {
            straddles: true,
            ..Self::default()
        }
    }

    /// Appends the beats that hold these words, and gives how many words the load must skip.
    pub fn load(&mut self, origin: Origin, start: usize, words: usize) -> usize {
        // A beat read in passing costs no more than starting another burst.
        const { assert!(2 * BEAT_WORDS <= SKIP.max()) };
        let fetched = self.next_word.div_ceil(BEAT_WORDS);
        let continues = (self.entries.last()).is_some_and(|last| last.0 == origin)
            && (self.next_word..=self.next_word + 2 * BEAT_WORDS).contains(&start);
        let (first_beat, skip) = match continues {
            true => (fetched, start - self.next_word),
            false => (
                start / BEAT_WORDS,
                fetched * BEAT_WORDS - self.next_word + start % BEAT_WORDS,
            ),
        };
        self.next_word = start + words;
        for beat in first_beat..self.next_word.div_ceil(BEAT_WORDS) {
            self.append(origin, beat);
        }
        skip
    }

    /// An entry stays within one burst of its vector, so it waits for one write at most.
    fn append(&mut self, origin: Origin, beat: usize) {
        let bound = match self.straddles && origin != Origin::Output {
            true => PAGE_BEATS,
            false => BURST_BEATS,
        };
        match self.entries.last_mut() {
            Some((from, last))
                if *from == origin
                    && last.beat + last.beats == beat
                    && last.beats < BURST_BEATS
                    && !beat.is_multiple_of(bound) =>
            {
                last.beats += 1;
            }
            _ => self.entries.push((
                origin,
                Gather {
                    beat,
                    beats: 1,
                    from_output: origin == Origin::Output,
                },
            )),
        }
    }

    pub fn encode(&self) -> Vec<u32> {
        let encode = |&(origin, entry): &(Origin, Gather)| match origin {
            Origin::Side(side) => entry.encode() | GATHER_SIDE.put(side as usize) as u32,
            _ => entry.encode(),
        };
        self.entries.iter().map(encode).collect()
    }
}
