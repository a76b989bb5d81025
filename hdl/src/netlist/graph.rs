//! Word operations, with equal ones shared and constant ones folded.

use std::collections::HashMap;

use ruint::aliases::U512;

/// An index into a kind's nodes.
pub type NodeId = usize;

/// An operation and the width of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Node {
    pub op: Op,
    pub width: usize,
}

/// All values are unsigned, and wrap at the node's width.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(U512),
    /// The settled value of the signal of that index.
    Signal(usize),
    Not(NodeId),
    /// Whether an odd number of bits is set.
    Parity(NodeId),
    /// The bits from an offset up; those past the operand's top are zero.
    Slice(NodeId, usize),
    Binary(Binary, NodeId, NodeId),
    /// A condition, the value if it holds, and the value if not.
    Mux(NodeId, NodeId, NodeId),
}

/// Both operands have one width, except that a shift's amount has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    And,
    Or,
    Xor,
    Add,
    Sub,
    Mul,
    Shl,
    Shr,
    Equal,
    Less,
}

impl Op {
    /// The nodes that it reads.
    pub fn operands(self) -> Vec<NodeId> {
        match self {
            Self::Constant(_) | Self::Signal(_) => vec![],
            Self::Not(a) | Self::Parity(a) | Self::Slice(a, _) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Mux(condition, a, b) => vec![condition, a, b],
        }
    }
}

impl Binary {
    pub(super) fn apply(self, a: U512, b: U512) -> U512 {
        match self {
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Shl => a.wrapping_shl(b.saturating_to()),
            Self::Shr => a.wrapping_shr(b.saturating_to()),
            Self::Equal => U512::from(a == b),
            Self::Less => U512::from(a < b),
        }
    }
}

fn ones(width: usize) -> U512 {
    U512::MAX.wrapping_shr(512 - width)
}

#[derive(Default)]
pub(super) struct Graph {
    pub nodes: Vec<Node>,
    known: HashMap<Node, NodeId>,
}

impl Graph {
    pub fn add(&mut self, op: Op, width: usize) -> NodeId {
        let node = Node { op, width };
        *self.known.entry(node).or_insert_with(|| {
            self.nodes.push(node);
            self.nodes.len() - 1
        })
    }

    pub fn width(&self, node: NodeId) -> usize {
        self.nodes[node].width
    }

    pub fn value(&self, node: NodeId) -> Option<U512> {
        match self.nodes[node].op {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub fn constant(&mut self, value: U512, width: usize) -> NodeId {
        self.add(Op::Constant(value & ones(width)), width)
    }

    pub fn not(&mut self, a: NodeId) -> NodeId {
        match self.nodes[a].op {
            Op::Constant(value) => self.constant(!value, self.width(a)),
            Op::Not(inner) => inner,
            _ => self.add(Op::Not(a), self.width(a)),
        }
    }

    pub fn parity(&mut self, a: NodeId) -> NodeId {
        match self.value(a) {
            Some(value) => self.constant(U512::from(value.count_ones()), 1),
            None => self.add(Op::Parity(a), 1),
        }
    }

    pub fn slice(&mut self, a: NodeId, offset: usize, width: usize) -> NodeId {
        match self.nodes[a].op {
            _ if offset == 0 && width == self.width(a) => a,
            _ if offset >= self.width(a) => self.constant(U512::ZERO, width),
            Op::Constant(value) => self.constant(value >> offset, width),
            Op::Slice(inner, first) if offset + width <= self.width(a) => {
                self.slice(inner, first + offset, width)
            }
            _ => self.add(Op::Slice(a, offset), width),
        }
    }

    pub fn binary(&mut self, op: Binary, a: NodeId, b: NodeId) -> NodeId {
        use Binary::*;
        let width = match op {
            Equal | Less => 1,
            _ => self.width(a),
        };
        let (zero, full) = (Some(U512::ZERO), Some(ones(width)));
        match (op, self.value(a), self.value(b)) {
            (_, Some(a), Some(b)) => self.constant(op.apply(a, b), width),
            (Or | Xor | Add | Sub | Shl | Shr, _, right) if right == zero => a,
            (Or | Xor | Add, left, _) if left == zero => b,
            (And, left, right) if left == zero || right == full => a,
            (And, left, right) if left == full || right == zero => b,
            (Or, left, _) if left == full => a,
            (Or, _, right) if right == full => b,
            (Less, _, right) if right == zero => self.constant(U512::ZERO, 1),
            (Less, left, _) if left == Some(ones(self.width(a))) => self.constant(U512::ZERO, 1),
            _ => self.add(Op::Binary(op, a, b), width),
        }
    }

    pub fn mux(&mut self, condition: NodeId, a: NodeId, b: NodeId) -> NodeId {
        match self.value(condition) {
            Some(value) if value.is_zero() => b,
            None if a != b => self.add(Op::Mux(condition, a, b), self.width(a)),
            _ => a,
        }
    }
}
