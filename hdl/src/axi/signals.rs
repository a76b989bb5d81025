use crate::prelude::*;

/// An AXI4 master of 512 bits. Bursts are incrementing, of whole beats and under one ID, so the
/// signals that say so are constants of the Verilog top level.
#[derive(LogicInterface, Default)]
pub struct AxiMaster {
    pub arvalid: Signal<Out, bool>,
    pub arready: Signal<In, bool>,
    pub araddr: Signal<Out, W<64>>,
    pub arlen: Signal<Out, W<8>>,
    pub rvalid: Signal<In, bool>,
    pub rready: Signal<Out, bool>,
    pub rdata: Signal<In, W<512>>,
    pub rresp: Signal<In, W<2>>,
    pub rlast: Signal<In, bool>,
    pub awvalid: Signal<Out, bool>,
    pub awready: Signal<In, bool>,
    pub awaddr: Signal<Out, W<64>>,
    pub awlen: Signal<Out, W<8>>,
    pub wvalid: Signal<Out, bool>,
    pub wready: Signal<In, bool>,
    pub wdata: Signal<Out, W<512>>,
    pub wlast: Signal<Out, bool>,
    pub bvalid: Signal<In, bool>,
    pub bready: Signal<Out, bool>,
    pub bresp: Signal<In, W<2>>,
}

/// An AXI4-Lite slave of 32 bits.
#[derive(LogicInterface, Default)]
pub struct AxiLite {
    pub arvalid: Signal<In, bool>,
    pub arready: Signal<Out, bool>,
    pub araddr: Signal<In, W<12>>,
    pub rvalid: Signal<Out, bool>,
    pub rready: Signal<In, bool>,
    pub rdata: Signal<Out, W<32>>,
    pub rresp: Signal<Out, W<2>>,
    pub awvalid: Signal<In, bool>,
    pub awready: Signal<Out, bool>,
    pub awaddr: Signal<In, W<12>>,
    pub wvalid: Signal<In, bool>,
    pub wready: Signal<Out, bool>,
    pub wdata: Signal<In, W<32>>,
    pub wstrb: Signal<In, W<4>>,
    pub bvalid: Signal<Out, bool>,
    pub bready: Signal<In, bool>,
    pub bresp: Signal<Out, W<2>>,
}
