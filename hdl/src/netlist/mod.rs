//! The design as a graph of word operations, from which simulators and Verilog are printed.
//!
//! [`Netlist::of`] visits a block, groups its instances into kinds of equal structure and
//! constants, and lowers each kind's syntax tree once: loops are unrolled, conditions become
//! multiplexers, and every operation gets the width that it has in Rust.

mod check;
mod error;
mod expression;
mod graph;
mod names;
mod statement;
mod survey;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;

use rust_hdl_core::prelude::Block;

pub use error::{Error, Fault};
pub use graph::{Binary, Node, NodeId, Op};

/// Every kind of block in a design. A kind comes after those it contains, so the top is last.
#[derive(Debug)]
pub struct Netlist {
    pub kinds: Vec<Kind>,
}

impl Netlist {
    /// Lowers `block`, whose kind is called `name`.
    pub fn of(block: &dyn Block, name: &str) -> Result<Self, Error> {
        survey::kinds(block, name).map(|kinds| Self { kinds })
    }

    /// The outermost kind.
    pub fn top(&self) -> &Kind {
        &self.kinds[self.kinds.len() - 1]
    }

    /// How many instances of each kind the design holds.
    pub fn instances(&self) -> Vec<usize> {
        let mut counts = vec![0; self.kinds.len()];
        counts[self.kinds.len() - 1] = 1;
        for (index, kind) in self.kinds.iter().enumerate().rev() {
            for child in &kind.children {
                counts[child.kind] += counts[index];
            }
        }
        counts
    }
}

/// What all instances of equal structure and constants share.
#[derive(Debug)]
pub struct Kind {
    /// The fields that lead to its first instance, from the top's name down.
    pub path: Vec<String>,
    pub body: Body,
    /// For a leaf, the Verilog that is written beside its Rust.
    pub verilog: String,
    /// Its ports, then its locals, then its children's ports.
    pub signals: Vec<Signal>,
    /// Operands come before their users.
    pub nodes: Vec<Node>,
    pub children: Vec<Child>,
}

impl Kind {
    /// Its inputs and outputs, as declared.
    pub fn ports(&self) -> &[Signal] {
        let is_port = |signal: &Signal| matches!(signal.role, Role::Input | Role::Output);
        &self.signals[..self.signals.partition_point(is_port)]
    }

    /// For a memory, its depth and width.
    pub fn memory(&self) -> Option<(usize, usize)> {
        match self.body {
            Body::Memory { address_bits } => Some((1 << address_bits, self.ports().last()?.width)),
            _ => None,
        }
    }

    /// Whether its outputs depend on its state alone.
    pub fn is_registered(&self) -> bool {
        self.ports().iter().all(|port| port.follows.is_empty())
    }
}

/// What a kind is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// Nodes and children.
    Logic,
    /// A [`Dff`](crate::cells::Dff).
    Register,
    /// A [`Ram`](crate::cells::Ram).
    Memory { address_bits: usize },
}

/// An instance inside a kind.
#[derive(Debug)]
pub struct Child {
    /// Its field and indices, such as `lanes.3`.
    pub name: String,
    /// An index into [`Netlist::kinds`].
    pub kind: usize,
    /// The parent's signals that stand for its ports.
    pub ports: Range<usize>,
}

/// A named wire.
#[derive(Clone, Debug)]
pub struct Signal {
    /// Its fields and indices, such as `memory.3.araddr`.
    pub name: String,
    pub width: usize,
    pub role: Role,
    pub is_clock: bool,
    /// Its settled value, where this kind assigns it and something depends on that.
    pub driver: Option<NodeId>,
    /// For an output, the inputs that reach it within a cycle.
    pub follows: BTreeSet<usize>,
}

/// Where a signal is declared, and which way it points.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Input,
    Output,
    Local,
    ChildInput,
    /// An output of the child of that index.
    ChildOutput(usize),
}
