use ilufab_rdf::blockwise::NOISE_GAP;

use super::Entry;
use crate::prelude::*;

/// Finds the row that gives the largest term of a determinant its entry of the first column.
///
/// It takes a column each cycle, and answers [`Self::latency`] cycles after the first. A term is a
/// sum of logarithms, above which it counts its entries that are neither zero nor noise.
#[derive(LogicBlock, SmartDefault)]
pub struct PivotSearch {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// A column.
    pub entries: Vec<Signal<In, Entry>>,
    /// The row. Of equal terms the first row's wins.
    pub row: Signal<Out, W<2>>,
    /// Its term has no entry that is zero, noise or not finite.
    pub found: Signal<Out, bool>,
    logs: Vec<Dff<W<20>>>,
    /// For each term and column, where its entry is in `packed`, and its sum up to that column.
    offsets: Vec<Constant<W<7>>>,
    sums: Vec<Dff<W<20>>>,
    /// For each term, its first row, inverted.
    leads: Vec<Constant<W<22>>>,
    /// The tree's root is node 0, and node `n` is the larger of nodes `2 n + 1` and `2 n + 2`.
    nodes: Vec<Signal<Local, W<22>>>,
    larger: Vec<Dff<W<22>>>,
    #[default(constant(NOISE_GAP))]
    noise: Constant<W<20>>,
    #[default(constant(0))]
    order: Constant<W<3>>,
    value: Signal<Local, W<64>>,
    log: Signal<Local, W<20>>,
    terms: Signal<Local, W<20>>,
    margin: Signal<Local, W<20>>,
    packed: Signal<Local, W<80>>,
    sum: Signal<Local, W<20>>,
}

/// The rows of each term of a determinant, column by column.
fn terms(order: usize) -> Vec<Vec<usize>> {
    (0..order).fold(vec![vec![]], |terms, _| {
        let longer = |term: Vec<usize>| {
            let free: Vec<_> = (0..order).filter(|row| !term.contains(row)).collect();
            free.into_iter()
                .map(move |row| [&term[..], &[row]].concat())
        };
        terms.into_iter().flat_map(longer).collect()
    })
}

impl PivotSearch {
    /// A search among `order` rows and columns.
    pub fn new(order: usize) -> Self {
        let terms = terms(order);
        let leaves = terms.len().next_power_of_two();
        let offset = |row| constant(at::SEARCH_LOG * row);
        Self {
            entries: several(order),
            logs: several(order),
            offsets: terms.concat().into_iter().map(offset).collect(),
            sums: several(order * terms.len()),
            leads: terms.iter().map(|term| constant(3 - term[0])).collect(),
            nodes: several(2 * leaves - 1),
            larger: several(leaves - 1),
            order: constant(order),
            ..Self::default()
        }
    }

    /// The logarithms, a sum for each column, and the tree.
    pub fn latency(order: usize) -> usize {
        1 + order + terms(order).len().next_power_of_two().ilog2() as usize
    }
}

impl Logic for PivotSearch {
    #[hdl_gen]
    fn update(&mut self) {
        self.packed.next = 0.into();
        for i in 0..self.logs.len() {
            self.value.next = self.entries[i].val().get_bits::<64>(0);
            self.log.next = self.value.val().get_value_log().get_bits::<20>(0);
            self.terms.next = self.entries[i]
                .val()
                .get_bits::<15>(at::ENTRY_TERMS)
                .get_bits::<20>(0);
            // `log + noise - terms - 1`, with its three terms made two to need one carry chain.
            self.margin.next = (self.log.val() ^ self.noise.val() ^ !self.terms.val())
                + (((self.log.val() & self.noise.val())
                    | ((self.log.val() | self.noise.val()) & !self.terms.val()))
                    << 1);
            self.logs[i].clock.next = self.clock.val();
            self.logs[i].d.next = 0.into();
            if self.log.val().any()
                && !self.value.val().get_bits::<11>(at::DOUBLE_EXPONENT).all()
                && !self.margin.val().get_bit(at::SEARCH_LOG - 1)
            {
                self.logs[i].d.next = self.log.val() | (1 << at::SEARCH_COUNT);
            }
            self.packed.next = self.packed.val()
                | (self.logs[i].q.val().get_bits::<80>(0) << (at::SEARCH_LOG * i));
        }

        for n in 0..self.nodes.len() {
            self.nodes[n].next = 0.into();
        }
        // Loops of one turn give names to the sizes, since only loop variables can index.
        for order in self.logs.len()..(self.logs.len() + 1) {
            for leaf in self.larger.len()..(self.larger.len() + 1) {
                for t in 0..self.leads.len() {
                    self.sum.next = 0.into();
                    for j in 0..self.logs.len() {
                        self.sums[order * t + j].clock.next = self.clock.val();
                        self.sums[order * t + j].d.next = self.sum.val()
                            + self
                                .packed
                                .val()
                                .get_bits::<20>(self.offsets[order * t + j].val().index());
                        self.sum.next = self.sums[order * t + j].q.val();
                    }
                    self.nodes[leaf + t].next =
                        (self.sum.val().get_bits::<22>(0) << 2) | self.leads[t].val();
                }
            }
        }
        for n in 0..self.larger.len() {
            self.nodes[n].next = self.larger[n].q.val();
        }
        for n in 0..self.larger.len() {
            self.larger[n].clock.next = self.clock.val();
            self.larger[n].d.next = self.nodes[2 * n + 1].val();
            if self.nodes[2 * n + 2].val() > self.nodes[2 * n + 1].val() {
                self.larger[n].d.next = self.nodes[2 * n + 2].val();
            }
        }
        self.row.next = !self.nodes[0].val().get_bits::<2>(0);
        self.found.next =
            self.nodes[0].val().get_bits::<3>(at::SEARCH_COUNT + 2) == self.order.val();
    }
}
