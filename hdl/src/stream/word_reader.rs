use super::{Reader, Unpacker};
use crate::axi::ReadClient;
use crate::prelude::*;

/// At a word each cycle these cover memory's latency five times, and they need no block RAM.
const BUFFERED_BEATS: usize = 64;
const QUEUED_WORDS: usize = 16;

/// Reads an extent of sealed words into a queue. A word of even parity never becomes `valid`: it
/// stays at the front, as `corrupt`. `clear` must last [`Unpacker::LATENCY`] cycles after use.
#[derive(LogicBlock, SmartDefault)]
pub struct WordReader {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Starts the stream over.
    pub clear: Signal<In, bool>,
    /// Where the stream lies.
    pub extent: Signal<In, W<64>>,
    /// Its reads.
    pub memory: ReadClient,
    /// `word` holds a sound word.
    pub valid: Signal<Out, bool>,
    /// It holds one of the wrong parity.
    pub corrupt: Signal<Out, bool>,
    /// The next word.
    pub word: Signal<Out, W<64>>,
    /// Moves on to the one after it.
    pub pop: Signal<In, bool>,
    #[default(Reader::holding(BUFFERED_BEATS))]
    reader: Reader<64>,
    #[default(Delay::new(Unpacker::<64>::LATENCY))]
    taken: Delay<bool>,
    /// Words, each with its parity for a top bit.
    #[default(Fifo::new(QUEUED_WORDS))]
    queue: Fifo<64>,
    /// The words in the queue or on their way to it.
    queued: Gauge<QUEUED_WORDS>,
    take: Signal<Local, bool>,
}

impl WordReader {
    /// One for a word every third cycle at most.
    pub(crate) fn slow() -> Self {
        Self {
            reader: Reader::holding(BUFFERED_BEATS / 2),
            ..Self::default()
        }
    }
}

impl Logic for WordReader {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, reader, taken, queue, queued);
        self.reader.clear.next = self.clear.val();
        self.reader.extent.next = self.extent.val();
        ReadClient::link(&mut self.memory, &mut self.reader.memory);

        self.take.next = self.reader.enough.val() && !self.queued.full.val() && !self.clear.val();
        self.queued.clear.next = self.clear.val();
        self.queued.up.next = self.take.val();
        self.queued.down.next = self.pop.val();
        self.reader.take.next = self.take.val();
        self.taken.d.next = self.take.val();

        self.queue.clear.next = self.clear.val();
        self.queue.push.next = self.taken.q.val();
        self.queue.back.next = (bit_cast::<64, 1>(self.reader.row.val().xor()) << at::PARITY)
            | self.reader.row.val().get_bits::<63>(0).get_bits::<64>(0);
        self.queue.pop.next = self.pop.val();

        self.word.next = self.queue.front.val();
        self.valid.next = self.queue.valid.val() && self.word.val().get_bit(at::PARITY);
        self.corrupt.next = self.queue.valid.val() && !self.word.val().get_bit(at::PARITY);
    }
}
