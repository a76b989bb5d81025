use super::{AxiMaster, AxiSlave};
use crate::prelude::*;

/// Lets two masters take turns on one bus. It adds no latency.
///
/// The bus changes hands only when its owner has nothing offered or in flight, so both must pause
/// now and then. Both take a write's response at once, and offer its data no earlier than its address.
#[derive(LogicBlock, SmartDefault)]
pub struct Junction {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// The two masters.
    #[default(several(2))]
    pub sides: Vec<AxiSlave>,
    /// The way to memory.
    pub bus: AxiMaster,
    /// The side that has the bus.
    owner: Dff<W<1>>,
    reads: Gauge<{ super::read_arbiter::BURSTS_IN_FLIGHT }>,
    writes: Gauge<{ super::write_arbiter::BURSTS_IN_FLIGHT }>,
    owns: Signal<Local, bool>,
    is_wanted: Signal<Local, bool>,
}

impl Logic for Junction {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, owner);
        clock!(self, clock, reads, writes);

        self.is_wanted.next = false;
        for s in 0..2 {
            self.owns.next = self.owner.q.val().any() == (s == 1);
            if self.owns.val() || (s == 0) {
                self.bus.arvalid.next = self.sides[s].arvalid.val();
                self.bus.araddr.next = self.sides[s].araddr.val();
                self.bus.arlen.next = self.sides[s].arlen.val();
                self.bus.rready.next = self.sides[s].rready.val();
                self.bus.awvalid.next = self.sides[s].awvalid.val();
                self.bus.awaddr.next = self.sides[s].awaddr.val();
                self.bus.awlen.next = self.sides[s].awlen.val();
                self.bus.wvalid.next = self.sides[s].wvalid.val();
                self.bus.wdata.next = self.sides[s].wdata.val();
                self.bus.wlast.next = self.sides[s].wlast.val();
                self.bus.bready.next = self.sides[s].bready.val();
            }
            self.sides[s].arready.next = self.owns.val() && self.bus.arready.val();
            self.sides[s].rvalid.next = self.owns.val() && self.bus.rvalid.val();
            self.sides[s].rdata.next = self.bus.rdata.val();
            self.sides[s].rresp.next = self.bus.rresp.val();
            self.sides[s].rlast.next = self.bus.rlast.val();
            self.sides[s].awready.next = self.owns.val() && self.bus.awready.val();
            self.sides[s].wready.next = self.owns.val() && self.bus.wready.val();
            self.sides[s].bvalid.next = self.owns.val() && self.bus.bvalid.val();
            self.sides[s].bresp.next = self.bus.bresp.val();
            self.is_wanted.next =
                self.is_wanted.val() || self.sides[s].arvalid.val() || self.sides[s].awvalid.val();
        }

        self.reads.clear.next = self.reset.val();
        self.reads.up.next = self.bus.arvalid.val() && self.bus.arready.val();
        self.reads.down.next =
            self.bus.rvalid.val() && self.bus.rready.val() && self.bus.rlast.val();
        self.writes.clear.next = self.reset.val();
        self.writes.up.next = self.bus.awvalid.val() && self.bus.awready.val();
        self.writes.down.next = self.bus.bvalid.val();
        if self.is_wanted.val()
            && !(self.bus.arvalid.val() || self.bus.awvalid.val())
            && !(self.reads.any.val() || self.writes.any.val())
        {
            self.owner.d.next = !self.owner.q.val();
        }
    }
}
