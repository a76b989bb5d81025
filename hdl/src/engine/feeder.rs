use ilufab_rdf::Config;
use ilufab_rdf::memory::{GATHER_PORT, LIST_PORT, SLOT_PORT};
use ilufab_rdf::program::Stream;

use super::{Claim, Repeater, Turns};
use crate::axi::{ReadClient, WriteClient};
use crate::lane::SlotQueue;
use crate::prelude::*;
use crate::stream::{Gatherer, Reader, Unpacker, WordReader, Writer};

/// All of a lane's streams. It runs ahead of the lane, and queues slots with their data.
///
/// `queued` pulses for each slot that may be issued; `slot`, `columns` and `gathered` follow `issue`
/// by the [`SlotQueue`]'s latency. Each port reads a column and writes the results; the first three
/// also read one of `extra_memory`: slots, gather list and gathered rows.
#[derive(LogicBlock, SmartDefault)]
pub struct Feeder<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Starts all streams over.
    pub clear: Signal<In, bool>,
    /// Sends the last, unfinished bursts of results.
    pub flush: Signal<In, bool>,
    /// The pass's `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// For each `Stream` of the pass, the instruction that says where it lies.
    #[default(several(Stream::COUNT))]
    pub extents: Vec<Signal<In, W<64>>>,
    /// For each port, the reads of its column.
    #[default(several(ROW / 64))]
    pub column_memory: Vec<ReadClient>,
    /// The reads of slot words, of the gather list and of gathered rows.
    #[default(several(EXTRA_READERS))]
    pub extra_memory: Vec<ReadClient>,
    /// For each port, the writes of results.
    #[default(several(ROW / 64))]
    pub output_memory: Vec<WriteClient>,
    /// One more slot has all its data.
    pub queued: Signal<Out, bool>,
    /// Hands the oldest such slot to the lane.
    pub issue: Signal<In, bool>,
    /// The issued slot word, or zero.
    pub slot: Signal<Out, W<64>>,
    /// That slot's row of each port's column stream.
    #[default(several(ROW / 64))]
    pub columns: Vec<Signal<Out, W<ROW>>>,
    /// The row that it loads into the window.
    pub gathered: Signal<Out, W<ROW>>,
    /// The lane has a new `result`.
    pub finished: Signal<In, bool>,
    /// A finished row, which the gather port writes.
    pub result: Signal<In, W<ROW>>,
    /// The lane's tail has a new `sum`.
    pub summed: Signal<In, bool>,
    /// A result with the kept operand added, which the other ports write.
    pub sum: Signal<In, W<ROW>>,
    /// Memory has acknowledged every result.
    pub flushed: Signal<Out, bool>,
    /// A slot word or a gather entry has the wrong parity.
    pub corrupt: Signal<Out, bool>,
    /// For each port, whether it holds the next slot up.
    pub waiting: Signal<Out, W<4>>,
    words: WordReader,
    repeater: Repeater,
    #[default(several(ROW / 64))]
    readers: Vec<Reader<ROW>>,
    gatherer: Gatherer<ROW>,
    #[default(several(ROW / 64))]
    writers: Vec<Writer<ROW>>,
    #[default(Claim::new(SlotQueue::<ROW>::DEPTH))]
    claim: Claim,
    /// Whose turn it is to make room for a result, to take that, and to take its sum.
    claiming: Turns<ROW>,
    finishing: Turns<ROW>,
    summing: Turns<ROW>,
    /// A bit for each port that has a column stream.
    streaming: Dff<W<4>>,
    #[default(Delay::new(Unpacker::<ROW>::LATENCY))]
    claimed: Delay<bool>,
    #[default(Delay::new(Unpacker::<ROW>::LATENCY))]
    claimed_slot: Delay<W<64>>,
    queue: SlotQueue<ROW>,
    port: Signal<Local, W<4>>,
    extent: Signal<Local, W<64>>,
    with_column: Signal<Local, W<4>>,
    starved: Signal<Local, W<4>>,
    full: Signal<Local, W<4>>,
}

/// Ports that have a second reader.
pub const EXTRA_READERS: usize = 3;

// The ports that the literals below stand for.
const _: () = assert!(SLOT_PORT == 0 && LIST_PORT == 1 && GATHER_PORT == 2);

