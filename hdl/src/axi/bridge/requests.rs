//! A channel's read and write requests, as one word.

use crate::prelude::*;

/// The requests that the receiver has room for: more than fit into a credit's way round.
const QUEUED: usize = 16;

/// Sends a request while it has credit, a write before a read. Latency 1.
#[derive(LogicBlock, Default)]
pub struct RequestSender {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// A read is requested.
    pub arvalid: Signal<In, bool>,
    /// It is taken.
    pub arready: Signal<Out, bool>,
    /// Its byte address, from its buffer's tag.
    pub araddr: Signal<In, W<64>>,
    /// Its beats, less one.
    pub arlen: Signal<In, W<8>>,
    /// A write is requested.
    pub awvalid: Signal<In, bool>,
    /// It is taken.
    pub awready: Signal<Out, bool>,
    /// Its byte address, from its buffer's tag.
    pub awaddr: Signal<In, W<64>>,
    /// Its beats, less one.
    pub awlen: Signal<In, W<8>>,
    /// A request, if it says that it reads or writes.
    pub request: Signal<Out, W<32>>,
    /// The receiver has room for one more.
    pub credit: Signal<In, bool>,
    spent: Gauge<QUEUED>,
    word: Dff<W<32>>,
    address: Signal<Local, W<64>>,
    length: Signal<Local, W<8>>,
}

impl Logic for RequestSender {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, spent, word);
        self.awready.next = !self.spent.full.val();
        self.arready.next = self.awready.val() && !self.awvalid.val();
        self.address.next = self.araddr.val();
        self.length.next = self.arlen.val();
        if self.awvalid.val() {
            self.address.next = self.awaddr.val();
            self.length.next = self.awlen.val();
        }
        self.word.d.next = bit_cast::<32, 27>(self.address.val().get_bits::<27>(at::BEAT_OF_BYTE))
            | (bit_cast::<32, 3>(self.length.val().get_bits::<3>(0)) << at::REQUEST_LENGTH)
            | (bit_cast::<32, 1>(self.arvalid.val() && self.arready.val()) << at::REQUEST_READS)
            | (bit_cast::<32, 1>(self.awvalid.val() && self.awready.val()) << at::REQUEST_WRITES);
        self.request.next = self.word.q.val();

        self.spent.clear.next = self.reset.val();
        self.spent.up.next = self.awready.val() && (self.arvalid.val() || self.awvalid.val());
        self.spent.down.next = self.credit.val();
    }
}

/// Offers the requests to memory in their order, at best one in two cycles. Latency 3.
#[derive(LogicBlock, SmartDefault)]
pub struct RequestReceiver {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// A request, if it says that it reads or writes.
    pub request: Signal<In, W<32>>,
    /// There is room for one more.
    pub credit: Signal<Out, bool>,
    /// Each buffer's byte address.
    pub pointers: Vec<Signal<In, W<64>>>,
    /// A read is requested.
    pub arvalid: Signal<Out, bool>,
    /// Memory takes it.
    pub arready: Signal<In, bool>,
    /// A write is requested.
    pub awvalid: Signal<Out, bool>,
    /// Memory takes it.
    pub awready: Signal<In, bool>,
    /// The byte address of either.
    pub address: Signal<Out, W<64>>,
    /// Its beats, less one.
    pub length: Signal<Out, W<8>>,
    /// The write is requested from this cycle on.
    pub announces: Signal<Out, bool>,
    #[default(Fifo::new(QUEUED))]
    queue: Fifo<32>,
    popped: Dff<bool>,
    reading: Dff<bool>,
    writing: Dff<bool>,
    start: Dff<W<64>>,
    beats: Dff<W<3>>,
    oldest: Signal<Local, W<32>>,
    takes: Signal<Local, bool>,
    base: Signal<Local, W<64>>,
}

impl RequestReceiver {
    /// One for a station with this many `buffers`.
    pub fn new(buffers: usize) -> Self {
        Self {
            pointers: several(buffers),
            ..Self::default()
        }
    }
}

impl Logic for RequestReceiver {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, popped, reading, writing, start, beats);
        clock!(self, clock, queue);
        self.queue.clear.next = self.reset.val();
        self.queue.push.next = self.request.val().get_bits::<2>(at::REQUEST_READS).any();
        self.queue.back.next = self.request.val();

        self.oldest.next = self.queue.front.val();
        self.base.next = self.pointers[0].val();
        for b in 1..self.pointers.len() {
            if self.oldest.val().get_bits::<3>(at::REQUEST_BUFFER).index() == b {
                self.base.next = self.pointers[b].val();
            }
        }
        self.takes.next = false;
        if self.reading.q.val() || self.writing.q.val() {
            self.reading.d.next = self.reading.q.val() && !self.arready.val();
            self.writing.d.next = self.writing.q.val() && !self.awready.val();
        } else {
            self.takes.next = self.queue.valid.val();
            self.reading.d.next = self.takes.val() && self.oldest.val().get_bit(at::REQUEST_READS);
            self.writing.d.next = self.takes.val() && self.oldest.val().get_bit(at::REQUEST_WRITES);
            self.start.d.next = self.base.val()
                + (bit_cast::<64, 24>(self.oldest.val().get_bits::<24>(0)) << at::BEAT_OF_BYTE);
            self.beats.d.next = self.oldest.val().get_bits::<3>(at::REQUEST_LENGTH);
        }
        self.queue.pop.next = self.takes.val();
        self.popped.d.next = self.takes.val();

        self.credit.next = self.popped.q.val();
        self.announces.next = self.popped.q.val() && self.writing.q.val();
        self.arvalid.next = self.reading.q.val();
        self.awvalid.next = self.writing.q.val();
        self.address.next = self.start.q.val();
        self.length.next = bit_cast::<8, 3>(self.beats.q.val());
        if self.reset.val() {
            self.reading.d.next = false;
            self.writing.d.next = false;
        }
    }
}
