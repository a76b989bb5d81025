use ilufab_rdf::memory::{BEAT_WORDS, BURST_BEATS};

use super::BUFFERED_BEATS;
use crate::axi::WriteClient;
use crate::prelude::*;

/// Packs rows of up to four words into bursts and writes them to an extent. With an empty extent it drops them.
///
/// Each `push` needs an earlier or simultaneous `claim`, made while there was `room`. After the last
/// push, `flush` sends the unfinished burst, padded with stale words, and `done` says that memory
/// has acknowledged everything. `written` counts acknowledged beats.
#[derive(LogicBlock, SmartDefault)]
pub struct Writer<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Starts the stream over.
    pub clear: Signal<In, bool>,
    /// Where the stream lies.
    pub extent: Signal<In, W<64>>,
    /// Its writes.
    pub memory: WriteClient,
    /// Another row would fit.
    pub room: Signal<Out, bool>,
    /// Reserves room for a row.
    pub claim: Signal<In, bool>,
    /// Appends `row`.
    pub push: Signal<In, bool>,
    /// The row to write.
    pub row: Signal<In, W<N>>,
    /// Sends the unfinished burst.
    pub flush: Signal<In, bool>,
    /// Memory has acknowledged everything since the flush.
    pub done: Signal<Out, bool>,
    /// Beats that memory has acknowledged.
    pub written: Signal<Out, Address>,
    /// One memory for each word of a beat, so that a row is stored in one cycle wherever it starts.
    #[default((0..BEAT_WORDS).map(|_| Ram::new(BUFFERED_BEATS)).collect())]
    memories: Vec<Ram<64>>,
    enabled: Dff<bool>,
    address: Dff<Address>,
    /// A claim and a grant come late in their cycles, and are counted in the next.
    claimed: Dff<bool>,
    granted: Dff<bool>,
    claimed_words: Dff<W<12>>,
    pushed_words: Dff<W<12>>,
    offering: Dff<bool>,
    offered_bursts: Dff<W<6>>,
    sent_beats: Dff<W<9>>,
    acknowledged_beats: Dff<Address>,
    has_room: Dff<bool>,
    finished: Dff<bool>,
    #[default(constant(N / 64))]
    row_words: Constant<W<12>>,
    #[default(constant((1 << (N / 64)) - 1))]
    row_mask: Constant<W<16>>,
    #[default(constant(BURST_BEATS))]
    burst: Constant<Address>,
    // `room` is two cycles old, so it allows for three claims.
    #[default(constant(BUFFERED_BEATS * BEAT_WORDS - 3 * (N / 64)))]
    most_held: Constant<W<12>>,
    next_beat: Signal<Local, W<9>>,
    cursor: Signal<Local, W<12>>,
    /// A bit for each word of this beat and the next that the row fills.
    stored: Signal<Local, W<16>>,
    place: Signal<Local, W<2>>,
    word: Signal<Local, W<64>>,
}

impl<const N: usize> Logic for Writer<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            enabled,
            address,
            claimed_words,
            pushed_words,
            offering,
            offered_bursts,
            sent_beats,
            acknowledged_beats,
            has_room,
            finished
        );
        clock!(self, clock, claimed, granted);

        self.claimed.d.next = self.claim.val() && !self.clear.val();
        if self.claimed.q.val() && self.enabled.q.val() {
            self.claimed_words.d.next = self.claimed_words.q.val() + self.row_words.val();
        }
        // One sum and its sign take one carry chain, where a difference and a comparison take two.
        self.has_room.d.next = (self.claimed_words.q.val()
            + !(bit_cast::<12, 9>(self.sent_beats.q.val()) << at::BEAT_OF_WORD)
            + (!self.most_held.val() + 1))
            .get_bit(at::WORDS_SIGN);
        self.room.next = self.has_room.q.val();
        if self.push.val() && self.enabled.q.val() {
            self.pushed_words.d.next = self.pushed_words.q.val() + self.row_words.val();
        }
        if self.flush.val() {
            self.pushed_words.d.next =
                (self.pushed_words.q.val() + at::WITHIN_BURST) & at::WHOLE_BURSTS;
        }

        self.next_beat.next = self.sent_beats.q.val();
        if self.memory.sent.val() {
            self.next_beat.next = self.sent_beats.q.val() + 1;
        }
        self.sent_beats.d.next = self.next_beat.val();
        // Only a row that starts in the upper half of a beat reaches into the next one's lower half.
        self.cursor.next = self.pushed_words.q.val() + at::HALF_BEAT;
        self.stored.next = self.row_mask.val() << self.pushed_words.q.val().get_bits::<3>(0);
        self.memory.beat.next = 0.into();
        for w in 0..BEAT_WORDS {
            if w == at::HALF_BEAT_WORD {
                self.cursor.next = self.pushed_words.q.val();
            }
            self.memories[w].clock.next = self.clock.val();
            self.memories[w].write.next = self.push.val()
                && (self.stored.val().get_bit(w) || self.stored.val().get_bit(w + at::BEAT));
            self.memories[w].write_address.next =
                self.cursor.val().get_bits::<16>(at::BEAT_OF_WORD);
            self.memories[w].read_address.next = self.next_beat.val().get_bits::<16>(0);
            self.memory.beat.next = self.memory.beat.val()
                | (self.memories[w].read_data.val().get_bits::<512>(0) << (at::WORD * w));
        }

        // Memories half a beat apart never store together, so they share the choice of a word.
        self.place.next = !self.pushed_words.q.val().get_bits::<2>(0);
        for w in 0..(at::HALF_BEAT_WORD) {
            self.place.next = self.place.val() + 1;
            self.word.next = self.row.val().get_bits::<64>(0);
            for k in 1..(N / 64) {
                if self.place.val().index() == k {
                    self.word.next = self.row.val().get_bits::<64>(at::WORD * k);
                }
            }
            self.memories[w].write_data.next = self.word.val();
            self.memories[w + at::HALF_BEAT_WORD].write_data.next = self.word.val();
        }

        self.offering.d.next = self.offered_bursts.q.val()
            != self.pushed_words.q.val().get_bits::<6>(at::BURST_OF_WORD);
        self.memory.valid.next = self.offering.q.val() && !self.granted.q.val();
        self.memory.address.next = self.address.q.val();
        self.granted.d.next = self.memory.valid.val() && self.memory.ready.val();
        if self.granted.q.val() {
            self.offering.d.next = false;
            self.offered_bursts.d.next = self.offered_bursts.q.val() + 1;
            self.address.d.next = self.address.q.val() + self.burst.val();
        }
        if self.memory.acknowledged.val() {
            self.acknowledged_beats.d.next = self.acknowledged_beats.q.val() + self.burst.val();
        }
        self.written.next = self.acknowledged_beats.q.val();
        self.finished.d.next = self.flush.val()
            && (self.pushed_words.q.val()
                == (self.acknowledged_beats.q.val().get_bits::<12>(0) << at::BEAT_OF_WORD));
        self.done.next = self.finished.q.val();

        if self.clear.val() {
            self.enabled.d.next = self.extent.val().get_value_bursts().any();
            self.address.d.next = self.extent.val().get_value_start();
            self.claimed_words.d.next = 0.into();
            self.pushed_words.d.next = 0.into();
            self.offering.d.next = false;
            self.offered_bursts.d.next = 0.into();
            self.sent_beats.d.next = 0.into();
            self.acknowledged_beats.d.next = 0.into();
        }
    }
}
