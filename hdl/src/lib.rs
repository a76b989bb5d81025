//! ilufab's hardware, in rust-hdl. `docs/hardware-tour.md` follows one block through it.

// `#[hdl_gen]` translates only indexed loops and plain assignments.
#![allow(clippy::needless_range_loop, clippy::assign_op_pattern)]

pub(crate) mod at;
pub mod axi;
pub mod bench;
pub mod cells;
pub mod control;
mod dies;
pub mod engine;
mod fields;
pub mod float;
mod inverter;
mod kernel;
pub mod lane;
#[allow(missing_docs, reason = "its types' comments cover their parts")]
pub mod netlist;
pub mod stream;
mod vector;
#[allow(missing_docs, reason = "as for `netlist`")]
pub mod verilog;
pub mod vitis;
pub mod word;

pub use kernel::{Kernel, kernel};

/// What every block's file imports.
pub mod prelude {
    pub use rust_hdl_core::prelude::{
        Block, Clock, Constant, In, Local, Logic, LogicBlock, LogicInterface, LogicJoin, LogicLink,
        LogicState, Out, Signal, Synth, Verilog, ast, block, clock, hdl_gen, logic, probe,
    };
    // What `#[derive(LogicState)]` names.
    pub use rust_hdl_core::prelude::{
        Bits, ToBits, TypeDescriptor, TypeKind, VCDValue, VerilogLiteral, clog2, synth,
        type_descriptor,
    };

    pub use smart_default::SmartDefault;

    pub(crate) use crate::at;
    pub(crate) use crate::cells::Gauge;
    pub use crate::cells::{Delay, Dff, Fifo, Ram};
    pub use crate::dff_setup;
    pub use crate::word::{W, bit_cast, constant};

    /// The address of a beat within a buffer.
    pub type Address = W<{ ilufab_rdf::memory::ADDRESS_BITS }>;

    /// `count` signals or blocks of one kind.
    pub fn several<T: Default>(count: usize) -> Vec<T> {
        (0..count).map(|_| T::default()).collect()
    }
}
