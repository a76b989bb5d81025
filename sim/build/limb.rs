//! Operations on 64-bit limbs, with equal ones shared and those that change nothing left out.

use std::collections::HashMap;

use ilufab_hdl::netlist::Binary;

/// An index into the graph.
pub type Limb = usize;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Op {
    Constant(u64),
    /// A word of the unit's state, as it was before the clock edge.
    Load(usize),
    /// The word of a memory at `start + offset`.
    Fetch {
        start: usize,
        offset: Limb,
    },
    /// Shifts are by less than 64.
    Binary(Binary, Limb, Limb),
    Mux(Limb, Limb, Limb),
}

impl Op {
    pub fn operands(self) -> Vec<Limb> {
        match self {
            Self::Constant(_) | Self::Load(_) => vec![],
            Self::Fetch { offset, .. } => vec![offset],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Mux(condition, a, b) => vec![condition, a, b],
        }
    }
}

/// The lowest `bits` bits, or all 64.
pub fn mask(bits: usize) -> u64 {
    !u64::MAX.unbounded_shl(bits as u32)
}

/// Every bit that a number up to `bound` may have.
fn up_to(bound: Option<u64>) -> u64 {
    bound.map_or(u64::MAX, |max| u64::MAX.unbounded_shr(max.leading_zeros()))
}

#[derive(Default)]
pub struct Graph {
    pub ops: Vec<Op>,
    /// For each limb, the bits that can be set.
    pub ones: Vec<u64>,
    known: HashMap<Op, Limb>,
}

impl Graph {
    pub fn add(&mut self, op: Op, ones: u64) -> Limb {
        let op = if ones == 0 { Op::Constant(0) } else { op };
        *self.known.entry(op).or_insert_with(|| {
            self.ops.push(op);
            self.ones.push(ones);
            self.ops.len() - 1
        })
    }

    pub fn constant(&mut self, value: u64) -> Limb {
        self.add(Op::Constant(value), value)
    }

    pub fn value(&self, limb: Limb) -> Option<u64> {
        match self.ops[limb] {
            Op::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// An operation whose right operand is a constant.
    pub fn with(&mut self, op: Binary, a: Limb, value: u64) -> Limb {
        let b = self.constant(value);
        self.binary(op, a, b)
    }

    pub fn binary(&mut self, op: Binary, a: Limb, b: Limb) -> Limb {
        use Binary::*;
        let (x, y) = (self.ones[a], self.ones[b]);
        let ones = match (op, self.value(a), self.value(b)) {
            (_, Some(a), Some(b)) => return self.constant(fold(op, a, b)),
            (And | Or | Xor | Add | Mul | Equal, Some(_), _) => return self.binary(op, b, a),
            (Or | Xor | Add | Sub | Shl | Shr, _, Some(0)) => return a,
            (And, _, Some(kept)) if x & !kept == 0 => return a,
            (Mul, _, Some(factor)) if factor.is_power_of_two() => {
                return self.with(Shl, a, factor.ilog2().into());
            }
            (Shl | Shr, _, Some(places)) => fold(op, x, places),
            (Equal, _, Some(value)) if value & !x != 0 => 0,
            (Less, _, Some(0)) => 0,
            (Equal | Less, ..) => 1,
            (And, ..) => x & y,
            (Or | Xor, ..) => x | y,
            (Add, ..) => up_to(x.checked_add(y)) & !mask((x | y).trailing_zeros() as usize),
            (Mul, ..) => {
                let zeros = x.trailing_zeros() + y.trailing_zeros();
                up_to(x.checked_mul(y)) & !mask(zeros as usize)
            }
            (Shr, ..) => up_to(Some(x)),
            (Shl, ..) => up_to(x.checked_mul(1 << y.min(63))),
            (Sub, ..) => u64::MAX,
        };
        self.add(Op::Binary(op, a, b), ones)
    }

    pub fn mux(&mut self, condition: Limb, a: Limb, b: Limb) -> Limb {
        match self.value(condition) {
            Some(0) => b,
            None if a != b => self.add(Op::Mux(condition, a, b), self.ones[a] | self.ones[b]),
            _ => a,
        }
    }
}

fn fold(op: Binary, a: u64, b: u64) -> u64 {
    match op {
        Binary::And => a & b,
        Binary::Or => a | b,
        Binary::Xor => a ^ b,
        Binary::Add => a.wrapping_add(b),
        Binary::Sub => a.wrapping_sub(b),
        Binary::Mul => a.wrapping_mul(b),
        Binary::Shl => a << b,
        Binary::Shr => a >> b,
        Binary::Equal => (a == b).into(),
        Binary::Less => (a < b).into(),
    }
}
