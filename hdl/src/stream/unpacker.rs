use ilufab_rdf::memory::{BEAT_WORDS, BURST_BEATS};

use super::BUFFERED_BEATS;
use crate::prelude::*;

/// The gearbox from beats to rows of up to four words, which may straddle beats.
///
/// While there is `room`, its user may `reserve` up to a burst, at most every other cycle. While
/// there is `enough`, `take` drops `skip` words and takes a row. The `row` stands [`Self::LATENCY`]
/// cycles later, and until the next one. It is zero while no beat has arrived.
#[derive(LogicBlock, SmartDefault)]
pub struct Unpacker<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Drops all that it holds.
    pub clear: Signal<In, bool>,
    /// Beats that are asked for in this cycle.
    pub reserve: Signal<In, W<4>>,
    /// Another burst would fit.
    pub room: Signal<Out, bool>,
    /// Stores `beat`.
    pub arrives: Signal<In, bool>,
    /// A beat from memory.
    pub beat: Signal<In, W<512>>,
    /// Words to drop before the next row.
    pub skip: Signal<In, W<5>>,
    /// A whole row is there to take.
    pub enough: Signal<Out, bool>,
    /// Takes the next row.
    pub take: Signal<In, bool>,
    /// The row taken last.
    pub row: Signal<Out, W<N>>,
    /// One memory for each word of a beat, so that a row is read in one cycle wherever it starts.
    #[default((0..BEAT_WORDS).map(|_| Ram::new(BUFFERED_BEATS)).collect())]
    memories: Vec<Ram<64>>,
    reserving: Dff<W<4>>,
    reserved_beats: Dff<W<9>>,
    arrived: Dff<bool>,
    arrived_beats: Dff<W<9>>,
    is_blank: Dff<bool>,
    has_room: Dff<bool>,
    /// The words beyond one row, in two's complement, with the bits of `empty` flipped.
    level: Dff<W<12>>,
    /// Stage 1: `take` comes late in its cycle, so only `level` follows it at once.
    taken: Dff<bool>,
    dropped: Dff<W<12>>,
    next_word: Dff<W<12>>,
    /// Stage 2: where the row starts, and half a beat further on.
    first_word: Dff<W<12>>,
    later_word: Dff<W<12>>,
    /// Stage 4: what the memories have read, for block RAM is slow to answer, and which of them
    /// gives the first word.
    #[default(several(BEAT_WORDS))]
    answers: Vec<Dff<W<64>>>,
    #[default(Delay::new(2))]
    rotation: Delay<W<3>>,
    /// Stage 5: the row.
    words: Dff<W<N>>,
    #[default(constant(N / 64))]
    row_words: Constant<W<12>>,
    #[default(Constant::new(W::from(0) - (N / 64) as u64))]
    empty: Constant<W<12>>,
    #[default(constant(BUFFERED_BEATS - BURST_BEATS))]
    most_held: Constant<W<9>>,
    /// The bits of `skip` that may be set.
    #[default(constant(31))]
    skips: Constant<W<12>>,
    skipped: Signal<Local, W<12>>,
    spare: Signal<Local, W<12>>,
    covers: Signal<Local, bool>,
    gain: Signal<Local, W<12>>,
    cursor: Signal<Local, W<12>>,
    /// What the memories have read, twice in a row.
    #[default(several(2 * BEAT_WORDS))]
    read: Vec<Signal<Local, W<64>>>,
    /// The words from the last even one that is not after the row's first.
    #[default(several(N / 64 + 1))]
    from_even: Vec<Signal<Local, W<64>>>,
    word: Signal<Local, W<64>>,
    assembled: Signal<Local, W<N>>,
}

impl<const N: usize> Unpacker<N> {
    /// Cycles from `take` to `row`.
    pub const LATENCY: usize = 5;

    /// One that never skips, and buffers `beats`, a power of two.
    pub(crate) fn plain(beats: usize) -> Self {
        Self {
            memories: (0..BEAT_WORDS).map(|_| Ram::new(beats)).collect(),
            most_held: constant(beats - BURST_BEATS),
            skips: constant(0),
            ..Self::default()
        }
    }
}

