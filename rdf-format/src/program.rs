//! The sequencer's instructions. A program describes passes of the lanes over their streams, and
//! does the scalar arithmetic between them in 32 `f64` registers.

use crate::field::{Field, seal};
use crate::memory::{ADDRESS_BITS, BEAT_WORDS, BURST_BEATS, BURST_WORDS};

/// The [`Opcode`].
pub const OPCODE: Field = Field::at(0, 4);
/// What the instruction writes: a register, a stream, a coefficient or the account.
pub const TARGET: Field = OPCODE.then(5);
/// The first source.
pub const LEFT: Field = TARGET.then(5);
/// The second source.
pub const RIGHT: Field = LEFT.then(5);
/// A number.
pub const IMMEDIATE: Field = RIGHT.then(32);
/// A stream's first beat.
pub const START: Field = TARGET.then(ADDRESS_BITS);
/// A stream's length.
pub const BURSTS: Field = START.then(ADDRESS_BITS);

/// How many scalar registers there are.
pub const REGISTERS: usize = TARGET.max() + 1;

/// What an instruction does. `t`, `l`, `r` and `n` are its [`TARGET`], [`LEFT`], [`RIGHT`] and
/// [`IMMEDIATE`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Opcode {
    /// Ends the program with code `n`.
    Halt,
    /// Gives [`Stream`] `t` of the next pass its [`START`] and [`BURSTS`].
    Stream,
    /// Sets coefficient `t` of vector updates to register `l`.
    Coefficient,
    /// Runs a pass of `n` slots, then empties all streams. Port `l` gives dot products their common
    /// factor; if `r` is 1, each word of a column holds two `f32`, the earlier one below.
    Run,
    /// Sets register `t` to word `r` of lane 0's latest result or, if `l` is 1, to total `r` of
    /// the latest pass.
    Result,
    /// Shifts `n` into register `t` from below, after taking the low half of register `l`.
    Shift,
    /// `t = l + r`
    Add,
    /// `t = l - r`
    Subtract,
    /// `t = l * r`
    Multiply,
    /// `t = l / r`
    Divide,
    /// Goes to instruction `n` if `|l| <= |r|`. NaN counts as larger than infinity.
    JumpIfAtMost,
    /// Appends register `l` to the log.
    Log,
    /// Books the cycles that follow to [`Account`](crate::report::Account) `t`.
    Account,
}

impl Opcode {
    /// Every opcode, in the order of their codes.
    pub const ALL: [Self; 13] = [
        Self::Halt,
        Self::Stream,
        Self::Coefficient,
        Self::Run,
        Self::Result,
        Self::Shift,
        Self::Add,
        Self::Subtract,
        Self::Multiply,
        Self::Divide,
        Self::JumpIfAtMost,
        Self::Log,
        Self::Account,
    ];

    /// The sealed instruction with these fields.
    pub fn encode(self, target: usize, left: usize, right: usize, immediate: usize) -> u64 {
        seal(
            OPCODE.put(self as usize)
                | TARGET.put(target)
                | LEFT.put(left)
                | RIGHT.put(right)
                | IMMEDIATE.put(immediate),
        )
    }
}

/// A stream of a pass. All lanes have it at the same place in their own buffers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    /// The slot words.
    Slots,
    /// The gather list.
    List,
    /// The vector that is gathered from.
    Input,
    /// What this port feeds to the multipliers. An empty stream feeds zeros.
    Column(usize),
    /// Where this port writes the results. An empty stream writes nothing.
    Output(usize),
}

impl Stream {
    /// How many streams there are, for blocks up to 4x4. The last two are side vectors.
    pub const COUNT: usize = 13;

    /// The stream's number in [`TARGET`].
    pub const fn index(self) -> usize {
        match self {
            Self::Slots => 0,
            Self::List => 1,
            Self::Input => 2,
            Self::Column(port) => 3 + 2 * port,
            Self::Output(port) => 4 + 2 * port,
        }
    }

    /// The sealed instruction that puts this stream at `extent`.
    pub fn encode(self, extent: Extent) -> u64 {
        seal(
            OPCODE.put(Opcode::Stream as usize)
                | TARGET.put(self.index())
                | START.put(extent.start)
                | BURSTS.put(extent.bursts),
        )
    }
}

/// Where a stream lies in a buffer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Extent {
    /// See [`START`].
    pub start: usize,
    /// See [`BURSTS`].
    pub bursts: usize,
}

impl Extent {
    /// The extent from beat `start` that holds `words`.
    pub fn holding(start: usize, words: usize) -> Self {
        Self {
            start,
            bursts: words.div_ceil(BURST_WORDS),
        }
    }

    /// The first beat after the extent.
    pub fn end(&self) -> usize {
        self.start + self.bursts * BURST_BEATS
    }

    /// The words of the buffer that it covers.
    pub fn words(&self) -> std::ops::Range<usize> {
        self.start * BEAT_WORDS..self.end() * BEAT_WORDS
    }
}
