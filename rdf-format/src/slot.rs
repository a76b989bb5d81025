//! What a lane does in one slot: at most one block operation and one load.

use crate::field::Field;

/// The operand's row in its ring.
pub const ROW: Field = Field::at(0, 12);
/// Whether the operand is in the ring of gathered rows, and not that of results.
pub const GATHERED: Field = ROW.then(1);
/// The lane whose bank of the window holds the operand.
pub const BANK: Field = GATHERED.then(5);
/// Whether the slot moves a row from the gather stream into the window.
pub const LOAD: Field = BANK.then(1);
/// Words of the gather stream to drop before that row.
pub const SKIP: Field = LOAD.then(5);

/// The [`Kind`] of operation.
pub const KIND: Field = Field::at(32, 3);
/// Whether the operation starts its accumulator afresh.
pub const FIRST: Field = KIND.then(1);
/// Whether the sum is the lane's next result.
pub const LAST: Field = FIRST.then(1);
/// Which accumulator the operation adds to.
pub const ACCUMULATOR: Field = LAST.then(8);
/// The accumulator's bits that count up, and wrap, as a word repeats.
pub const PARTIAL: Field = LAST.then(4);
/// How many more slots the word stands for.
pub const REPEAT: Field = ACCUMULATOR.then(10);

/// Rows that a lane can have open at once.
pub const ACCUMULATORS: usize = ACCUMULATOR.max() + 1;
/// Partial sums that a lane keeps of a dot product.
pub const PARTIALS: usize = PARTIAL.max() + 1;
const _: () = assert!(PARTIALS >= crate::latency::ACCUMULATE);

/// What is multiplied. Every kind is `accumulator += block * operand`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kind {
    /// Nothing.
    #[default]
    Idle = 0,
    /// The streams' next rows as columns, times a row of the window.
    Block = 1,
    /// The identity times a row of the window. It takes nothing from the streams.
    Unit = 2,
    /// The streams' next rows as columns, times the pass's coefficients: a vector update.
    Combine = 3,
    /// The streams' next rows as rows, times one of them: a step of several dot products.
    Dot = 4,
}

impl Kind {
    /// Whether the operand comes from the window.
    pub fn reads_window(self) -> bool {
        matches!(self, Self::Block | Self::Unit)
    }
}

/// A row of the operand window.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Operand {
    /// See [`BANK`].
    pub bank: usize,
    /// See [`GATHERED`].
    pub gathered: bool,
    /// See [`ROW`].
    pub row: usize,
}

/// One slot of one lane. The default is idle.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// See [`KIND`].
    pub kind: Kind,
    /// Where the operand is, for the kinds that read the window.
    pub operand: Operand,
    /// See [`ACCUMULATOR`].
    pub accumulator: usize,
    /// See [`FIRST`].
    pub first: bool,
    /// See [`LAST`].
    pub last: bool,
    /// The [`SKIP`] of the slot's load, if it has one.
    pub load: Option<usize>,
}

impl Slot {
    /// The slot as a word that does not repeat.
    pub fn encode(&self) -> u64 {
        ROW.put(self.operand.row)
            | GATHERED.put(self.operand.gathered.into())
            | BANK.put(self.operand.bank)
            | self.load.map_or(0, |skip| LOAD.put(1) | SKIP.put(skip))
            | KIND.put(self.kind as usize)
            | FIRST.put(self.first.into())
            | LAST.put(self.last.into())
            | ACCUMULATOR.put(self.accumulator)
    }

    /// The slot that a word stands for after it has repeated `repeats` times. Unknown kinds idle.
    pub fn decode(word: u64, repeats: usize) -> Self {
        let kinds = [Kind::Block, Kind::Unit, Kind::Combine, Kind::Dot];
        let partial = PARTIAL.get(word);
        Self {
            kind: kinds
                .into_iter()
                .find(|&kind| kind as usize == KIND.get(word))
                .unwrap_or_default(),
            operand: Operand {
                bank: BANK.get(word),
                gathered: GATHERED.get(word) == 1,
                row: ROW.get(word),
            },
            accumulator: ACCUMULATOR.get(word) - partial + (partial + repeats) % PARTIALS,
            first: FIRST.get(word) == 1,
            last: LAST.get(word) == 1,
            load: (LOAD.get(word) == 1).then_some(SKIP.get(word)),
        }
    }

    /// All the slots that a word stands for.
    pub fn expand(word: u64) -> impl Iterator<Item = Self> {
        (0..=REPEAT.get(word)).map(move |repeats| Self::decode(word, repeats))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_repeating_word_cycles_through_its_group_of_accumulators() {
        let slot = Slot {
            kind: Kind::Block,
            operand: Operand {
                bank: 8,
                gathered: true,
                row: 4095,
            },
            accumulator: 46,
            first: true,
            last: false,
            load: Some(31),
        };
        let slots: Vec<_> = Slot::expand(slot.encode() | REPEAT.put(2)).collect();
        let expected = [46, 47, 32].map(|accumulator| Slot {
            accumulator,
            ..slot
        });
        assert_eq!(slots, expected);
    }
}
