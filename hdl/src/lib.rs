//! ilufab's hardware, in rust-hdl.

// `#[hdl_gen]` translates only indexed loops and plain assignments.
#![allow(clippy::needless_range_loop, clippy::assign_op_pattern)]
// A block documents its ports together, in its own comment.
#![allow(missing_docs)]

pub mod axi;
pub mod bench;
pub mod cells;
pub mod float;
pub mod netlist;
pub mod word;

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

    pub use crate::cells::{Delay, Dff, Ram};
    pub use crate::dff_setup;
    pub use crate::word::{W, bit_cast, constant};
}