impl<const ROW: usize> Feeder<ROW> {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            claim: Claim::new(SlotQueue::<ROW>::DEPTH).with_slot_port(config.slot_port()),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Feeder<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, streaming);
        clock!(
            self,
            clock,
            words,
            repeater,
            gatherer,
            claim,
            claimed,
            claimed_slot,
            queue
        );

        self.words.clear.next = self.clear.val();
        self.words.extent.next = self.extents[at::SLOT_STREAM].val();
        ReadClient::link(&mut self.extra_memory[0], &mut self.words.memory);
        self.words.pop.next = self.repeater.pop.val();
        self.repeater.clear.next = self.clear.val();
        self.repeater.blocks.next = self.run.val().get_value_blocks().any();
        self.repeater.offered.next = self.words.valid.val();
        self.repeater.word.next = self.words.word.val();
        self.repeater.advance.next = self.claim.claims.val();

        self.gatherer.clear.next = self.clear.val();
        self.gatherer.list_extent.next = self.extents[at::LIST_STREAM].val();
        self.gatherer.input_extent.next = self.extents[at::INPUT_STREAM].val();
        self.gatherer.output_extent.next = self.extents[at::GATHERED_OUTPUT_STREAM].val();
        self.gatherer.start_extent.next = self.extents[at::START_STREAM].val();
        self.gatherer.partner_extent.next = self.extents[at::PARTNER_STREAM].val();
        self.gatherer.written.next = self.writers[2].written.val();
        ReadClient::link(&mut self.extra_memory[1], &mut self.gatherer.list_memory);
        ReadClient::link(&mut self.extra_memory[2], &mut self.gatherer.memory);
        self.gatherer.skip.next = self.repeater.slot.val().get_value_skip();
        self.gatherer.take.next = self.claim.claims_gather.val();
        self.corrupt.next = self.words.corrupt.val() || self.gatherer.corrupt.val();

        clock!(self, clock, claiming, finishing, summing);
        self.claiming.clear.next = self.clear.val();
        self.claiming.run.next = self.run.val();
        self.claiming.step.next = self.claim.claims_output.val();
        self.finishing.clear.next = self.clear.val();
        self.finishing.run.next = self.run.val();
        self.finishing.step.next = self.finished.val();
        self.summing.clear.next = self.clear.val();
        self.summing.run.next = self.run.val();
        self.summing.step.next = self.summed.val();

        self.port.next = 1.into();
        self.with_column.next = 0.into();
        self.starved.next = 0.into();
        self.full.next = 0.into();
        self.flushed.next = true;
        for p in 0..(ROW / 64) {
            self.readers[p].clock.next = self.clock.val();
            self.readers[p].clear.next = self.clear.val();
            self.readers[p].extent.next = self.extents[at::COLUMN_STREAM + at::NEXT_PORT * p].val();
            ReadClient::link(&mut self.column_memory[p], &mut self.readers[p].memory);
            self.readers[p].take.next = self.claim.claims_columns.val();
            if !self.readers[p].enough.val() {
                self.starved.next = self.starved.val() | self.port.val();
            }
            self.extent.next = self.extents[at::COLUMN_STREAM + at::NEXT_PORT * p].val();
            if self.extent.val().get_value_bursts().any() {
                self.with_column.next = self.with_column.val() | self.port.val();
            }
            self.queue.new_rows[p + 1].next = self.readers[p].row.val();
            self.columns[p].next = self.queue.rows[p + 1].val();

            self.writers[p].clock.next = self.clock.val();
            self.writers[p].clear.next = self.clear.val();
            self.writers[p].extent.next = self.extents[at::OUTPUT_STREAM + at::NEXT_PORT * p].val();
            WriteClient::link(&mut self.output_memory[p], &mut self.writers[p].memory);
            self.writers[p].claim.next =
                self.claim.claims_output.val() && self.claiming.ports.val().get_bit(p);
            self.writers[p].push.next = self.summed.val() && self.summing.ports.val().get_bit(p);
            self.writers[p].row.next = self.sum.val();
            self.writers[p].flush.next = self.flush.val();
            if !self.writers[p].room.val() {
                self.full.next = self.full.val() | self.port.val();
            }
            self.flushed.next = self.flushed.val() && self.writers[p].done.val();
            self.port.next = self.port.val() << 1;
        }
        self.writers[at::GATHER_PORT].push.next =
            self.finished.val() && self.finishing.ports.val().get_bit(at::GATHER_PORT);
        self.writers[at::GATHER_PORT].row.next = self.result.val();
        self.streaming.d.next = self.with_column.val();

        self.claim.clear.next = self.clear.val();
        self.claim.narrow.next = self.run.val().get_value_right().any();
        self.claim.valid.next = self.repeater.valid.val();
        self.claim.slot.next = self.repeater.slot.val();
        self.claim.columns_ready.next = !(self.starved.val() & self.streaming.q.val());
        self.claim.gather_ready.next = self.gatherer.enough.val();
        self.claim.outputs_ready.next = !self.full.val();
        self.claim.issue.next = self.issue.val();
        self.waiting.next = self.claim.waiting.val();

        self.claimed.d.next = self.claim.claims.val();
        self.claimed_slot.d.next = self.repeater.slot.val();
        self.queued.next = self.claimed.q.val();
        self.queue.clear.next = self.clear.val();
        self.queue.push.next = self.claimed.q.val();
        self.queue.new_slot.next = self.claimed_slot.q.val();
        self.queue.new_rows[0].next = self.gatherer.row.val();
        self.queue.issue.next = self.issue.val();
        self.slot.next = self.queue.slot.val();
        self.gathered.next = self.queue.rows[0].val();
    }
}
