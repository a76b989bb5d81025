use ilufab_rdf::memory::{BURST_BEATS, ON_CHIP_BEATS};

use super::chip_reads::ChipReads;
use super::chip_writes::ChipWrites;
use crate::axi::{ReadClient, ReadServer, WriteClient, WriteServer};
use crate::prelude::*;

/// Cycles in which the last two bursts that were granted come to their end.
const LAST_BURSTS: usize = 3 * BURST_BEATS;

/// A lane's UltraRAM. It stands between the streams and their channels, serves the bursts whose
/// address is on chip, and passes the others on.
///
/// It reads and writes a beat each cycle. A stream must keep to one of the two memories while it is
/// `open`, since they answer at different speeds.
#[derive(LogicBlock, SmartDefault)]
pub struct VectorMemory {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// New bursts may start.
    pub open: Signal<In, bool>,
    /// It is closed, and no burst is in flight.
    pub quiet: Signal<Out, bool>,
    /// The streams that read.
    pub readers: Vec<ReadServer>,
    /// Their way on to board memory.
    pub board_reads: Vec<ReadClient>,
    /// The streams that write.
    pub writers: Vec<WriteServer>,
    /// Their way on to board memory.
    pub board_writes: Vec<WriteClient>,
    reads: ChipReads,
    writes: ChipWrites,
    #[default(Ram::new(ON_CHIP_BEATS))]
    beats: Ram<512>,
    granting: Dff<bool>,
    closing: Dff<W<5>>,
    #[default(constant(LAST_BURSTS))]
    last_bursts: Constant<W<5>>,
    on_chip: Signal<Local, bool>,
}

impl VectorMemory {
    /// A memory with these numbers of clients.
    pub fn new(readers: usize, writers: usize) -> Self {
        Self {
            readers: several(readers),
            board_reads: several(readers),
            writers: several(writers),
            board_writes: several(writers),
            reads: ChipReads::new(readers),
            writes: ChipWrites::new(writers),
            ..Self::default()
        }
    }
}

impl Logic for VectorMemory {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, granting, closing);
        clock!(self, clock, reads, writes, beats);

        self.granting.d.next = self.open.val();
        self.quiet.next = !self.closing.q.val().any();
        if self.open.val() {
            self.closing.d.next = self.last_bursts.val();
        } else if !self.quiet.val() {
            self.closing.d.next = self.closing.q.val() - 1;
        }

        self.reads.open.next = self.granting.q.val();
        self.beats.read_address.next = self.reads.address.val();
        self.reads.data.next = self.beats.read_data.val();
        for c in 0..self.readers.len() {
            self.on_chip.next = self.readers[c].address.val().get_bit(at::ON_CHIP);
            self.reads.clients[c].valid.next = self.readers[c].valid.val() && self.on_chip.val();
            self.reads.clients[c].address.next = self.readers[c].address.val();
            self.reads.clients[c].beats.next = self.readers[c].beats.val();
            self.board_reads[c].valid.next = self.readers[c].valid.val() && !self.on_chip.val();
            self.board_reads[c].address.next = self.readers[c].address.val();
            self.board_reads[c].beats.next = self.readers[c].beats.val();
            self.readers[c].ready.next = self.board_reads[c].ready.val();
            if self.on_chip.val() {
                self.readers[c].ready.next = self.reads.clients[c].ready.val();
            }
            self.readers[c].arrives.next = self.board_reads[c].arrives.val();
            self.readers[c].beat.next = self.board_reads[c].beat.val();
            if self.reads.clients[c].arrives.val() {
                self.readers[c].arrives.next = true;
                self.readers[c].beat.next = self.reads.clients[c].beat.val();
            }
        }

        self.writes.open.next = self.granting.q.val();
        self.beats.write.next = self.writes.write.val();
        self.beats.write_address.next = self.writes.address.val();
        self.beats.write_data.next = self.writes.data.val();
        for c in 0..self.writers.len() {
            self.on_chip.next = self.writers[c].address.val().get_bit(at::ON_CHIP);
            self.writes.clients[c].valid.next = self.writers[c].valid.val() && self.on_chip.val();
            self.writes.clients[c].address.next = self.writers[c].address.val();
            self.writes.clients[c].beat.next = self.writers[c].beat.val();
            self.board_writes[c].valid.next = self.writers[c].valid.val() && !self.on_chip.val();
            self.board_writes[c].address.next = self.writers[c].address.val();
            self.board_writes[c].beat.next = self.writers[c].beat.val();
            self.writers[c].ready.next = self.board_writes[c].ready.val();
            if self.on_chip.val() {
                self.writers[c].ready.next = self.writes.clients[c].ready.val();
            }
            self.writers[c].sent.next =
                self.board_writes[c].sent.val() || self.writes.clients[c].sent.val();
            self.writers[c].acknowledged.next = self.board_writes[c].acknowledged.val()
                || self.writes.clients[c].acknowledged.val();
        }
    }
}
