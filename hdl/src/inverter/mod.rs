//! The inverter, which all lanes share: [Gauss-Jordan elimination](ilufab_rdf::blockwise::invert) on
//! a column each cycle, with an [`Exchange`] and an [`Elimination`] for each column of a block.
//!
//! Between them a block is its columns in consecutive cycles, of which `first` marks the first.

mod collector;
mod elimination;
mod exchange;
mod funnel;
mod inverses;
mod merge;
mod pivot_search;
mod row_update;
mod tap;
#[cfg(test)]
mod tests;

use collector::Collector;
use elimination::Elimination;
use exchange::Exchange;
pub use funnel::Funnel;
use ilufab_rdf::floorplan::DIES;
use inverses::Inverses;
pub use tap::Tap;

use crate::prelude::*;

/// A double, the logarithm of the largest term summed into it, and the row that it came in.
type Entry = W<81>;

/// Inverts a block for each step, and keeps the latest inverses as a bank of the window.
///
/// A block's last column can be asked for [`Self::latency`] cycles after it was offered.
#[derive(LogicBlock, SmartDefault)]
pub struct Inverter<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Forgets the blocks under way, and starts the ring of inverses over.
    pub clear: Signal<In, bool>,
    /// For each die of lanes, whether it has a block's next column.
    #[default(several(DIES))]
    pub offered: Vec<Signal<In, bool>>,
    /// That column, or zero.
    #[default(several(DIES))]
    pub columns: Vec<Signal<In, W<ROW>>>,
    /// A slot word with the address to read.
    pub request: Signal<In, W<64>>,
    /// The column of an inverse that was read, as from a lane's bank.
    pub row: Signal<Out, W<ROW>>,
    collector: Collector<ROW>,
    #[default((0..ROW / 64).map(|k| Exchange::new(ROW / 64, k)).collect())]
    exchanges: Vec<Exchange>,
    #[default((0..ROW / 64).map(|k| Elimination::new(ROW / 64, k)).collect())]
    eliminations: Vec<Elimination>,
    #[default(Inverses::new(Self::latency() - Inverses::<ROW>::LATENCY))]
    inverses: Inverses<ROW>,
    is_offered: Signal<Local, bool>,
    column: Signal<Local, W<ROW>>,
    first: Signal<Local, bool>,
    #[default(several(ROW / 64))]
    entries: Vec<Signal<Local, Entry>>,
}

impl<const ROW: usize> Inverter<ROW> {
    /// Cycles from a block's last column to a request that sees any column of its inverse.
    pub fn latency() -> usize {
        let stage = |k| Exchange::latency(ROW / 64, k) + Elimination::latency(k);
        let stages: usize = (0..ROW / 64).map(stage).sum();
        Collector::<ROW>::LATENCY + stages + Inverses::<ROW>::LATENCY
    }
}

impl<const ROW: usize> Logic for Inverter<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, collector, inverses);
        self.collector.clear.next = self.clear.val();
        self.is_offered.next = false;
        self.column.next = 0.into();
        for die in 0..self.offered.len() {
            self.is_offered.next = self.is_offered.val() || self.offered[die].val();
            self.column.next = self.column.val() | self.columns[die].val();
        }
        self.collector.offered.next = self.is_offered.val();
        self.collector.column.next = self.column.val();
        self.first.next = self.collector.first.val();
        for i in 0..(ROW / 64) {
            self.entries[i].next = self.collector.entries[i].val();
        }
        for k in 0..(ROW / 64) {
            self.exchanges[k].clock.next = self.clock.val();
            self.exchanges[k].first.next = self.first.val();
            self.eliminations[k].clock.next = self.clock.val();
            self.eliminations[k].first.next = self.exchanges[k].next_first.val();
            self.first.next = self.eliminations[k].next_first.val();
            for i in 0..(ROW / 64) {
                self.exchanges[k].entries[i].next = self.entries[i].val();
                self.eliminations[k].entries[i].next = self.exchanges[k].next_entries[i].val();
                self.entries[i].next = self.eliminations[k].next_entries[i].val();
            }
        }
        self.inverses.clear.next = self.clear.val();
        self.inverses.first.next = self.first.val();
        for i in 0..(ROW / 64) {
            self.inverses.entries[i].next = self.entries[i].val();
        }
        self.inverses.request.next = self.request.val();
        self.row.next = self.inverses.row.val();
    }
}
