use ilufab_rdf::memory::ADDRESS_BITS;

use super::{Unpacker, WordReader};
use crate::axi::ReadClient;
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum GatherStep {
    Fetch,
    Await,
    Ask,
}

/// Follows a gather list, at best an entry every three cycles, and gives the beats as one stream.
///
/// AXI does not order a read after a write, so a run of the output waits until `written`, a count
/// of acknowledged beats, covers it. Rows are taken as from an [`Unpacker`].
#[derive(LogicBlock, SmartDefault)]
pub struct Gatherer<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Starts the stream over.
    pub clear: Signal<In, bool>,
    /// Where the gather list lies.
    pub list_extent: Signal<In, W<64>>,
    /// Where the sweep's input lies.
    pub input_extent: Signal<In, W<64>>,
    /// Where its output lies.
    pub output_extent: Signal<In, W<64>>,
    /// Where the rows' starts lie.
    pub start_extent: Signal<In, W<64>>,
    /// Where their partners lie.
    pub partner_extent: Signal<In, W<64>>,
    /// Beats of the output that memory has acknowledged.
    pub written: Signal<In, Address>,
    /// The reads of the list.
    pub list_memory: ReadClient,
    /// The reads of what it lists.
    pub memory: ReadClient,
    /// The next entry has the wrong parity.
    pub corrupt: Signal<Out, bool>,
    /// Words to drop before the next row.
    pub skip: Signal<In, W<5>>,
    /// A whole row is there to take.
    pub enough: Signal<Out, bool>,
    /// Takes the next row.
    pub take: Signal<In, bool>,
    /// The row taken last.
    pub row: Signal<Out, W<N>>,
    #[default(WordReader::slow())]
    list: WordReader,
    unpacker: Unpacker<N>,
    step: Dff<GatherStep>,
    address: Dff<Address>,
    beats: Dff<W<4>>,
    awaited: Dff<Address>,
    entry: Signal<Local, W<64>>,
    vector: Signal<Local, W<64>>,
}

impl<const N: usize> Logic for Gatherer<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, step, address, beats, awaited);
        clock!(self, clock, list, unpacker);
        self.list.clear.next = self.clear.val();
        self.list.extent.next = self.list_extent.val();
        ReadClient::link(&mut self.list_memory, &mut self.list.memory);
        self.corrupt.next = self.list.corrupt.val();

        self.entry.next = self.list.word.val();
        self.vector.next = self.input_extent.val();
        if self.entry.val().get_value_from_output().any() {
            self.vector.next = self.output_extent.val();
        } else if self
            .entry
            .val()
            .get_value_gather_side()
            .get_bit(at::START_SIDE)
        {
            self.vector.next = self.start_extent.val();
        } else if self.entry.val().get_value_gather_side().any() {
            self.vector.next = self.partner_extent.val();
        }
        self.list.pop.next = false;
        self.memory.valid.next = false;
        self.memory.address.next = self.address.q.val();
        self.memory.beats.next = self.beats.q.val();
        self.unpacker.reserve.next = 0.into();
        match self.step.q.val() {
            GatherStep::Fetch => {
                self.beats.d.next = self.entry.val().get_value_beats();
                self.address.d.next =
                    self.vector.val().get_value_start() + self.entry.val().get_value_beat();
                self.awaited.d.next = 0.into();
                if self.entry.val().get_value_from_output().any() {
                    self.awaited.d.next = self.entry.val().get_value_beat()
                        + self
                            .entry
                            .val()
                            .get_value_beats()
                            .get_bits::<ADDRESS_BITS>(0);
                }
                self.list.pop.next = self.list.valid.val();
                if self.list.valid.val() && self.entry.val().get_value_beats().any() {
                    self.step.d.next = GatherStep::Await;
                }
            }
            GatherStep::Await => {
                if self.written.val() >= self.awaited.q.val() {
                    self.step.d.next = GatherStep::Ask;
                }
            }
            GatherStep::Ask => {
                self.memory.valid.next = self.unpacker.room.val();
                if self.memory.valid.val() && self.memory.ready.val() {
                    self.unpacker.reserve.next = self.beats.q.val();
                    self.step.d.next = GatherStep::Fetch;
                }
            }
        }

        self.unpacker.arrives.next = self.memory.arrives.val();
        self.unpacker.beat.next = self.memory.beat.val();
        self.unpacker.skip.next = self.skip.val();
        self.unpacker.take.next = self.take.val();
        self.enough.next = self.unpacker.enough.val();
        self.row.next = self.unpacker.row.val();

        self.unpacker.clear.next = self.clear.val();
        if self.clear.val() {
            self.step.d.next = GatherStep::Fetch;
        }
    }
}
