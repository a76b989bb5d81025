//! What a slot does beside its block, so that vector work rides on a pass.
//!
//! A lane has three rings beside its accumulators, with a place for each accumulator. Two take rows
//! of a [`Side`] vector from the gather stream, and the third keeps an operand.

use crate::field::{Field, seal};
use crate::program::{BURSTS, Extent, OPCODE, Opcode, START, Stream, TARGET};
use crate::{gather, slot};

/// The place in its side's ring that the slot's load goes to.
pub const PLACE: Field = slot::SKIP.then(slot::ACCUMULATOR.width);
/// The [`Side`] whose ring that is, or 0 if the load goes to the window.
pub const SIDE: Field = slot::REPEAT.then(2);
/// Whether a first operation adds to the row's start, and not to nothing.
pub const STARTS: Field = SIDE.then(1);
/// Whether the operation keeps its operand.
pub const KEEPS: Field = STARTS.then(1);
/// Whether a last operation adds what was kept to the row's *sum*, which is its result otherwise.
/// The window and the gather port take results, and the other ports sums.
pub const ADDS: Field = KEEPS.then(1);
/// The [`Measure`] that the slot takes, or 0.
pub const MEASURE: Field = ADDS.then(2);
/// In a gather entry, the [`Side`] whose vector it reads, or 0.
pub const GATHER_SIDE: Field = gather::FROM_OUTPUT.then(2);

/// A pass adds the measures of slot `n`, over all lanes, to total `n % TOTALS`.
pub const TOTALS: usize = 8;
/// The `l` with which [`Opcode::Result`] takes total `r` of the latest pass.
pub const OF_TOTALS: usize = 1;

/// A vector that a pass reads row for row. It lies forward, on the gather port.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// What each row's accumulator starts from.
    Start = 1,
    /// What each row's sum is multiplied by for a dot product.
    Partner = 2,
}

impl Side {
    /// The side with this code, if there is one. The hardware looks at the lower bit first, but a
    /// load with both goes to the [held block](crate::blockwise::HELD_SIDE).
    pub fn decode(code: usize) -> Option<Self> {
        [
            None,
            Some(Self::Start),
            Some(Self::Partner),
            Some(Self::Start),
        ][code]
    }

    /// Its place in an array of both.
    pub const fn index(self) -> usize {
        self as usize - 1
    }

    /// The number of its stream in [`TARGET`].
    pub const fn stream(self) -> usize {
        Stream::COUNT - 2 + self.index()
    }

    /// The sealed instruction that puts its vector at `extent`.
    pub fn encode(self, extent: Extent) -> u64 {
        seal(
            OPCODE.put(Opcode::Stream as usize)
                | TARGET.put(self.stream())
                | START.put(extent.start)
                | BURSTS.put(extent.bursts),
        )
    }
}

/// A dot product with the lane's latest sum, be that of the same slot or of an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// With the row's partner.
    Partner = 1,
    /// With itself.
    Square = 2,
}

impl Measure {
    /// The measure with this code, if there is one. The hardware looks at the upper bit first.
    pub fn decode(code: usize) -> Option<Self> {
        [
            None,
            Some(Self::Partner),
            Some(Self::Square),
            Some(Self::Square),
        ][code]
    }
}

/// The part of a slot word that [`Slot`](slot::Slot) leaves out. The default does nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fused {
    /// The [`SIDE`] and the [`PLACE`] of the slot's load.
    pub load: Option<(Side, usize)>,
    /// See [`STARTS`].
    pub starts: bool,
    /// See [`KEEPS`].
    pub keeps: bool,
    /// See [`ADDS`].
    pub adds: bool,
    /// See [`MEASURE`].
    pub measure: Option<Measure>,
}

impl Fused {
    /// Its bits of the slot word.
    pub fn encode(&self) -> u64 {
        let load = |(side, place)| SIDE.put(side as usize) | PLACE.put(place);
        self.load.map_or(0, load)
            | STARTS.put(self.starts.into())
            | KEEPS.put(self.keeps.into())
            | ADDS.put(self.adds.into())
            | MEASURE.put(self.measure.map_or(0, |measure| measure as usize))
    }

    /// The inverse of [`encode`](Self::encode).
    pub fn decode(word: u64) -> Self {
        Self {
            load: Side::decode(SIDE.get(word)).map(|side| (side, PLACE.get(word))),
            starts: STARTS.get(word) == 1,
            keeps: KEEPS.get(word) == 1,
            adds: ADDS.get(word) == 1,
            measure: Measure::decode(MEASURE.get(word)),
        }
    }
}

/// What a sweep does with every row. The default is nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fusion {
    /// Whether it adds the same row of the input to the result.
    pub adds_input: bool,
    /// The measures of each sum. Of two, the first goes to the even totals and the second to the
    /// odd ones.
    pub measures: &'static [Measure],
}

impl Fusion {
    /// The measure that belongs in this slot.
    pub fn measure_at(&self, slot: usize) -> Option<Measure> {
        self.measures
            .get(slot % self.measures.len().max(1))
            .copied()
    }
}
