use super::{ReadServer, Turn};
use crate::prelude::*;

/// A power of two.
pub const BURSTS_IN_FLIGHT: usize = 128;

/// Shares the read half of an AXI master among clients, with many bursts in flight.
///
/// A granted burst is on the bus the next cycle, and a beat reaches its client one cycle after the
/// bus. Each client's addresses count from its own of `bases`.
#[derive(LogicBlock, SmartDefault)]
pub struct ReadArbiter {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// New bursts may start.
    pub open: Signal<In, bool>,
    /// For each client, its buffer's byte address.
    pub bases: Vec<Signal<In, W<64>>>,
    /// The streams that share the bus.
    pub clients: Vec<ReadServer>,
    /// A burst is in flight.
    pub busy: Signal<Out, bool>,
    /// A read is requested.
    pub arvalid: Signal<Out, bool>,
    /// The slave takes the read request.
    pub arready: Signal<In, bool>,
    /// The read's byte address.
    pub araddr: Signal<Out, W<64>>,
    /// The read's beats, less one.
    pub arlen: Signal<Out, W<8>>,
    /// `rdata` holds data.
    pub rvalid: Signal<In, bool>,
    /// What was read.
    pub rdata: Signal<In, W<512>>,
    /// The beat ends its burst.
    pub rlast: Signal<In, bool>,
    turn: Turn,
    asking: Dff<bool>,
    address: Dff<W<64>>,
    length: Dff<W<4>>,
    /// Whose bursts are in flight. They have one ID, so they return in order.
    #[default(Fifo::new(BURSTS_IN_FLIGHT))]
    owners: Fifo<4>,
    arrived: Dff<bool>,
    ended: Dff<bool>,
    beat: Dff<W<512>>,
    /// A cycle late, in which no burst is granted.
    is_full: Dff<bool>,
    #[default(constant(BURSTS_IN_FLIGHT))]
    most: Constant<W<8>>,
    free: Signal<Local, bool>,
    base: Signal<Local, W<64>>,
    offset: Signal<Local, Address>,
}

impl ReadArbiter {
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

impl Logic for ReadArbiter {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, asking, address, length, arrived, ended, beat);
        clock!(self, clock, turn, owners, is_full);
        self.is_full.d.next = (self.owners.level.val() & self.most.val()).any();

        self.free.next = self.open.val() && !self.asking.q.val() && !self.is_full.q.val();
        self.turn.advance.next = self.free.val();
        self.owners.push.next = false;
        self.owners.back.next = self.turn.client.val();
        self.base.next = 0.into();
        self.offset.next = 0.into();
        if self.arready.val() {
            self.asking.d.next = false;
        }
        for c in 0..self.clients.len() {
            self.clients[c].ready.next = self.free.val() && self.turn.client.val().get_bit(c);
            if self.turn.client.val().get_bit(c) {
                self.base.next = self.bases[c].val();
                self.offset.next = self.clients[c].address.val();
                if self.free.val() && self.clients[c].valid.val() {
                    self.asking.d.next = true;
                    self.length.d.next = self.clients[c].beats.val() - 1;
                    self.owners.push.next = true;
                }
            }
            self.clients[c].arrives.next =
                self.arrived.q.val() && self.owners.front.val().get_bit(c);
            self.clients[c].beat.next = self.beat.q.val();
        }
        if !self.asking.q.val() {
            self.address.d.next =
                self.base.val() + (self.offset.val().get_bits::<64>(0) << at::BEAT_OF_BYTE);
        }
        self.arvalid.next = self.asking.q.val();
        self.araddr.next = self.address.q.val();
        self.arlen.next = bit_cast::<8, 4>(self.length.q.val());

        self.arrived.d.next = self.rvalid.val();
        self.ended.d.next = self.rvalid.val() && self.rlast.val();
        self.beat.d.next = self.rdata.val();
        self.owners.pop.next = self.ended.q.val();
        self.busy.next = self.owners.level.val().any();

        self.owners.clear.next = self.reset.val();
        if self.reset.val() {
            self.asking.d.next = false;
            self.ended.d.next = false;
        }
    }
}
