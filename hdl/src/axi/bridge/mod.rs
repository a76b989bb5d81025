//! Takes a station's channels to the die that touches HBM, on half the wires of their buses.
//!
//! The *far* parts lie with the station, and the *near* parts by the memory. Nothing on the way can
//! stall: requests and writes go on credit, and a station takes every answer at once.

mod answers;
mod requests;
#[cfg(test)]
mod tests;
mod writes;

use answers::{AnswerReceiver, AnswerSender};
use requests::{RequestReceiver, RequestSender};
use writes::{WriteReceiver, WriteSender};

use super::{AxiMaster, AxiSlave};
use crate::dies::Crossing;
use crate::prelude::*;

/// Each channel reads 48 bytes a cycle, and all together write 32. Latency
/// [`BRIDGE`](ilufab_rdf::latency::BRIDGE), there and back.
///
/// The station's buffers must seem to lie at their [`Self::tag`]s, so no full address has to cross.
/// A reset must last until both crossings are empty.
#[derive(LogicBlock, SmartDefault)]
pub struct Bridge {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high, on the station's die.
    pub station_reset: Signal<In, bool>,
    /// The same, on the memory's.
    pub memory_reset: Signal<In, bool>,
    /// For each of the station's buffers, its true byte address.
    pub pointers: Vec<Signal<In, W<64>>>,
    /// The station's channels.
    pub station: Vec<AxiSlave>,
    /// Their way to memory.
    pub memory: Vec<AxiMaster>,
    far_requests: Vec<RequestSender>,
    requests: Vec<Crossing<W<32>>>,
    request_credits: Vec<Crossing<bool>>,
    near_requests: Vec<RequestReceiver>,
    near_answers: Vec<AnswerSender>,
    quarters: Vec<Crossing<W<384>>>,
    notes: Vec<Crossing<W<6>>>,
    far_answers: Vec<AnswerReceiver>,
    far_writes: WriteSender,
    #[default(Crossing::new(0, &[]))]
    halves: Crossing<W<260>>,
    #[default(Crossing::new(0, &[]))]
    write_credits: Crossing<bool>,
    near_writes: WriteReceiver,
}

impl Bridge {
    /// For a station on `die`, with up to four `channels` and eight `buffers`.
    pub fn new(die: usize, channels: usize, buffers: usize) -> Self {
        fn crossings<T: Synth>(count: usize, from: usize, to: usize) -> Vec<Crossing<T>> {
            (0..count).map(|_| Crossing::new(from, &[to])).collect()
        }
        Self {
            pointers: several(buffers),
            station: several(channels),
            memory: several(channels),
            far_requests: several(channels),
            requests: crossings(channels, die, 0),
            request_credits: crossings(channels, 0, die),
            near_requests: Vec::from_iter((0..channels).map(|_| RequestReceiver::new(buffers))),
            near_answers: several(channels),
            quarters: crossings(channels, 0, die),
            notes: crossings(channels, 0, die),
            far_answers: several(channels),
            far_writes: WriteSender::new(channels),
            halves: Crossing::new(die, &[0]),
            write_credits: Crossing::new(0, &[die]),
            near_writes: WriteReceiver::new(channels),
            ..Self::default()
        }
    }

    /// The byte address by which a station names one of its buffers.
    pub fn tag(buffer: usize) -> Constant<W<64>> {
        constant(buffer << (at::REQUEST_BUFFER + at::BEAT_OF_BYTE))
    }
}

