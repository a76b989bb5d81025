use crate::prelude::*;

/// An AXI4 master of 512 bits. Bursts are incrementing, of whole beats and under one ID, so the
/// signals that say so are constants of the Verilog top level.
#[derive(LogicInterface, Default)]
pub struct AxiMaster {
    /// A read is requested.
    pub arvalid: Signal<Out, bool>,
    /// The slave takes the read request.
    pub arready: Signal<In, bool>,
    /// The read's byte address.
    pub araddr: Signal<Out, W<64>>,
    /// The read's beats, less one.
    pub arlen: Signal<Out, W<8>>,
    /// `rdata` holds data.
    pub rvalid: Signal<In, bool>,
    /// The master takes the data.
    pub rready: Signal<Out, bool>,
    /// What was read.
    pub rdata: Signal<In, W<512>>,
    /// Whether the read failed.
    pub rresp: Signal<In, W<2>>,
    /// The beat ends its burst.
    pub rlast: Signal<In, bool>,
    /// A write is requested.
    pub awvalid: Signal<Out, bool>,
    /// The slave takes the write request.
    pub awready: Signal<In, bool>,
    /// The write's byte address.
    pub awaddr: Signal<Out, W<64>>,
    /// The write's beats, less one.
    pub awlen: Signal<Out, W<8>>,
    /// `wdata` holds data.
    pub wvalid: Signal<Out, bool>,
    /// The slave takes the data.
    pub wready: Signal<In, bool>,
    /// What to write.
    pub wdata: Signal<Out, W<512>>,
    /// The beat ends its burst.
    pub wlast: Signal<Out, bool>,
    /// The oldest write is answered.
    pub bvalid: Signal<In, bool>,
    /// The master takes the answer.
    pub bready: Signal<Out, bool>,
    /// Whether the write failed.
    pub bresp: Signal<In, W<2>>,
}

/// An AXI4-Lite slave of 32 bits.
#[derive(LogicInterface, Default)]
pub struct AxiLite {
    /// A read is requested.
    pub arvalid: Signal<In, bool>,
    /// The slave takes the read request.
    pub arready: Signal<Out, bool>,
    /// The read's byte address.
    pub araddr: Signal<In, W<12>>,
    /// `rdata` holds data.
    pub rvalid: Signal<Out, bool>,
    /// The master takes the data.
    pub rready: Signal<In, bool>,
    /// What was read.
    pub rdata: Signal<Out, W<32>>,
    /// Whether the read failed.
    pub rresp: Signal<Out, W<2>>,
    /// A write is requested.
    pub awvalid: Signal<In, bool>,
    /// The slave takes the write request.
    pub awready: Signal<Out, bool>,
    /// The write's byte address.
    pub awaddr: Signal<In, W<12>>,
    /// `wdata` holds data.
    pub wvalid: Signal<In, bool>,
    /// The slave takes the data.
    pub wready: Signal<Out, bool>,
    /// What to write.
    pub wdata: Signal<In, W<32>>,
    /// A bit for each byte of `wdata` that counts.
    pub wstrb: Signal<In, W<4>>,
    /// The oldest write is answered.
    pub bvalid: Signal<Out, bool>,
    /// The master takes the answer.
    pub bready: Signal<In, bool>,
    /// Whether the write failed.
    pub bresp: Signal<Out, W<2>>,
}
