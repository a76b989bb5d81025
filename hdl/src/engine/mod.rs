//! The engine: lanes in lockstep, each with its own streams, joined by the operand window.

mod claim;
mod crossbar;
mod feeder;
mod issuer;
mod repeater;
mod station;
#[cfg(test)]
mod tests;
mod turns;

pub use claim::Claim;
pub use crossbar::Crossbar;
pub use feeder::Feeder;
use ilufab_rdf::Config;
use ilufab_rdf::program::Stream;
use issuer::FAR;
pub use issuer::Issuer;
pub use repeater::Repeater;
use station::Station;
use turns::Turns;

use crate::axi::AxiMaster;
use crate::inverter::Inverter;
use crate::prelude::*;
use crate::vector::Totals;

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
    /// The totals of the latest pass, the first in the lowest word.
    pub totals: Signal<Out, W<512>>,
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
    stations: Vec<Station<ROW>>,
    /// The inverter is its last bank, and reads none.
    crossbar: Crossbar<ROW>,
    inverter: Inverter<ROW>,
    sums: Totals,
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
    all_flushed: Signal<Local, bool>,
    all_quiet: Signal<Local, bool>,
    has_failed: Signal<Local, bool>,
    is_corrupt: Signal<Local, bool>,
    is_offered: Signal<Local, bool>,
    pivot: Signal<Local, W<ROW>>,
    _sharing: usize,
}

impl<const ROW: usize> Engine<ROW> {
    /// The engine of `config`.
    pub fn new(config: &Config) -> Self {
        let sharing = config.lanes_per_channel;
        Self {
            pointers: several(config.buffers() - 1),
            waiting: several(config.buffers() - 1),
            memory: several(config.lane_channels()),
            issuer: Issuer::new(config.lanes),
            stations: (0..config.lanes / sharing)
                .map(|_| Station::new(config))
                .collect(),
            crossbar: Crossbar::new(config.lanes + 1),
            sums: Totals::new(config.lanes),
            _sharing: sharing,
            ..Self::default()
        }
    }

    fn station_channels(&self) -> usize {
        self.memory.len() / self.stations.len()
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
            inverter,
            sums,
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
        self.result.next = self.stations[0].result.val();
        self.sums.clear.next = self.start.val() && self.ready.val();
        self.sums.issue.next = self.issue.q.val();
        self.totals.next = self.sums.totals.val();

        self.all_flushed.next = self.sums.settled.val();
        self.all_quiet.next = true;
        self.has_failed.next = false;
        self.is_corrupt.next = false;
        self.is_offered.next = false;
        self.pivot.next = 0.into();
        for s in 0..self.stations.len() {
            self.stations[s].clock.next = self.clock.val();
            self.stations[s].reset.next = self.reset.val();
            self.stations[s].clear.next = self.clear.q.val();
            self.stations[s].open.next = self.open.q.val();
            self.stations[s].issue.next = self.issue.q.val();
            self.stations[s].flush.next = self.flush.q.val();
            self.stations[s].run.next = self.run.val();
            self.stations[s].coefficients.next = self.coefficients.val();
            for e in 0..self.extents.len() {
                self.stations[s].extents[e].next = self.extents[e].val();
            }
            self.all_flushed.next = self.all_flushed.val() && self.stations[s].flushed.val();
            self.all_quiet.next = self.all_quiet.val() && self.stations[s].quiet.val();
            self.has_failed.next = self.has_failed.val() || self.stations[s].failed.val();
            self.is_corrupt.next = self.is_corrupt.val() || self.stations[s].corrupt.val();
            for k in 0..self._sharing {
                self.is_offered.next = self.is_offered.val() || self.stations[s].offered[k].val();
                self.pivot.next = self.pivot.val() | self.stations[s].pivots[k].val();
            }
        }
        self.inverter.clear.next = self.clear.q.val();
        self.inverter.offered.next = self.is_offered.val();
        self.inverter.column.next = self.pivot.val();
        for last in self.issuer.queued.len()..self.crossbar.slots.len() {
            self.crossbar.slots[last].next = 0.into();
            self.inverter.request.next = self.crossbar.requests[last].val();
            self.crossbar.rows[last].next = self.inverter.row.val();
        }
        self.flushed.d.next = self.all_flushed.val();
        self.quiet.d.next = self.all_quiet.val();
        self.any_failed.d.next = self.has_failed.val();
        self.failed.next = self.any_failed.q.val();
        self.any_corrupt.d.next = self.is_corrupt.val() && self.open.q.val();
        self.corrupt.next = self.any_corrupt.q.val();

        // Loops of one turn give names to the sizes, since only loop variables can index.
        for channels in self.station_channels()..(self.station_channels() + 1) {
            for s in 0..self.stations.len() {
                for c in 0..self.station_channels() {
                    AxiMaster::link(
                        &mut self.memory[s * channels + c],
                        &mut self.stations[s].memory[c],
                    );
                }
            }
        }
        // Lane `k * n + s` is lane `k` of station `s`.
        for ports in (ROW / 64)..(ROW / 64 + 1) {
            for n in self.stations.len()..(self.stations.len() + 1) {
                for s in 0..self.stations.len() {
                    for k in 0..self._sharing {
                        self.issuer.queued[k * n + s].next = self.stations[s].queued[k].val();
                        self.sums.measures[k * n + s].next = self.stations[s].measures[k].val();
                        self.crossbar.slots[k * n + s].next = self.stations[s].slots[k].val();
                        self.crossbar.rows[k * n + s].next = self.stations[s].bank_rows[k].val();
                        self.stations[s].bank_requests[k].next =
                            self.crossbar.requests[k * n + s].val();
                        self.stations[s].operands[k].next = self.crossbar.operands[k * n + s].val();
                        for p in 0..(ROW / 64) {
                            self.stations[s].pointers[k * ports + p].next =
                                self.pointers[(k * n + s) * ports + p].val();
                            self.waiting[(k * n + s) * ports + p].next = self.issuer.issuing.val()
                                && self.stations[s].waiting[k].val().get_bit(p);
                        }
                    }
                }
            }
        }
    }
}
