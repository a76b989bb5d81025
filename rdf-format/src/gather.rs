//! An entry of a lane's gather list, `PIndicesAddr`.

use crate::field::Field;
use crate::memory::ADDRESS_BITS;

/// The first beat, counted from the start of the vector.
pub const BEAT: Field = Field::at(0, ADDRESS_BITS);
/// How many beats. An entry of none is padding.
pub const BEATS: Field = BEAT.then(4);
/// Whether the vector is the pass's output, and not its input.
pub const FROM_OUTPUT: Field = BEATS.then(1);

/// A run of beats to append to the lane's gather stream. A run of the output is read only once
/// memory has acknowledged the writes that cover it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gather {
    /// See [`BEAT`].
    pub beat: usize,
    /// See [`BEATS`].
    pub beats: usize,
    /// See [`FROM_OUTPUT`].
    pub from_output: bool,
}

impl Gather {
    /// The entry as it stands in `PIndicesAddr`.
    pub fn encode(&self) -> u32 {
        let word =
            BEAT.put(self.beat) | BEATS.put(self.beats) | FROM_OUTPUT.put(self.from_output.into());
        word as u32
    }

    /// The inverse of [`encode`](Self::encode).
    pub fn decode(word: u64) -> Self {
        Self {
            beat: BEAT.get(word),
            beats: BEATS.get(word),
            from_output: FROM_OUTPUT.get(word) == 1,
        }
    }
}
