//! Memory for one block's tests. Call one of the `serve` methods before each tick.

use std::collections::VecDeque;

use ilufab_rdf::memory::{BEAT_WORDS, BURST_BEATS};

use crate::axi::{AxiMaster, ReadClient, WriteClient};
use crate::prelude::*;

const BEAT_BYTES: usize = 8 * BEAT_WORDS;

/// Answers at once, one beat a cycle each way.
#[derive(Default)]
pub struct Memory {
    pub words: Vec<u64>,
    /// The beats that are owed, each with whether it ends its burst.
    reads: VecDeque<(usize, bool)>,
    writes: VecDeque<(usize, bool)>,
    is_response_due: bool,
    was_granted: bool,
}

fn burst(first: usize, beats: usize) -> impl Iterator<Item = (usize, bool)> {
    (0..beats).map(move |beat| (first + beat, beat + 1 == beats))
}

impl Memory {
    pub fn new(words: Vec<u64>) -> Self {
        Self {
            words,
            ..Self::default()
        }
    }

    /// Each word holds its own address.
    pub fn counting(words: u64) -> Self {
        Self::new((0..words).collect())
    }

    pub fn beat(&self, beat: usize) -> W<512> {
        W::from_words(&self.words[beat * BEAT_WORDS..][..BEAT_WORDS])
    }

    /// Stores `data` if a burst is under way, and says whether it did.
    fn store(&mut self, data: W<512>) -> bool {
        let next = self.writes.pop_front();
        self.is_response_due = next.is_some_and(|(_, last)| last);
        if let Some((beat, _)) = next {
            self.words[beat * BEAT_WORDS..][..BEAT_WORDS].copy_from_slice(data.words());
        }
        next.is_some()
    }

    /// Grants a burst at most every other cycle, as a channel does.
    pub fn serve_reader(&mut self, client: &mut ReadClient) {
        let next = self.reads.pop_front();
        client.arrives.next = next.is_some();
        client.beat.next = next.map_or(0.into(), |(beat, _)| self.beat(beat));
        client.ready.next = !self.was_granted;
        self.was_granted = client.ready.next && client.valid.val();
        if self.was_granted {
            (self.reads).extend(burst(
                client.address.val().index(),
                client.beats.val().index(),
            ));
        }
    }

    pub fn serve_writer(&mut self, client: &mut WriteClient) {
        client.acknowledged.next = self.is_response_due;
        client.sent.next = self.store(client.beat.val());
        client.ready.next = true;
        if client.valid.val() {
            (self.writes).extend(burst(client.address.val().index(), BURST_BEATS));
        }
    }

    pub fn serve_bus(&mut self, bus: &mut AxiMaster) {
        let next = self.reads.pop_front();
        (bus.rvalid.next, bus.rlast.next) = (next.is_some(), next.is_some_and(|(_, last)| last));
        bus.rdata.next = next.map_or(0.into(), |(beat, _)| self.beat(beat));
        bus.bvalid.next = self.is_response_due;
        bus.wready.next = self.store(bus.wdata.val());
        (bus.arready.next, bus.awready.next) = (true, true);
        let requests = [
            (&bus.arvalid, &bus.araddr, &bus.arlen, &mut self.reads),
            (&bus.awvalid, &bus.awaddr, &bus.awlen, &mut self.writes),
        ];
        for (valid, address, length, owed) in requests {
            if valid.val() {
                owed.extend(burst(
                    address.val().index() / BEAT_BYTES,
                    length.val().index() + 1,
                ));
            }
        }
    }
}
