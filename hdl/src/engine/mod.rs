//! The engine: lanes in lockstep, each with its own streams, joined by the operand window.

mod claim;
mod crossbar;
mod feeder;
mod issuer;
mod repeater;
#[cfg(test)]
mod tests;

pub use claim::Claim;
pub use crossbar::Crossbar;
use feeder::EXTRA_READERS;
pub use feeder::Feeder;
use ilufab_rdf::Config;
use ilufab_rdf::program::Stream;
use issuer::FAR;
pub use issuer::Issuer;
pub use repeater::Repeater;

use crate::axi::{AxiMaster, Channel, ReadClient, WriteClient};
use crate::lane::Lane;
use crate::prelude::*;

/// Runs one pass at a time, as `extents`, `coefficients` and the instruction `run` describe it.
///
/// These must stand from before `start` until it is `ready` again.
#[derive(LogicBlock, SmartDefault)]
pub struct Engine<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// Ends the pass, once its open bursts are done.
    pub abort: Signal<In, bool>,
    /// For each buffer of the lanes, its byte address.
    pub pointers: Vec<Signal<In, W<64>>>,
    /// For each `Stream` of the pass, the instruction that says where it lies.
    #[default(several(Stream::COUNT))]
    pub extents: Vec<Signal<In, W<64>>>,
    /// The factors of a vector update, a word for each port.
    pub coefficients: Signal<In, W<ROW>>,
    /// The pass's `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// Begins a pass, if `ready`.
    pub start: Signal<In, bool>,
    /// No pass is under way, and all results are in memory.
    pub ready: Signal<Out, bool>,
    /// Lane 0's latest result.
    pub result: Signal<Out, W<ROW>>,
    /// The lanes take a slot in this cycle.
    pub issued: Signal<Out, bool>,
    /// For each buffer, whether it holds its lane up.
    pub waiting: Vec<Signal<Out, bool>>,
    /// A channel got an error response.
    pub failed: Signal<Out, bool>,
    /// A slot word or a gather entry has the wrong parity.
    pub corrupt: Signal<Out, bool>,
    /// The lanes' channels.
    pub memory: Vec<AxiMaster>,
    issuer: Issuer,
    feeders: Vec<Feeder<ROW>>,
    lanes: Vec<Lane<ROW>>,
    crossbar: Crossbar<ROW>,
    channels: Vec<Channel>,
    #[default(Delay::new(FAR))]
    issue: Delay<bool>,
    #[default(Delay::new(FAR))]
    clear: Delay<bool>,
    #[default(Delay::new(FAR))]
    open: Delay<bool>,
    #[default(Delay::new(FAR))]
    flush: Delay<bool>,
    #[default(Delay::new(FAR))]
    flushed: Delay<bool>,
    #[default(Delay::new(FAR))]
    quiet: Delay<bool>,
    #[default(Delay::new(FAR))]
    any_failed: Delay<bool>,
    #[default(Delay::new(FAR))]
    any_corrupt: Delay<bool>,
    all: Signal<Local, bool>,
    any: Signal<Local, bool>,
    _sharing: usize,
}

impl<const ROW: usize> Engine<ROW> {
    /// The engine of `config`.
    pub fn new(config: &Config) -> Self {
        let sharing = config.lanes_per_channel;
        let channel = |index: usize| {
            let readers = 1 + usize::from(index % config.block < EXTRA_READERS);
            Channel::new(readers * sharing, sharing)
        };
        Self {
            pointers: several(config.buffers() - 1),
            waiting: several(config.buffers() - 1),
            memory: several(config.channels() - 1),
            issuer: Issuer::new(config.lanes),
            feeders: several(config.lanes),
            lanes: (0..config.lanes).map(|_| Lane::new(config)).collect(),
            crossbar: Crossbar::new(config.lanes),
            channels: (0..config.channels() - 1).map(channel).collect(),
            _sharing: sharing,
            ..Self::default()
        }
    }

    fn groups(&self) -> usize {
        self.lanes.len() / self._sharing
    }
}

