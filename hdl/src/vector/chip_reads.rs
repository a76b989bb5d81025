use crate::axi::{ReadServer, Turn};
use crate::prelude::*;

/// Cycles from the vector memory's address to its beat. UltraRAMs in a cascade need two registers.
const LATENCY: usize = 3;

/// Shares the read port of a vector memory among clients: a beat each cycle, a burst at a time.
#[derive(LogicBlock, SmartDefault)]
pub struct ChipReads {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// New bursts may start.
    pub open: Signal<In, bool>,
    /// The streams that share the port.
    pub clients: Vec<ReadServer>,
    /// The beat to read.
    pub address: Signal<Out, W<16>>,
    /// What the memory has read, a cycle later.
    pub data: Signal<In, W<512>>,
    turn: Turn,
    /// The burst that goes next, and a bit for its client.
    next_owner: Dff<W<4>>,
    next_address: Dff<W<16>>,
    next_beats: Dff<W<4>>,
    /// The same for the burst that is being read.
    owner: Dff<W<4>>,
    cursor: Dff<W<16>>,
    beats_left: Dff<W<4>>,
    #[default(Delay::new(LATENCY))]
    receiver: Delay<W<4>>,
    #[default(Delay::new(LATENCY - 1))]
    beat: Delay<W<512>>,
    free: Signal<Local, bool>,
}

impl ChipReads {
    /// Reads for up to four clients.
    pub fn new(clients: usize) -> Self {
        Self {
            clients: several(clients),
            turn: Turn::new(clients),
            ..Self::default()
        }
    }
}

impl Logic for ChipReads {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, next_owner, next_address, next_beats);
        dff_setup!(self, clock, owner, cursor, beats_left);
        clock!(self, clock, turn, receiver, beat);

        if self.owner.q.val().any() && (self.beats_left.q.val() != 1) {
            self.cursor.d.next = self.cursor.q.val() + 1;
            self.beats_left.d.next = self.beats_left.q.val() - 1;
        } else {
            self.owner.d.next = self.next_owner.q.val();
            self.cursor.d.next = self.next_address.q.val();
            self.beats_left.d.next = self.next_beats.q.val();
            self.next_owner.d.next = 0.into();
        }
        self.address.next = self.cursor.q.val();
        self.receiver.d.next = self.owner.q.val();
        self.beat.d.next = self.data.val();

        self.free.next = self.open.val() && !self.next_owner.q.val().any();
        self.turn.advance.next = self.free.val();
        for c in 0..self.clients.len() {
            self.clients[c].ready.next = self.free.val() && self.turn.client.val().get_bit(c);
            if self.clients[c].ready.val() && self.clients[c].valid.val() {
                self.next_owner.d.next = self.turn.client.val();
                self.next_address.d.next = self.clients[c].address.val().get_bits::<16>(0);
                self.next_beats.d.next = self.clients[c].beats.val();
            }
            self.clients[c].arrives.next = self.receiver.q.val().get_bit(c);
            self.clients[c].beat.next = self.beat.q.val();
        }
    }
}
