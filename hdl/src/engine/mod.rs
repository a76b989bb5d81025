//! The engine: lanes in lockstep, each with its own streams, joined by the operand window.

mod briefing;
mod claim;
mod crossbar;
mod feeder;
mod issuer;
mod muster;
mod orders;
mod repeater;
mod station;
mod switch;
#[cfg(test)]
mod tests;
mod turns;

use briefing::Briefing;
pub use claim::Claim;
pub use crossbar::Crossbar;
pub use feeder::Feeder;
use ilufab_rdf::floorplan::Floorplan;
use ilufab_rdf::program::Stream;
use ilufab_rdf::{Config, latency};
pub use issuer::Issuer;
use muster::Muster;
use orders::Orders;
pub use repeater::Repeater;
use station::Station;
use turns::Turns;

use crate::axi::{AxiMaster, AxiSlave, Bridge};
use crate::inverter::{Funnel, Inverter};
use crate::prelude::*;
use crate::vector::Totals;

/// Runs one pass at a time, as `extents`, `coefficients` and the instruction `run` describe it.
///
/// These must stand from before `start` until it is `ready` again. Its parts lie on several dies,
/// so what joins them here is wiring, or logic for die 0.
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
    /// Its receivers are the stations, of which the first is on die 0, and then the inverter.
    orders: Orders,
    briefing: Briefing<ROW>,
    stations: Vec<Station<ROW>>,
    /// One for each station that is not on die 0.
    bridges: Vec<Bridge>,
    /// The inverter is its last bank.
    crossbar: Crossbar<ROW>,
    funnel: Funnel<ROW>,
    inverter: Inverter<ROW>,
    muster: Muster,
    sums: Totals,
    started: Dff<bool>,
    /// The issue, through a station's register and then as late as the measures.
    #[default(Delay::new(1 + latency::CROSSING))]
    measuring: Delay<bool>,
    /// What a station behind a bridge takes for its pointers.
    tags: Vec<Constant<W<64>>>,
    _sharing: usize,
}

impl<const ROW: usize> Engine<ROW> {
    /// The engine of `config`.
    pub fn new(config: &Config) -> Self {
        let plan = Floorplan::of(config);
        let and_inverter = |dies: &[usize]| [dies, &[plan.inverter]].concat();
        let channels = config.lane_channels() / plan.stations.len();
        let buffers = config.lanes_per_channel * config.block;
        let bridge = |&die: &usize| Bridge::new(die, channels, buffers);
        Self {
            pointers: several(config.buffers() - 1),
            waiting: several(config.buffers() - 1),
            memory: several(config.lane_channels()),
            issuer: Issuer::new(config.lanes),
            orders: Orders::new(&and_inverter(&plan.stations)),
            briefing: Briefing::new(&plan.stations),
            stations: plan.stations.iter().map(|_| Station::new(config)).collect(),
            bridges: Vec::from_iter(plan.stations[plan.unbridged()..].iter().map(bridge)),
            crossbar: Crossbar::spread(config.lanes, &and_inverter(&plan.lanes)),
            funnel: Funnel::new(&plan.lanes, plan.inverter),
            muster: Muster::new(&plan.lanes),
            sums: Totals::new(config.lanes),
            tags: (0..buffers).map(Bridge::tag).collect(),
            _sharing: config.lanes_per_channel,
            ..Self::default()
        }
    }

    fn station_channels(&self) -> usize {
        self.memory.len() / self.stations.len()
    }

    fn unbridged(&self) -> usize {
        self.stations.len() - self.bridges.len()
    }
}