impl<const N: usize> Logic for Unpacker<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, reserving, reserved_beats, has_room);
        dff_setup!(self, clock, arrived, arrived_beats, is_blank, level);
        dff_setup!(self, clock, next_word, first_word, later_word);
        clock!(self, clock, taken, dropped, rotation, words);

        // One sum and its sign take one carry chain, where a difference and a comparison take two.
        self.reserving.d.next = self.reserve.val();
        self.reserved_beats.d.next =
            self.reserved_beats.q.val() + bit_cast::<9, 4>(self.reserving.q.val());
        self.has_room.d.next = !self.reserving.q.val().any()
            && (self.reserved_beats.q.val()
                + !self.first_word.q.val().get_bits::<9>(at::BEAT_OF_WORD)
                + (!self.most_held.val() + 1))
                .get_bit(at::BEATS_SIGN);
        self.room.next = self.has_room.q.val();

        // `take` depends on this comparison, so it is spelt out to need no chain at all.
        self.skipped.next = bit_cast::<12, 5>(self.skip.val()) & self.skips.val();
        self.spare.next = self.level.q.val() ^ self.empty.val();
        self.covers.next = true;
        for bit in 0..5 {
            if self.spare.val().get_bit(bit) != self.skipped.val().get_bit(bit) {
                self.covers.next = self.spare.val().get_bit(bit);
            }
        }
        self.enough.next = !self.spare.val().get_bit(at::WORDS_SIGN)
            && (self.covers.val() || self.spare.val().get_bits::<6>(5).any());

        self.arrived.d.next = self.arrives.val();
        self.gain.next = self.empty.val() + 1;
        if self.arrived.q.val() {
            self.level.d.next = (self.spare.val() + 8) ^ self.empty.val();
            self.gain.next = self.gain.val() + 8;
            self.is_blank.d.next = false;
        }
        if self.take.val() {
            self.level.d.next =
                (self.spare.val() + self.gain.val() + !self.skipped.val()) ^ self.empty.val();
        }
        self.taken.d.next = self.take.val() && !self.clear.val();
        self.dropped.d.next = self.skipped.val();
        if self.taken.q.val() {
            self.first_word.d.next = self.next_word.q.val() + self.dropped.q.val();
            self.later_word.d.next = self.next_word.q.val() + at::HALF_BEAT + self.dropped.q.val();
            self.next_word.d.next =
                self.next_word.q.val() + self.row_words.val() + self.dropped.q.val();
        }
        if self.arrives.val() {
            self.arrived_beats.d.next = self.arrived_beats.q.val() + 1;
        }

        // Only a row that starts in the upper half of a beat reaches into the next one's lower half.
        self.cursor.next = self.later_word.q.val();
        for w in 0..BEAT_WORDS {
            if w == at::HALF_BEAT_WORD {
                self.cursor.next = self.first_word.q.val();
            }
            self.memories[w].clock.next = self.clock.val();
            self.memories[w].write.next = self.arrives.val();
            self.memories[w].write_address.next = self.arrived_beats.q.val().get_bits::<16>(0);
            self.memories[w].write_data.next = self.beat.val().get_bits::<64>(at::WORD * w);
            self.memories[w].read_address.next = self.cursor.val().get_bits::<16>(at::BEAT_OF_WORD);
            self.answers[w].clock.next = self.clock.val();
            self.answers[w].d.next = self.memories[w].read_data.val();
            self.read[w].next = self.answers[w].q.val();
            self.read[w + at::BEAT].next = self.answers[w].q.val();
        }
        self.rotation.d.next = self.first_word.q.val().get_bits::<3>(0);

        // One of four and then one of two take fewer LUTs than one of eight for each word.
        for w in 0..self.from_even.len() {
            self.from_even[w].next = self.read[w].val();
            if self.rotation.q.val().get_bit(2) {
                self.from_even[w].next = self.read[w + 4].val();
                if self.rotation.q.val().get_bit(1) {
                    self.from_even[w].next = self.read[w + 6].val();
                }
            } else if self.rotation.q.val().get_bit(1) {
                self.from_even[w].next = self.read[w + 2].val();
            }
        }
        self.assembled.next = 0.into();
        for w in 0..(N / 64) {
            self.word.next = self.from_even[w].val();
            if self.rotation.q.val().get_bit(0) {
                self.word.next = self.from_even[w + 1].val();
            }
            self.assembled.next =
                self.assembled.val() | (self.word.val().get_bits::<N>(0) << (at::WORD * w));
        }
        self.words.d.next = self.assembled.val();
        if self.is_blank.q.val() {
            self.words.d.next = 0.into();
        }
        self.row.next = self.words.q.val();

        if self.clear.val() {
            self.reserving.d.next = 0.into();
            self.reserved_beats.d.next = 0.into();
            self.arrived.d.next = false;
            self.arrived_beats.d.next = 0.into();
            self.is_blank.d.next = true;
            self.level.d.next = 0.into();
            self.next_word.d.next = 0.into();
            self.first_word.d.next = 0.into();
            self.later_word.d.next = 0.into();
        }
    }
}
