use ilufab_rdf::Config;
use ilufab_rdf::program::Stream;

use super::Feeder;
use crate::axi::{AxiMaster, Channel, ReadClient, WriteClient};
use crate::inverter::Tap;
use crate::lane::Lane;
use crate::prelude::*;
use crate::vector::{Tail, VectorMemory};

/// A set of channels with the lanes that share them, each with its streams, vector memory and tail.
///
/// Ports that are vectors have an element for each lane. A channel's read clients are each lane's
/// column, then each lane's other stream of that port. If [ports are paired](Config::pairs_ports),
/// port 0 has no channel: its column is a guest on port 1's, and the slot words on port 2's.
/// The vector memory serves the gathers, as its reader 0, and every port but 0.
#[derive(LogicBlock, SmartDefault)]
pub struct Station<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Reset and control, from `at::ORDER_RESET` up. They act a cycle later.
    pub orders: Signal<In, W<5>>,
    /// The pass's `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// For each `Stream` of the pass, the instruction that says where it lies.
    #[default(several(Stream::COUNT))]
    pub extents: Vec<Signal<In, W<64>>>,
    /// The factors of a vector update, a word for each port.
    pub coefficients: Signal<In, W<ROW>>,
    /// For each port of each lane, its buffer's byte address.
    pub pointers: Vec<Signal<In, W<64>>>,
    /// The lane's status of a cycle ago: see `at::LANE_QUEUED`.
    pub statuses: Vec<Signal<Out, W<9>>>,
    /// The issued slot word, or zero.
    pub slots: Vec<Signal<Out, W<64>>>,
    /// A slot word of any lane, with the address to read in this one's bank.
    pub bank_requests: Vec<Signal<In, W<64>>>,
    /// What the bank has read.
    pub bank_rows: Vec<Signal<Out, W<ROW>>>,
    /// The slot's operand, from any bank.
    pub operands: Vec<Signal<In, W<ROW>>>,
    /// The slot's dot product, or zero.
    pub measures: Vec<Signal<Out, W<64>>>,
    /// The lane has a column for the inverter.
    pub offered: Vec<Signal<Out, bool>>,
    /// That column, or zero.
    pub pivots: Vec<Signal<Out, W<ROW>>>,
    /// The first lane's latest result.
    pub result: Signal<Out, W<ROW>>,
    /// The channels.
    pub memory: Vec<AxiMaster>,
    order: Dff<W<5>>,
    reported: Vec<Dff<W<9>>>,
    feeders: Vec<Feeder<ROW>>,
    lanes: Vec<Lane<ROW>>,
    tails: Vec<Tail<ROW>>,
    taps: Vec<Tap<ROW>>,
    vectors: Vec<VectorMemory>,
    channels: Vec<Channel>,
    clear: Signal<Local, bool>,
    open: Signal<Local, bool>,
    quiet: Signal<Local, bool>,
    failed: Signal<Local, bool>,
    status: Signal<Local, W<9>>,
    /// 1 if ports are paired, and else 0.
    _paired: usize,
}

