use super::AxiMaster;
use crate::prelude::*;

/// The other end of an [`AxiMaster`].
#[derive(LogicInterface, Default)]
#[join = "AxiMaster"]
pub struct AxiSlave {
    /// A read is requested.
    pub arvalid: Signal<In, bool>,
    /// The slave takes the read request.
    pub arready: Signal<Out, bool>,
    /// The read's byte address.
    pub araddr: Signal<In, W<64>>,
    /// The read's beats, less one.
    pub arlen: Signal<In, W<8>>,
    /// `rdata` holds data.
    pub rvalid: Signal<Out, bool>,
    /// The master takes the data.
    pub rready: Signal<In, bool>,
    /// What was read.
    pub rdata: Signal<Out, W<512>>,
    /// Whether the read failed.
    pub rresp: Signal<Out, W<2>>,
    /// The beat ends its burst.
    pub rlast: Signal<Out, bool>,
    /// A write is requested.
    pub awvalid: Signal<In, bool>,
    /// The slave takes the write request.
    pub awready: Signal<Out, bool>,
    /// The write's byte address.
    pub awaddr: Signal<In, W<64>>,
    /// The write's beats, less one.
    pub awlen: Signal<In, W<8>>,
    /// `wdata` holds data.
    pub wvalid: Signal<In, bool>,
    /// The slave takes the data.
    pub wready: Signal<Out, bool>,
    /// What to write.
    pub wdata: Signal<In, W<512>>,
    /// The beat ends its burst.
    pub wlast: Signal<In, bool>,
    /// The oldest write is answered.
    pub bvalid: Signal<Out, bool>,
    /// The master takes the answer.
    pub bready: Signal<In, bool>,
    /// Whether the write failed.
    pub bresp: Signal<Out, W<2>>,
}
