use super::{AxiMaster, ReadArbiter, ReadServer, WriteArbiter, WriteServer};
use crate::prelude::*;

/// One AXI master, shared by the streams of one or two buffers.
///
/// It starts bursts only while `open`, but always finishes them: AXI cannot abandon one. Once it is
/// `quiet`, its clients may be cleared. `failed` pulses for an error response while it is open.
#[derive(LogicBlock, Default)]
pub struct Channel {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// New bursts may start.
    pub open: Signal<In, bool>,
    /// It is closed, and no burst is in flight.
    pub quiet: Signal<Out, bool>,
    /// Memory gave an error response.
    pub failed: Signal<Out, bool>,
    /// For each reader, its buffer's byte address.
    pub read_bases: Vec<Signal<In, W<64>>>,
    /// The streams that read.
    pub readers: Vec<ReadServer>,
    /// For each writer, its buffer's byte address.
    pub write_bases: Vec<Signal<In, W<64>>>,
    /// The streams that write.
    pub writers: Vec<WriteServer>,
    /// The way to memory.
    pub bus: AxiMaster,
    reads: ReadArbiter,
    writes: WriteArbiter,
    granting: Dff<bool>,
    settled: Dff<bool>,
    refused: Dff<bool>,
}

impl Channel {
    /// A channel with these numbers of clients.
    pub fn new(readers: usize, writers: usize) -> Self {
        Self {
            read_bases: several(readers),
            readers: several(readers),
            write_bases: several(writers),
            writers: several(writers),
            reads: ReadArbiter::new(readers),
            writes: WriteArbiter::new(writers),
            ..Self::default()
        }
    }
}

impl Logic for Channel {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, granting, settled, refused);
        clock!(self, clock, reads, writes);

        self.granting.d.next = self.open.val() && !self.reset.val();
        self.settled.d.next =
            !(self.granting.q.val() || self.reads.busy.val() || self.writes.busy.val());
        self.refused.d.next = self.granting.q.val()
            && ((self.bus.rvalid.val() && self.bus.rresp.val().get_bit(at::RESPONSE_ERROR))
                || (self.bus.bvalid.val() && self.bus.bresp.val().get_bit(at::RESPONSE_ERROR)));
        self.quiet.next = self.settled.q.val();
        self.failed.next = self.refused.q.val();

        self.reads.reset.next = self.reset.val();
        self.reads.open.next = self.granting.q.val();
        for c in 0..self.readers.len() {
            self.reads.bases[c].next = self.read_bases[c].val();
            ReadServer::link(&mut self.readers[c], &mut self.reads.clients[c]);
        }
        self.bus.arvalid.next = self.reads.arvalid.val();
        self.bus.araddr.next = self.reads.araddr.val();
        self.bus.arlen.next = self.reads.arlen.val();
        self.bus.rready.next = true;
        self.reads.arready.next = self.bus.arready.val();
        self.reads.rvalid.next = self.bus.rvalid.val();
        self.reads.rdata.next = self.bus.rdata.val();
        self.reads.rlast.next = self.bus.rlast.val();

        self.writes.reset.next = self.reset.val();
        self.writes.open.next = self.granting.q.val();
        for c in 0..self.writers.len() {
            self.writes.bases[c].next = self.write_bases[c].val();
            WriteServer::link(&mut self.writers[c], &mut self.writes.clients[c]);
        }
        self.bus.awvalid.next = self.writes.awvalid.val();
        self.bus.awaddr.next = self.writes.awaddr.val();
        self.bus.awlen.next = self.writes.awlen.val();
        self.bus.wvalid.next = self.writes.wvalid.val();
        self.bus.wdata.next = self.writes.wdata.val();
        self.bus.wlast.next = self.writes.wlast.val();
        self.bus.bready.next = true;
        self.writes.awready.next = self.bus.awready.val();
        self.writes.wready.next = self.bus.wready.val();
        self.writes.bvalid.next = self.bus.bvalid.val();
    }
}
