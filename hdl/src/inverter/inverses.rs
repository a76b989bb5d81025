use ilufab_rdf::blockwise::{INVERSES, STRIDE};

use super::Entry;
use crate::prelude::*;

/// The ring of the latest inverses. It answers a request as a lane's bank does, after three cycles.
///
/// Rows were exchanged, so column `j` of a block goes to the place that row `j` came from.
#[derive(LogicBlock, SmartDefault)]
pub struct Inverses<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The next block goes to address 0, unless it was under way by now.
    pub clear: Signal<In, bool>,
    /// `entries` is a block's first column.
    pub first: Signal<In, bool>,
    /// A column.
    #[default(several(ROW / 64))]
    pub entries: Vec<Signal<In, Entry>>,
    /// A slot word with the address to read.
    pub request: Signal<In, W<64>>,
    /// The column that was read.
    pub row: Signal<Out, W<ROW>>,
    /// The cycles in which a block from before `clear` may still come.
    stale: Dff<W<10>>,
    /// A bit for each column that is yet to be written, and those columns' places.
    writing: Dff<W<4>>,
    places: Dff<W<8>>,
    newest: Dff<W<ROW>>,
    block: Dff<W<16>>,
    #[default(Ram::new(INVERSES * STRIDE))]
    columns: Ram<ROW>,
    #[default(Delay::new(2))]
    read: Delay<W<ROW>>,
    #[default(constant(0))]
    under_way: Constant<W<10>>,
    #[default(constant((1 << (ROW / 64)) - 1))]
    all: Constant<W<4>>,
    #[default(constant(STRIDE))]
    stride: Constant<W<16>>,
    column: Signal<Local, W<ROW>>,
    origins: Signal<Local, W<8>>,
}

impl<const ROW: usize> Inverses<ROW> {
    /// Cycles from `first` to a request that sees any of the block's columns.
    pub const LATENCY: usize = 1 + ROW / 64;

    /// A ring whose blocks take `cycles` to get to it.
    pub fn new(cycles: usize) -> Self {
        Self {
            under_way: constant(cycles),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Inverses<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, stale, block);
        clock!(self, clock, writing, places, newest, columns, read);

        self.column.next = 0.into();
        self.origins.next = 0.into();
        for i in 0..(ROW / 64) {
            self.column.next = self.column.val()
                | (self.entries[i].val().get_bits::<64>(0).get_bits::<ROW>(0) << (at::WORD * i));
            self.origins.next = self.origins.val()
                | (self.entries[i]
                    .val()
                    .get_bits::<2>(at::ENTRY_ORIGIN)
                    .get_bits::<8>(0)
                    << (2 * i));
        }
        self.newest.d.next = self.column.val();
        self.writing.d.next = self.writing.q.val() >> 1;
        self.places.d.next = self.places.q.val() >> 2;
        if self.stale.q.val().any() {
            self.stale.d.next = self.stale.q.val() - 1;
        } else if self.first.val() {
            self.writing.d.next = self.all.val();
            self.places.d.next = self.origins.val();
        }
        if self.writing.q.val() == 1 {
            self.block.d.next = self.block.q.val() + self.stride.val();
        }
        if self.clear.val() {
            self.stale.d.next = self.under_way.val();
            self.writing.d.next = 0.into();
            self.block.d.next = 0.into();
        }

        self.columns.write.next = self.writing.q.val().any();
        self.columns.write_address.next =
            self.block.q.val() | self.places.q.val().get_bits::<2>(0).get_bits::<16>(0);
        self.columns.write_data.next = self.newest.q.val();
        self.columns.read_address.next = self.request.val().get_value_row().get_bits::<16>(0);
        self.read.d.next = self.columns.read_data.val();
        self.row.next = self.read.q.val();
    }
}