impl<const ROW: usize> Logic for Engine<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self,
            clock,
            issuer,
            crossbar,
            issue,
            clear,
            open,
            flush,
            flushed,
            quiet,
            any_failed,
            any_corrupt
        );

        self.issuer.abort.next = self.abort.val();
        self.issuer.start.next = self.start.val();
        self.issuer.slots.next = self.run.val().get_value_immediate();
        self.issuer.flushed.next = self.flushed.q.val();
        self.issuer.quiet.next = self.quiet.q.val();
        self.issue.d.next = self.issuer.issue.val();
        self.clear.d.next = self.issuer.clear.val();
        self.open.d.next = self.issuer.open.val();
        self.flush.d.next = self.issuer.flush.val();
        self.ready.next = self.issuer.ready.val();
        self.issued.next = self.issue.q.val();
        self.result.next = self.lanes[0].result.val();

        self.all.next = true;
        self.any.next = false;
        for l in 0..self.lanes.len() {
            self.feeders[l].clock.next = self.clock.val();
            self.feeders[l].clear.next = self.clear.q.val();
            self.feeders[l].flush.next = self.flush.q.val();
            self.feeders[l].issue.next = self.issue.q.val();
            self.feeders[l].run.next = self.run.val();
            for s in 0..self.extents.len() {
                self.feeders[l].extents[s].next = self.extents[s].val();
            }
            self.feeders[l].finished.next = self.lanes[l].finished.val();
            self.feeders[l].result.next = self.lanes[l].result.val();
            self.issuer.queued[l].next = self.feeders[l].queued.val();
            self.all.next = self.all.val() && self.feeders[l].flushed.val();
            self.any.next = self.any.val() || self.feeders[l].corrupt.val();

            self.lanes[l].clock.next = self.clock.val();
            self.lanes[l].clear.next = self.clear.q.val();
            self.lanes[l].run.next = self.run.val();
            self.lanes[l].coefficients.next = self.coefficients.val();
            self.lanes[l].slot.next = self.feeders[l].slot.val();
            self.lanes[l].gathered.next = self.feeders[l].gathered.val();
            for p in 0..(ROW / 64) {
                self.lanes[l].columns[p].next = self.feeders[l].columns[p].val();
            }

            self.crossbar.slots[l].next = self.feeders[l].slot.val();
            self.lanes[l].bank_request.next = self.crossbar.requests[l].val();
            self.crossbar.rows[l].next = self.lanes[l].bank_row.val();
            self.lanes[l].operand.next = self.crossbar.operands[l].val();
        }
        self.flushed.d.next = self.all.val();
        self.any_corrupt.d.next = self.any.val() && self.open.q.val();
        self.corrupt.next = self.any_corrupt.q.val();

        self.all.next = true;
        self.any.next = false;
        for c in 0..self.channels.len() {
            self.channels[c].clock.next = self.clock.val();
            self.channels[c].reset.next = self.reset.val();
            self.channels[c].open.next = self.open.q.val();
            AxiMaster::link(&mut self.memory[c], &mut self.channels[c].bus);
            self.all.next = self.all.val() && self.channels[c].quiet.val();
            self.any.next = self.any.val() || self.channels[c].failed.val();
        }
        self.quiet.d.next = self.all.val();
        self.any_failed.d.next = self.any.val();
        self.failed.next = self.any_failed.q.val();

        // Loops of one turn give names to the sizes, since only loop variables can index.
        // Lane `k * groups + g` is client `k` of the channels of group `g`.
        for ports in (ROW / 64)..(ROW / 64 + 1) {
            for groups in (self.groups())..(self.groups() + 1) {
                for sharing in (self._sharing)..(self._sharing + 1) {
                    for k in 0..self._sharing {
                        for g in 0..self.groups() {
                            for p in 0..(ROW / 64) {
                                self.waiting[(k * groups + g) * ports + p].next =
                                    self.issuer.issuing.val()
                                        && self.feeders[k * groups + g].waiting.val().get_bit(p);
                                self.channels[g * ports + p].read_bases[k].next =
                                    self.pointers[(k * groups + g) * ports + p].val();
                                self.channels[g * ports + p].write_bases[k].next =
                                    self.pointers[(k * groups + g) * ports + p].val();
                                ReadClient::join(
                                    &mut self.feeders[k * groups + g].column_memory[p],
                                    &mut self.channels[g * ports + p].readers[k],
                                );
                                WriteClient::join(
                                    &mut self.feeders[k * groups + g].output_memory[p],
                                    &mut self.channels[g * ports + p].writers[k],
                                );
                            }
                            for p in 0..EXTRA_READERS {
                                self.channels[g * ports + p].read_bases[sharing + k].next =
                                    self.pointers[(k * groups + g) * ports + p].val();
                                ReadClient::join(
                                    &mut self.feeders[k * groups + g].extra_memory[p],
                                    &mut self.channels[g * ports + p].readers[sharing + k],
                                );
                            }
                        }
                    }
                }
            }
        }
    }
}