impl<const ROW: usize> Logic for Engine<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, issuer, orders, briefing, crossbar, funnel);
        clock!(self, clock, inverter, muster, sums, started, measuring);

        self.issuer.abort.next = self.abort.val();
        self.issuer.start.next = self.start.val();
        self.issuer.slots.next = self.run.val().get_value_immediate();
        self.issuer.flushed.next =
            self.muster.of_all.val().get_bit(at::LANE_FLUSHED) && self.sums.settled.val();
        self.issuer.quiet.next = self.muster.of_all.val().get_bit(at::LANE_QUIET);
        self.failed.next = self.muster.of_any.val().get_bit(at::LANE_FAILED);
        self.corrupt.next = self.muster.of_any.val().get_bit(at::LANE_CORRUPT);
        self.ready.next = self.issuer.ready.val();
        self.result.next = self.stations[0].result.val();

        self.orders.reset.next = self.reset.val();
        self.orders.clear.next = self.issuer.clear.val();
        self.orders.open.next = self.issuer.open.val();
        self.orders.issue.next = self.issuer.issue.val();
        self.orders.flush.next = self.issuer.flush.val();
        self.issued.next = self.orders.given[0].val().get_bit(at::ORDER_ISSUE);
        self.briefing.run.next = self.run.val();
        self.briefing.coefficients.next = self.coefficients.val();
        for e in 0..self.extents.len() {
            self.briefing.extents[e].next = self.extents[e].val();
        }

        self.started.d.next = self.start.val() && self.ready.val();
        self.measuring.d.next = self.issued.val();
        self.sums.clear.next = self.started.q.val();
        self.sums.issue.next = self.measuring.q.val();
        self.totals.next = self.sums.totals.val();

        for die in 0..self.inverter.offered.len() {
            self.inverter.offered[die].next = false;
            self.inverter.columns[die].next = 0.into();
        }
        for die in 0..self.funnel.die_offered.len() {
            self.inverter.offered[die].next = self.funnel.die_offered[die].val();
            self.inverter.columns[die].next = self.funnel.die_columns[die].val();
        }
        for last in self.stations.len()..self.orders.given.len() {
            self.inverter.clear.next = self.orders.given[last].val().get_bit(at::ORDER_CLEAR);
        }
        for last in self.crossbar.slots.len()..self.crossbar.rows.len() {
            self.inverter.request.next = self.crossbar.requests[last].val();
            self.crossbar.rows[last].next = self.inverter.row.val();
        }

        for s in 0..self.stations.len() {
            self.stations[s].clock.next = self.clock.val();
            self.stations[s].orders.next = self.orders.given[s].val();
            self.stations[s].run.next = self.briefing.given_runs[s].val();
            self.stations[s].coefficients.next = self.briefing.given_coefficients[s].val();
            for e in 0..self.extents.len() {
                self.stations[s].extents[e].next =
                    self.briefing.given_extents[at::STREAMS * s + e].val();
            }
        }

        // Loops of one turn give names to the sizes, since only loop variables can index.
        for n in self.stations.len()..(self.stations.len() + 1) {
            for ports in (ROW / 64)..(ROW / 64 + 1) {
                for first in self.unbridged()..(self.unbridged() + 1) {
                    // Lane `k * n + s` is lane `k` of station `s`.
                    for s in 0..self.stations.len() {
                        for k in 0..self._sharing {
                            self.crossbar.slots[k * n + s].next = self.stations[s].slots[k].val();
                            self.stations[s].bank_requests[k].next =
                                self.crossbar.requests[k * n + s].val();
                            self.crossbar.rows[k * n + s].next =
                                self.stations[s].bank_rows[k].val();
                            self.stations[s].operands[k].next =
                                self.crossbar.operands[k * n + s].val();
                            self.funnel.offered[k * n + s].next = self.stations[s].offered[k].val();
                            self.funnel.columns[k * n + s].next = self.stations[s].pivots[k].val();
                            self.muster.statuses[k * n + s].next =
                                self.stations[s].statuses[k].val();
                            self.muster.measures[k * n + s].next =
                                self.stations[s].measures[k].val();
                            for p in 0..(ROW / 64) {
                                if s < first {
                                    self.stations[s].pointers[k * ports + p].next =
                                        self.pointers[(k * n + s) * ports + p].val();
                                } else {
                                    self.stations[s].pointers[k * ports + p].next =
                                        self.tags[k * ports + p].val();
                                    self.bridges[s - first].pointers[k * ports + p].next =
                                        self.pointers[(k * n + s) * ports + p].val();
                                }
                            }
                        }
                    }
                }
                for l in 0..self.issuer.queued.len() {
                    self.sums.measures[l].next = self.muster.known_measures[l].val();
                    self.issuer.queued[l].next =
                        self.muster.known_statuses[l].val().get_bit(at::LANE_QUEUED);
                    for p in 0..(ROW / 64) {
                        self.waiting[l * ports + p].next = self.issuer.issuing.val()
                            && self.muster.known_statuses[l].val().get_bit(p);
                    }
                }
            }
        }

        for channels in self.station_channels()..(self.station_channels() + 1) {
            for first in self.unbridged()..(self.unbridged() + 1) {
                for s in 0..self.unbridged() {
                    for c in 0..self.station_channels() {
                        AxiMaster::link(
                            &mut self.memory[s * channels + c],
                            &mut self.stations[s].memory[c],
                        );
                    }
                }
                for b in 0..self.bridges.len() {
                    self.bridges[b].clock.next = self.clock.val();
                    self.bridges[b].memory_reset.next =
                        self.orders.given[0].val().get_bit(at::ORDER_RESET);
                    self.bridges[b].station_reset.next =
                        self.orders.given[first + b].val().get_bit(at::ORDER_RESET);
                    for c in 0..self.station_channels() {
                        AxiSlave::join(
                            &mut self.bridges[b].station[c],
                            &mut self.stations[first + b].memory[c],
                        );
                        AxiMaster::link(
                            &mut self.memory[(first + b) * channels + c],
                            &mut self.bridges[b].memory[c],
                        );
                    }
                }
            }
        }
        // AXI wants masters silent at once, and the reset is yet on its way to them.
        if self.orders.resetting.val() {
            for c in 0..self.memory.len() {
                self.memory[c].arvalid.next = false;
                self.memory[c].awvalid.next = false;
                self.memory[c].wvalid.next = false;
            }
        }
    }
}
