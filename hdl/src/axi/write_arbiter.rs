use ilufab_rdf::memory::BURST_BEATS;

use super::{Turn, WriteServer};
use crate::prelude::*;

/// A power of two.
pub const BURSTS_IN_FLIGHT: usize = 32;

/// Shares the write half of an AXI master among clients, a whole burst at a time.
///
/// Address and data go out together, the cycle after the grant. A response reaches its client one
/// cycle after the bus.
#[derive(LogicBlock, SmartDefault)]
pub struct WriteArbiter {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// New bursts may start.
    pub open: Signal<In, bool>,
    /// For each client, its buffer's byte address.
    pub bases: Vec<Signal<In, W<64>>>,
    /// The streams that share the bus.
    pub clients: Vec<WriteServer>,
    /// A burst is in flight.
    pub busy: Signal<Out, bool>,
    /// A write is requested.
    pub awvalid: Signal<Out, bool>,
    /// The slave takes the write request.
    pub awready: Signal<In, bool>,
    /// The write's byte address.
    pub awaddr: Signal<Out, W<64>>,
    /// The write's beats, less one.
    pub awlen: Signal<Out, W<8>>,
    /// `wdata` holds data.
    pub wvalid: Signal<Out, bool>,
    /// The slave takes the data.
    pub wready: Signal<In, bool>,
    /// What to write.
    pub wdata: Signal<Out, W<512>>,
    /// The beat ends its burst.
    pub wlast: Signal<Out, bool>,
    /// The oldest write is answered.
    pub bvalid: Signal<In, bool>,
    turn: Turn,
    asking: Dff<bool>,
    address: Dff<W<64>>,
    /// The client whose beats are going out, if any.
    sender: Dff<W<4>>,
    beats_sent: Dff<W<8>>,
    /// Whose bursts await their responses.
    #[default(Fifo::new(BURSTS_IN_FLIGHT))]
    owners: Fifo<4>,
    answered: Dff<bool>,
    /// A cycle late, in which no burst is granted.
    is_full: Dff<bool>,
    #[default(constant(BURSTS_IN_FLIGHT))]
    most: Constant<W<8>>,
    #[default(constant(BURST_BEATS - 1))]
    last_beat: Constant<W<8>>,
    free: Signal<Local, bool>,
    base: Signal<Local, W<64>>,
    offset: Signal<Local, Address>,
}

impl WriteArbiter {
    /// An arbiter for up to four clients.
    pub fn new(clients: usize) -> Self {
        Self {
            bases: several(clients),
            clients: several(clients),
            turn: Turn::new(clients),
            ..Self::default()
        }
    }
}

impl Logic for WriteArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, asking, address, sender, beats_sent, answered);
        clock!(self, clock, turn, owners, is_full);
        self.is_full.d.next = (self.owners.level.val() & self.most.val()).any();

        self.awvalid.next = self.asking.q.val();
        self.awaddr.next = self.address.q.val();
        self.awlen.next = self.last_beat.val();
        self.wvalid.next = self.sender.q.val().any();
        self.wlast.next = self.beats_sent.q.val() == self.last_beat.val();
        if self.awready.val() {
            self.asking.d.next = false;
        }
        if self.wvalid.val() && self.wready.val() {
            self.beats_sent.d.next = (self.beats_sent.q.val() + 1) & self.last_beat.val();
            if self.wlast.val() {
                self.sender.d.next = 0.into();
            }
        }

        self.free.next =
            self.open.val() && !self.asking.q.val() && !self.wvalid.val() && !self.is_full.q.val();
        self.turn.advance.next = self.free.val();
        self.owners.push.next = false;
        self.owners.back.next = self.turn.client.val();
        self.base.next = 0.into();
        self.offset.next = 0.into();
        self.wdata.next = self.clients[0].beat.val();
        for c in 0..self.clients.len() {
            self.clients[c].ready.next = self.free.val() && self.turn.client.val().get_bit(c);
            if self.turn.client.val().get_bit(c) {
                self.base.next = self.bases[c].val();
                self.offset.next = self.clients[c].address.val();
                if self.free.val() && self.clients[c].valid.val() {
                    self.asking.d.next = true;
                    self.sender.d.next = self.turn.client.val();
                    self.owners.push.next = true;
                }
            }
            if self.sender.q.val().get_bit(c) {
                self.wdata.next = self.clients[c].beat.val();
            }
            self.clients[c].sent.next = self.sender.q.val().get_bit(c) && self.wready.val();
            self.clients[c].acknowledged.next =
                self.answered.q.val() && self.owners.front.val().get_bit(c);
        }
        if !self.asking.q.val() {
            self.address.d.next =
                self.base.val() + (self.offset.val().get_bits::<64>(0) << at::BEAT_OF_BYTE);
        }

        self.answered.d.next = self.bvalid.val();
        self.owners.pop.next = self.answered.q.val();
        self.busy.next = self.owners.level.val().any();

        self.owners.clear.next = self.reset.val();
        if self.reset.val() {
            self.asking.d.next = false;
            self.sender.d.next = 0.into();
            self.beats_sent.d.next = 0.into();
            self.answered.d.next = false;
        }
    }
}
