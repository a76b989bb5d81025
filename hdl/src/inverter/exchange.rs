use super::Entry;
use super::pivot_search::PivotSearch;
use crate::prelude::*;

/// Moves the pivot's row of a block behind the others. Latency [`Self::latency`].
///
/// Rows that were pivots before stand last, and are not searched. Without a pivot the row becomes
/// NaN, and with it the inverse.
#[derive(LogicBlock, SmartDefault)]
pub struct Exchange {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// `entries` is a block's first column.
    pub first: Signal<In, bool>,
    /// A column.
    pub entries: Vec<Signal<In, Entry>>,
    /// `next_entries` is a block's first column.
    pub next_first: Signal<Out, bool>,
    /// The column with its rows moved.
    pub next_entries: Vec<Signal<Out, Entry>>,
    search: PivotSearch,
    #[default(Delay::new(0))]
    searching: Delay<bool>,
    #[default(Delay::new(2))]
    moving: Delay<bool>,
    waiting: Vec<Delay<Entry>>,
    row: Dff<W<2>>,
    found: Dff<bool>,
    others: Vec<Dff<Entry>>,
    pivot: Dff<Entry>,
    #[default(Constant::new(f64::NAN.to_bits().into()))]
    nan: Constant<Entry>,
    chosen: Signal<Local, Entry>,
    place: Signal<Local, W<2>>,
}

impl Exchange {
    /// The one for column `k` of blocks of `size`.
    pub fn new(size: usize, k: usize) -> Self {
        let searched = Self::latency(size, k) - 2;
        Self {
            entries: several(size),
            next_entries: several(size),
            search: PivotSearch::new(size - k),
            searching: Delay::new(searched),
            waiting: (0..size).map(|_| Delay::new(searched + 1)).collect(),
            others: several(size - 1),
            ..Self::default()
        }
    }

    /// The columns before the pivot's, the search, its answer's register, and the rows' own.
    pub fn latency(size: usize, k: usize) -> usize {
        k + PivotSearch::latency(size - k) + 2
    }
}

impl Logic for Exchange {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, row, found);
        clock!(self, clock, search, searching, moving, pivot);
        for i in 0..self.search.entries.len() {
            self.search.entries[i].next = self.entries[i].val();
        }
        self.searching.d.next = self.first.val();
        self.moving.d.next = self.searching.q.val();
        self.next_first.next = self.moving.q.val();
        if self.searching.q.val() {
            self.row.d.next = self.search.row.val();
            self.found.d.next = self.search.found.val();
        }
        for i in 0..self.entries.len() {
            self.waiting[i].clock.next = self.clock.val();
            self.waiting[i].d.next = self.entries[i].val();
        }

        self.chosen.next = self.waiting[0].q.val();
        self.place.next = 0.into();
        for i in 0..self.others.len() {
            self.others[i].clock.next = self.clock.val();
            self.others[i].d.next = self.waiting[i + 1].q.val();
            if self.row.q.val() > self.place.val() {
                self.others[i].d.next = self.waiting[i].q.val();
                self.chosen.next = self.waiting[i + 1].q.val();
            }
            self.next_entries[i].next = self.others[i].q.val();
            self.place.next = self.place.val() + 1;
        }
        self.pivot.d.next = self.chosen.val();
        if !self.found.q.val() {
            self.pivot.d.next = self.chosen.val() | self.nan.val();
        }
        for last in self.others.len()..self.entries.len() {
            self.next_entries[last].next = self.pivot.q.val();
        }
    }
}