impl<const ROW: usize> Station<ROW> {
    /// A station of `config`.
    pub fn new(config: &Config) -> Self {
        let (sharing, paired) = (config.lanes_per_channel, usize::from(config.pairs_ports()));
        let channel = |port: usize| {
            let readers = 1 + usize::from(port < super::feeder::EXTRA_READERS) + paired;
            let writers = 1 + usize::from(port == 1) * paired;
            Channel::new(readers * sharing, writers * sharing)
        };
        let vectors = |_| VectorMemory::new(config.block, config.block - 1);
        Self {
            pointers: several(sharing * config.block),
            statuses: several(sharing),
            reported: several(sharing),
            slots: several(sharing),
            bank_requests: several(sharing),
            bank_rows: several(sharing),
            operands: several(sharing),
            measures: several(sharing),
            offered: several(sharing),
            pivots: several(sharing),
            memory: several(config.block - paired),
            feeders: (0..sharing).map(|_| Feeder::new(config)).collect(),
            lanes: (0..sharing).map(|_| Lane::new(config)).collect(),
            tails: several(sharing),
            taps: several(sharing),
            vectors: (0..sharing).map(vectors).collect(),
            channels: (paired..config.block).map(channel).collect(),
            _paired: paired,
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Station<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, order);
        self.order.d.next = self.orders.val();
        self.clear.next = self.order.q.val().get_bit(at::ORDER_CLEAR);
        self.open.next = self.order.q.val().get_bit(at::ORDER_OPEN);

        self.quiet.next = true;
        self.failed.next = false;
        for c in 0..self.channels.len() {
            self.channels[c].clock.next = self.clock.val();
            self.channels[c].reset.next = self.order.q.val().get_bit(at::ORDER_RESET);
            self.channels[c].open.next = self.open.val();
            AxiMaster::link(&mut self.memory[c], &mut self.channels[c].bus);
            self.quiet.next = self.quiet.val() && self.channels[c].quiet.val();
            self.failed.next = self.failed.val() || self.channels[c].failed.val();
        }

        self.result.next = self.lanes[0].result.val();
        for k in 0..self.lanes.len() {
            self.feeders[k].clock.next = self.clock.val();
            self.feeders[k].clear.next = self.clear.val();
            self.feeders[k].flush.next = self.order.q.val().get_bit(at::ORDER_FLUSH);
            self.feeders[k].issue.next = self.order.q.val().get_bit(at::ORDER_ISSUE);
            self.feeders[k].run.next = self.run.val();
            for s in 0..self.extents.len() {
                self.feeders[k].extents[s].next = self.extents[s].val();
            }
            self.feeders[k].finished.next = self.lanes[k].finished.val();
            self.feeders[k].result.next = self.lanes[k].result.val();
            self.feeders[k].summed.next = self.tails[k].summed.val();
            self.feeders[k].sum.next = self.tails[k].sum.val();
            self.slots[k].next = self.feeders[k].slot.val();

            self.reported[k].clock.next = self.clock.val();
            self.status.next = self.feeders[k].waiting.val().get_bits::<9>(0);
            if self.feeders[k].queued.val() {
                self.status.next = self.status.val() | (1 << at::LANE_QUEUED);
            }
            if self.feeders[k].flushed.val() {
                self.status.next = self.status.val() | (1 << at::LANE_FLUSHED);
            }
            if self.quiet.val() && self.vectors[k].quiet.val() {
                self.status.next = self.status.val() | (1 << at::LANE_QUIET);
            }
            if self.failed.val() {
                self.status.next = self.status.val() | (1 << at::LANE_FAILED);
            }
            if self.feeders[k].corrupt.val() && self.open.val() {
                self.status.next = self.status.val() | (1 << at::LANE_CORRUPT);
            }
            self.reported[k].d.next = self.status.val();
            self.statuses[k].next = self.reported[k].q.val();

            self.lanes[k].clock.next = self.clock.val();
            self.lanes[k].clear.next = self.clear.val();
            self.lanes[k].run.next = self.run.val();
            self.lanes[k].coefficients.next = self.coefficients.val();
            self.lanes[k].slot.next = self.feeders[k].slot.val();
            self.lanes[k].gathered.next = self.feeders[k].gathered.val();
            for p in 0..(ROW / 64) {
                self.lanes[k].columns[p].next = self.feeders[k].columns[p].val();
            }
            self.lanes[k].bank_request.next = self.bank_requests[k].val();
            self.bank_rows[k].next = self.lanes[k].bank_row.val();
            self.lanes[k].operand.next = self.operands[k].val();

            self.tails[k].clock.next = self.clock.val();
            self.tails[k].slot.next = self.feeders[k].slot.val();
            self.tails[k].gathered.next = self.feeders[k].gathered.val();
            self.tails[k].operand.next = self.operands[k].val();
            self.tails[k].result.next = self.lanes[k].result.val();
            self.measures[k].next = self.tails[k].measure.val();

            self.taps[k].clock.next = self.clock.val();
            self.taps[k].run.next = self.run.val();
            self.taps[k].slot.next = self.feeders[k].slot.val();
            self.taps[k].result.next = self.lanes[k].result.val();
            self.offered[k].next = self.taps[k].offered.val();
            self.pivots[k].next = self.taps[k].column.val();

            self.vectors[k].clock.next = self.clock.val();
            self.vectors[k].open.next = self.open.val();
            ReadClient::join(
                &mut self.feeders[k].extra_memory[at::GATHER_PORT],
                &mut self.vectors[k].readers[0],
            );
            for p in 1..(ROW / 64) {
                ReadClient::join(
                    &mut self.feeders[k].column_memory[p],
                    &mut self.vectors[k].readers[p],
                );
                WriteClient::join(
                    &mut self.feeders[k].output_memory[p],
                    &mut self.vectors[k].writers[p - 1],
                );
            }
        }

        // Loops of one turn give names to the sizes, since only loop variables can index.
        for ports in (ROW / 64)..(ROW / 64 + 1) {
            for lanes in self.lanes.len()..(self.lanes.len() + 1) {
                for paired in self._paired..(self._paired + 1) {
                    for k in 0..self.lanes.len() {
                        // A guest comes after its host's own streams.
                        self.channels[0].read_bases[k + 2 * paired].next =
                            self.pointers[k * ports].val();
                        self.channels[0].write_bases[k + paired].next =
                            self.pointers[k * ports].val();
                        self.channels[paired].read_bases[lanes + k + paired].next =
                            self.pointers[k * ports + at::GATHER_PORT * paired].val();
                        ReadClient::join(
                            &mut self.feeders[k].column_memory[0],
                            &mut self.channels[0].readers[k + 2 * paired],
                        );
                        WriteClient::join(
                            &mut self.feeders[k].output_memory[0],
                            &mut self.channels[0].writers[k + paired],
                        );
                        ReadClient::join(
                            &mut self.feeders[k].extra_memory[0],
                            &mut self.channels[paired].readers[lanes + k + paired],
                        );
                        for p in 1..(ROW / 64) {
                            self.channels[p - paired].read_bases[k].next =
                                self.pointers[k * ports + p].val();
                            self.channels[p - paired].write_bases[k].next =
                                self.pointers[k * ports + p].val();
                            ReadClient::join(
                                &mut self.vectors[k].board_reads[p],
                                &mut self.channels[p - paired].readers[k],
                            );
                            WriteClient::join(
                                &mut self.vectors[k].board_writes[p - 1],
                                &mut self.channels[p - paired].writers[k],
                            );
                        }
                        for p in 1..(at::GATHER_PORT + 1) {
                            self.channels[p - paired].read_bases[lanes + k].next =
                                self.pointers[k * ports + p].val();
                        }
                        ReadClient::join(
                            &mut self.feeders[k].extra_memory[1],
                            &mut self.channels[1 - paired].readers[lanes + k],
                        );
                        ReadClient::join(
                            &mut self.vectors[k].board_reads[0],
                            &mut self.channels[at::GATHER_PORT - paired].readers[lanes + k],
                        );
                    }
                }
            }
        }
    }
}
