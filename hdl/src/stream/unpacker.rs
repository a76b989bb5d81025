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
    reserved_beats: Dff<W<9>>,
    arrived_beats: Dff<W<9>>,
    has_begun: Dff<bool>,
    has_room: Dff<bool>,
    level: Dff<W<12>>,
    next_word: Dff<W<12>>,
    /// Stage 1: where the row starts.
    first_word: Dff<W<12>>,
    /// Stage 2: which memory gives its first word.
    rotation: Dff<W<3>>,
    /// Stage 3: the row.
    words: Dff<W<N>>,
    #[default(constant(N / 64))]
    row_words: Constant<W<12>>,
    #[default(constant(BUFFERED_BEATS - BURST_BEATS))]
    most_held: Constant<W<9>>,
    needed: Signal<Local, W<12>>,
    remaining: Signal<Local, W<12>>,
    cursor: Signal<Local, W<12>>,
    read: Signal<Local, W<512>>,
    offset: Signal<Local, W<9>>,
    assembled: Signal<Local, W<N>>,
}

impl<const N: usize> Unpacker<N> {
    /// Cycles from `take` to `row`.
    pub const LATENCY: usize = 3;

    /// One that buffers fewer `beats`, a power of two.
    pub(crate) fn holding(beats: usize) -> Self {
        Self {
            memories: (0..BEAT_WORDS).map(|_| Ram::new(beats)).collect(),
            most_held: constant(beats - BURST_BEATS),
            ..Self::default()
        }
    }
}

impl<const N: usize> Logic for Unpacker<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            reserved_beats,
            arrived_beats,
            has_begun,
            has_room,
            level,
            next_word,
            first_word,
            rotation,
            words
        );

        self.reserved_beats.d.next =
            self.reserved_beats.q.val() + bit_cast::<9, 4>(self.reserve.val());
        self.has_room.d.next = (self.reserved_beats.q.val()
            - self.first_word.q.val().get_bits::<9>(at::BEAT_OF_WORD))
            <= self.most_held.val();
        self.room.next = self.has_room.q.val();

        self.needed.next = self.row_words.val() + bit_cast::<12, 5>(self.skip.val());
        self.enough.next = self.level.q.val() >= self.needed.val();
        self.remaining.next = self.level.q.val();
        if self.take.val() {
            self.remaining.next = self.level.q.val() - self.needed.val();
            self.first_word.d.next = self.next_word.q.val() + bit_cast::<12, 5>(self.skip.val());
            self.next_word.d.next = self.next_word.q.val() + self.needed.val();
        }
        self.level.d.next = self.remaining.val();
        if self.arrives.val() {
            self.level.d.next = self.remaining.val() + 8;
            self.arrived_beats.d.next = self.arrived_beats.q.val() + 1;
            self.has_begun.d.next = true;
        }

        // Only a row that starts in the upper half of a beat reaches into the next one's lower half.
        self.cursor.next = self.first_word.q.val() + at::HALF_BEAT;
        self.read.next = 0.into();
        for w in 0..BEAT_WORDS {
            if w == at::HALF_BEAT_WORD {
                self.cursor.next = self.first_word.q.val();
            }
            self.memories[w].clock.next = self.clock.val();
            self.memories[w].write.next = self.arrives.val();
            self.memories[w].write_address.next = self.arrived_beats.q.val().get_bits::<16>(0);
            self.memories[w].write_data.next = self.beat.val().get_bits::<64>(at::WORD * w);
            self.memories[w].read_address.next = self.cursor.val().get_bits::<16>(at::BEAT_OF_WORD);
            self.read.next = self.read.val()
                | (self.memories[w].read_data.val().get_bits::<512>(0) << (at::WORD * w));
        }
        self.rotation.d.next = self.first_word.q.val().get_bits::<3>(0);

        self.offset.next = bit_cast::<9, 3>(self.rotation.q.val()) << at::WORD_OF_BIT;
        self.assembled.next = 0.into();
        for w in 0..(N / 64) {
            self.assembled.next = self.assembled.val()
                | (self
                    .read
                    .val()
                    .get_bits::<64>(self.offset.val().index())
                    .get_bits::<N>(0)
                    << (at::WORD * w));
            self.offset.next = self.offset.val() + 64;
        }
        self.words.d.next = 0.into();
        if self.has_begun.q.val() {
            self.words.d.next = self.assembled.val();
        }
        self.row.next = self.words.q.val();

        if self.clear.val() {
            self.reserved_beats.d.next = 0.into();
            self.arrived_beats.d.next = 0.into();
            self.has_begun.d.next = false;
            self.level.d.next = 0.into();
            self.next_word.d.next = 0.into();
            self.first_word.d.next = 0.into();
        }
    }
}