impl Logic for Bridge {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, far_writes, halves, write_credits, near_writes);
        self.far_writes.reset.next = self.station_reset.val();
        self.halves.d.next = self.far_writes.half.val();
        self.near_writes.reset.next = self.memory_reset.val();
        self.near_writes.half.next = self.halves.q[0].val();
        self.write_credits.d.next = self.near_writes.credit.val();
        self.far_writes.credit.next = self.write_credits.q[0].val();

        for c in 0..self.memory.len() {
            self.far_requests[c].clock.next = self.clock.val();
            self.far_requests[c].reset.next = self.station_reset.val();
            self.far_requests[c].arvalid.next = self.station[c].arvalid.val();
            self.far_requests[c].araddr.next = self.station[c].araddr.val();
            self.far_requests[c].arlen.next = self.station[c].arlen.val();
            self.far_requests[c].awvalid.next = self.station[c].awvalid.val();
            self.far_requests[c].awaddr.next = self.station[c].awaddr.val();
            self.far_requests[c].awlen.next = self.station[c].awlen.val();
            self.station[c].arready.next = self.far_requests[c].arready.val();
            self.station[c].awready.next = self.far_requests[c].awready.val();
            self.requests[c].clock.next = self.clock.val();
            self.requests[c].d.next = self.far_requests[c].request.val();
            self.near_requests[c].clock.next = self.clock.val();
            self.near_requests[c].reset.next = self.memory_reset.val();
            self.near_requests[c].request.next = self.requests[c].q[0].val();
            for b in 0..self.pointers.len() {
                self.near_requests[c].pointers[b].next = self.pointers[b].val();
            }
            self.memory[c].arvalid.next = self.near_requests[c].arvalid.val();
            self.memory[c].araddr.next = self.near_requests[c].address.val();
            self.memory[c].arlen.next = self.near_requests[c].length.val();
            self.memory[c].awvalid.next = self.near_requests[c].awvalid.val();
            self.memory[c].awaddr.next = self.near_requests[c].address.val();
            self.memory[c].awlen.next = self.near_requests[c].length.val();
            self.near_requests[c].arready.next = self.memory[c].arready.val();
            self.near_requests[c].awready.next = self.memory[c].awready.val();
            self.request_credits[c].clock.next = self.clock.val();
            self.request_credits[c].d.next = self.near_requests[c].credit.val();
            self.far_requests[c].credit.next = self.request_credits[c].q[0].val();

            self.far_writes.wvalid[c].next = self.station[c].wvalid.val();
            self.far_writes.wdata[c].next = self.station[c].wdata.val();
            self.far_writes.wlast[c].next = self.station[c].wlast.val();
            self.station[c].wready.next = self.far_writes.wready[c].val();
            self.near_writes.announced[c].next = self.near_requests[c].announces.val();
            self.memory[c].wvalid.next = self.near_writes.wvalid[c].val();
            self.memory[c].wdata.next = self.near_writes.wdata.val();
            self.memory[c].wlast.next = self.near_writes.wlast.val();
            self.near_writes.wready[c].next = self.memory[c].wready.val();

            self.near_answers[c].clock.next = self.clock.val();
            self.near_answers[c].rvalid.next = self.memory[c].rvalid.val();
            self.near_answers[c].rdata.next = self.memory[c].rdata.val();
            self.near_answers[c].rresp.next = self.memory[c].rresp.val();
            self.near_answers[c].rlast.next = self.memory[c].rlast.val();
            self.near_answers[c].bvalid.next = self.memory[c].bvalid.val();
            self.near_answers[c].bresp.next = self.memory[c].bresp.val();
            self.memory[c].rready.next = self.near_answers[c].rready.val();
            self.memory[c].bready.next = true;
            self.quarters[c].clock.next = self.clock.val();
            self.quarters[c].d.next = self.near_answers[c].quarters.val();
            self.notes[c].clock.next = self.clock.val();
            self.notes[c].d.next = self.near_answers[c].notes.val();
            self.far_answers[c].clock.next = self.clock.val();
            self.far_answers[c].quarters.next = self.quarters[c].q[0].val();
            self.far_answers[c].notes.next = self.notes[c].q[0].val();
            self.station[c].rvalid.next = self.far_answers[c].rvalid.val();
            self.station[c].rdata.next = self.far_answers[c].rdata.val();
            self.station[c].rresp.next = self.far_answers[c].rresp.val();
            self.station[c].rlast.next = self.far_answers[c].rlast.val();
            self.station[c].bvalid.next = self.far_answers[c].bvalid.val();
            self.station[c].bresp.next = self.far_answers[c].bresp.val();
        }
    }
}
