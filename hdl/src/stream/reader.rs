use ilufab_rdf::memory::BURST_BEATS;

use super::{BUFFERED_BEATS, Unpacker};
use crate::axi::ReadClient;
use crate::prelude::*;

/// Reads an extent as rows, as far ahead as it has room. The latency is the [`Unpacker`]'s.
#[derive(LogicBlock, SmartDefault)]
pub struct Reader<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Starts the stream over.
    pub clear: Signal<In, bool>,
    /// Where the stream lies.
    pub extent: Signal<In, W<64>>,
    /// Its reads.
    pub memory: ReadClient,
    /// A whole row is there to take.
    pub enough: Signal<Out, bool>,
    /// Takes the next row.
    pub take: Signal<In, bool>,
    /// The row taken last.
    pub row: Signal<Out, W<N>>,
    #[default(Unpacker::plain(BUFFERED_BEATS))]
    unpacker: Unpacker<N>,
    address: Dff<Address>,
    bursts_left: Dff<Address>,
    /// Both are late: no burst is granted in the cycle after one, and then the unpacker has no room.
    granted: Dff<bool>,
    has_more: Dff<bool>,
    #[default(constant(BURST_BEATS))]
    burst: Constant<Address>,
}

impl<const N: usize> Reader<N> {
    /// One that buffers fewer `beats`, a power of two.
    pub(crate) fn holding(beats: usize) -> Self {
        Self {
            unpacker: Unpacker::plain(beats),
            ..Self::default()
        }
    }
}

impl<const N: usize> Logic for Reader<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, address, bursts_left, granted, has_more);
        clock!(self, clock, unpacker);

        self.has_more.d.next = self.bursts_left.q.val().any() && !self.clear.val();
        self.memory.valid.next = self.has_more.q.val() && self.unpacker.room.val();
        self.memory.address.next = self.address.q.val();
        self.memory.beats.next = self.burst.val().get_bits::<4>(0);
        self.unpacker.reserve.next = 0.into();
        self.granted.d.next = false;
        if self.memory.valid.val() && self.memory.ready.val() {
            self.unpacker.reserve.next = self.memory.beats.val();
            self.granted.d.next = true;
        }
        if self.granted.q.val() {
            self.address.d.next = self.address.q.val() + self.burst.val();
            self.bursts_left.d.next = self.bursts_left.q.val() - 1;
        }

        self.unpacker.arrives.next = self.memory.arrives.val();
        self.unpacker.beat.next = self.memory.beat.val();
        self.unpacker.skip.next = 0.into();
        self.unpacker.take.next = self.take.val();
        self.enough.next = self.unpacker.enough.val();
        self.row.next = self.unpacker.row.val();

        self.unpacker.clear.next = self.clear.val();
        if self.clear.val() {
            self.address.d.next = self.extent.val().get_value_start();
            self.bursts_left.d.next = self.extent.val().get_value_bursts();
        }
    }
}
