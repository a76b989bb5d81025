use ilufab_rdf::memory::BURST_BEATS;

use crate::axi::{Turn, WriteServer};
use crate::prelude::*;

/// Shares the write port of a vector memory among clients, a whole burst at a time.
///
/// A beat reaches the port the cycle after it is sent, and a burst is acknowledged with its last.
#[derive(LogicBlock, SmartDefault)]
pub struct ChipWrites {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// New bursts may start.
    pub open: Signal<In, bool>,
    /// The streams that share the port.
    pub clients: Vec<WriteServer>,
    /// Stores `data`.
    pub write: Signal<Out, bool>,
    /// Where to store it.
    pub address: Signal<Out, W<16>>,
    /// The beat to store.
    pub data: Signal<Out, W<512>>,
    turn: Turn,
    /// A bit for the client whose beats are going out, if any.
    sender: Dff<W<4>>,
    cursor: Dff<W<16>>,
    writing: Dff<bool>,
    place: Dff<W<16>>,
    beat: Dff<W<512>>,
    answered: Dff<W<4>>,
    #[default(constant(BURST_BEATS - 1))]
    last_beat: Constant<W<16>>,
    free: Signal<Local, bool>,
}

impl ChipWrites {
    /// Writes for up to four clients.
    pub fn new(clients: usize) -> Self {
        Self {
            clients: several(clients),
            turn: Turn::new(clients),
            ..Self::default()
        }
    }
}

impl Logic for ChipWrites {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, sender, cursor, writing, place, beat, answered);
        clock!(self, clock, turn);

        self.writing.d.next = self.sender.q.val().any();
        self.place.d.next = self.cursor.q.val();
        self.cursor.d.next = self.cursor.q.val() + 1;
        self.answered.d.next = 0.into();
        if (self.cursor.q.val() & self.last_beat.val()) == self.last_beat.val() {
            self.answered.d.next = self.sender.q.val();
            self.sender.d.next = 0.into();
        }
        self.write.next = self.writing.q.val();
        self.address.next = self.place.q.val();
        self.data.next = self.beat.q.val();

        self.free.next = self.open.val() && !self.sender.q.val().any();
        self.turn.advance.next = self.free.val();
        self.beat.d.next = self.clients[0].beat.val();
        for c in 0..self.clients.len() {
            self.clients[c].ready.next = self.free.val() && self.turn.client.val().get_bit(c);
            if self.clients[c].ready.val() {
                self.cursor.d.next = self.clients[c].address.val().get_bits::<16>(0);
                if self.clients[c].valid.val() {
                    self.sender.d.next = self.turn.client.val();
                }
            }
            if self.sender.q.val().get_bit(c) {
                self.beat.d.next = self.clients[c].beat.val();
            }
            self.clients[c].sent.next = self.sender.q.val().get_bit(c);
            self.clients[c].acknowledged.next = self.answered.q.val().get_bit(c);
        }
    }
}
