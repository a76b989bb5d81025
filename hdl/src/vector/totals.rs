use ilufab_rdf::fused::TOTALS;
use ilufab_rdf::latency;

use super::tail::MEASURED;
use crate::float::Adder;
use crate::prelude::*;

// A total is chosen, added to and stored before its next turn.
const _: () = assert!(TOTALS == 1 + latency::ADD + 1);

/// Adds up the lanes' measures in a tree, and each slot's sum to the next of the totals in turn.
///
/// The turn goes by slots and not by cycles, so no bit depends on a stall.
#[derive(LogicBlock, SmartDefault)]
pub struct Totals {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Zeroes the totals, before a pass.
    pub clear: Signal<In, bool>,
    /// The lanes take a slot in this cycle.
    pub issue: Signal<In, bool>,
    /// Each lane's measure, [`MEASURED`] cycles after its slot's issue.
    pub measures: Vec<Signal<In, W<64>>>,
    /// Every issued slot is in the totals.
    pub settled: Signal<Out, bool>,
    /// The totals, the first in the lowest word.
    pub totals: Signal<Out, W<512>>,
    /// The tree's root is node 0, and node `n` adds nodes `2 n + 1` and `2 n + 2`.
    nodes: Vec<Signal<Local, W<64>>>,
    leaves: Vec<Dff<W<64>>>,
    tree: Vec<Adder>,
    /// Whether a slot's sum leaves the tree in the next cycle.
    #[default(Delay::new(1))]
    arriving: Delay<bool>,
    turn: Dff<W<3>>,
    addend: Dff<W<64>>,
    adder: Adder,
    /// A bit for the total that the adder's sum goes to.
    #[default(Delay::new(1 + latency::ADD))]
    storing: Delay<W<8>>,
    #[default(several(TOTALS))]
    sums: Vec<Dff<W<64>>>,
    cycles_left: Dff<W<8>>,
    #[default(constant(0))]
    cycles: Constant<W<8>>,
    chosen: Signal<Local, W<8>>,
}

impl Totals {
    /// The totals of `lanes` lanes.
    pub fn new(lanes: usize) -> Self {
        let width = lanes.next_power_of_two();
        let at_root = MEASURED + 1 + width.ilog2() as usize * latency::ADD;
        Self {
            measures: several(lanes),
            nodes: several(2 * width - 1),
            leaves: several(lanes),
            tree: several(width - 1),
            arriving: Delay::new(at_root - 1),
            cycles: constant(at_root + latency::ADD),
            ..Self::default()
        }
    }
}

impl Logic for Totals {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turn, addend, cycles_left);
        clock!(self, clock, arriving, adder, storing);

        for n in 0..self.nodes.len() {
            self.nodes[n].next = 0.into();
        }
        for first in self.tree.len()..(self.tree.len() + 1) {
            for l in 0..self.leaves.len() {
                self.leaves[l].clock.next = self.clock.val();
                self.leaves[l].d.next = self.measures[l].val();
                self.nodes[first + l].next = self.leaves[l].q.val();
            }
        }
        for n in 0..self.tree.len() {
            self.nodes[n].next = self.tree[n].sum.val();
        }
        for n in 0..self.tree.len() {
            self.tree[n].clock.next = self.clock.val();
            self.tree[n].a.next = self.nodes[2 * n + 1].val();
            self.tree[n].b.next = self.nodes[2 * n + 2].val();
        }

        self.arriving.d.next = self.issue.val();
        self.chosen.next = bit_cast::<8, 1>(self.arriving.q.val()) << self.turn.q.val();
        self.turn.d.next = self.turn.q.val() + bit_cast::<3, 1>(self.arriving.q.val());
        self.storing.d.next = self.chosen.val();
        self.adder.a.next = self.addend.q.val();
        self.adder.b.next = self.nodes[0].val();
        self.totals.next = 0.into();
        for t in 0..self.sums.len() {
            self.sums[t].clock.next = self.clock.val();
            self.sums[t].d.next = self.sums[t].q.val();
            if self.chosen.val().get_bit(t) {
                self.addend.d.next = self.sums[t].q.val();
            }
            if self.storing.q.val().get_bit(t) {
                self.sums[t].d.next = self.adder.sum.val();
            }
            if self.clear.val() {
                self.sums[t].d.next = 0.into();
            }
            self.totals.next =
                self.totals.val() | (self.sums[t].q.val().get_bits::<512>(0) << (at::WORD * t));
        }

        self.settled.next = !self.cycles_left.q.val().any();
        if self.issue.val() {
            self.cycles_left.d.next = self.cycles.val();
        } else if !self.settled.val() {
            self.cycles_left.d.next = self.cycles_left.q.val() - 1;
        }
        if self.clear.val() {
            self.turn.d.next = 0.into();
        }
    }
}
