//! Gives each expression the width and meaning that it has in Rust.

use ruint::aliases::U512;
use rust_hdl_core::ast::{VerilogExpression as Expression, VerilogOp, VerilogOpUnary};

use super::names::literal;
use super::statement::Lowering;
use super::{Binary, Fault, NodeId};

/// The width of arithmetic on `index()`: enough for any offset into a word.
const OFFSET_BITS: usize = 32;

#[derive(Clone, Copy)]
pub(super) enum Value {
    /// A literal, loop variable or state, which takes its width from its use.
    Integer(U512),
    Word(NodeId),
}

impl Lowering<'_> {
    pub fn expression(&mut self, expression: &Expression) -> Result<Value, Fault> {
        let node = match expression {
            Expression::Signal(name) => return self.read(name),
            Expression::Paren(inner) => return self.expression(inner),
            Expression::Literal(text) => match literal(text)? {
                (value, 1) => self.graph.constant(value, 1),
                (value, _) => return Ok(Value::Integer(value)),
            },
            Expression::Cast(inner, width) => {
                let inner = self.expression(inner)?;
                self.resize(inner, *width)
            }
            Expression::Index(word, offset) => self.slice(word, offset, 1)?,
            Expression::Slice(word, width, offset) => self.slice(word, offset, *width)?,
            Expression::Unary(op, operand) => {
                let operand = self.expression(operand)?;
                self.unary(op, operand)?
            }
            Expression::Binary(left, op, right) => {
                let (a, b) = (self.expression(left)?, self.expression(right)?);
                let is_shift = matches!(op, VerilogOp::Shl | VerilogOp::Shr);
                if is_shift && matches!(b, Value::Word(_)) && may_overflow(right) {
                    return Err(Fault::AmbiguousAmount);
                }
                return Ok(self.binary(op, a, b));
            }
            _ => return Err(Fault::Unsupported("a sign or a replaced bit".into())),
        };
        Ok(Value::Word(node))
    }

    /// Truncates or zero-extends.
    pub fn resize(&mut self, value: Value, width: usize) -> NodeId {
        match value {
            Value::Integer(value) => self.graph.constant(value, width),
            Value::Word(node) => self.graph.slice(node, 0, width),
        }
    }

    /// Comparisons do not truncate a literal.
    pub fn compare(&mut self, op: Binary, a: Value, b: Value) -> NodeId {
        let [left, right] = [a, b].map(|value| match value {
            Value::Integer(value) => value.bit_len().max(1),
            Value::Word(node) => self.graph.width(node),
        });
        let [a, b] = [a, b].map(|value| self.resize(value, left.max(right)));
        self.graph.binary(op, a, b)
    }

    /// An integer on its own is a `u64` or a `usize`.
    fn word(&mut self, value: Value) -> NodeId {
        match value {
            Value::Integer(value) => self.graph.constant(value, 64),
            Value::Word(node) => node,
        }
    }

    fn unary(&mut self, op: &VerilogOpUnary, operand: Value) -> Result<NodeId, Fault> {
        let (word, zero) = (self.word(operand), Value::Integer(U512::ZERO));
        Ok(match op {
            VerilogOpUnary::Not => self.graph.not(word),
            VerilogOpUnary::Xor => self.graph.parity(word),
            VerilogOpUnary::Any => {
                let none = self.compare(Binary::Equal, operand, zero);
                self.graph.not(none)
            }
            VerilogOpUnary::All => {
                let ones = self.graph.constant(U512::MAX, self.graph.width(word));
                self.graph.binary(Binary::Equal, word, ones)
            }
            VerilogOpUnary::Neg => return Err(Fault::Unsupported("negation".into())),
        })
    }

    fn binary(&mut self, op: &VerilogOp, a: Value, b: Value) -> Value {
        use VerilogOp::*;
        let (holds, negated) = match op {
            Add => return self.arithmetic(Binary::Add, a, b),
            Sub => return self.arithmetic(Binary::Sub, a, b),
            Mul => return self.arithmetic(Binary::Mul, a, b),
            BitAnd | LogicalAnd => return self.arithmetic(Binary::And, a, b),
            BitOr | LogicalOr => return self.arithmetic(Binary::Or, a, b),
            BitXor => return self.arithmetic(Binary::Xor, a, b),
            Shl => return self.arithmetic(Binary::Shl, a, b),
            Shr => return self.arithmetic(Binary::Shr, a, b),
            Eq | Ne => (self.compare(Binary::Equal, a, b), matches!(op, Ne)),
            Lt | Ge => (self.compare(Binary::Less, a, b), matches!(op, Ge)),
            Gt | Le => (self.compare(Binary::Less, b, a), matches!(op, Le)),
        };
        Value::Word(match negated {
            true => self.graph.not(holds),
            false => holds,
        })
    }

    /// The result is as wide as the left operand.
    fn arithmetic(&mut self, op: Binary, a: Value, b: Value) -> Value {
        if let (Value::Integer(a), Value::Integer(b)) = (a, b) {
            return Value::Integer(op.apply(a, b) & U512::from(u64::MAX));
        }
        let a = self.word(a);
        let b = match op {
            Binary::Shl | Binary::Shr => self.word(b),
            _ => self.resize(b, self.graph.width(a)),
        };
        Value::Word(self.graph.binary(op, a, b))
    }

    fn slice(
        &mut self,
        word: &Expression,
        offset: &Expression,
        width: usize,
    ) -> Result<NodeId, Fault> {
        let word = self.expression(word)?;
        let word = self.word(word);
        let offset = match (self.expression(offset)?, offset) {
            (Value::Word(_), Expression::Binary(..)) => self.offset(offset)?,
            (value, _) => self.word(value),
        };
        if let Some(offset) = self.graph.value(offset) {
            return Ok(self.graph.slice(word, offset.saturating_to(), width));
        }
        let shifted = self.graph.binary(Binary::Shr, word, offset);
        Ok(self.graph.slice(shifted, 0, width))
    }

    /// Arithmetic outside `index()`, as in `64 * x.val().index()`, does not wrap at `x`'s width.
    fn offset(&mut self, offset: &Expression) -> Result<NodeId, Fault> {
        let value = match (self.expression(offset)?, offset) {
            (Value::Word(_), Expression::Binary(left, op, right)) => {
                let (a, b) = (self.offset(left)?, self.offset(right)?);
                self.binary(op, Value::Word(a), Value::Word(b))
            }
            (Value::Word(_), _) if may_overflow(offset) => return Err(Fault::AmbiguousAmount),
            (value, _) => value,
        };
        Ok(self.resize(value, OFFSET_BITS))
    }
}

/// The syntax tree drops `index()`, so `(x + 1).index()` and `(x.index() + 1)` look the same.
fn may_overflow(amount: &Expression) -> bool {
    match amount {
        Expression::Paren(inner) => may_overflow(inner),
        Expression::Binary(_, VerilogOp::Add | VerilogOp::Mul | VerilogOp::Shl, _) => true,
        Expression::Binary(left, _, right) => may_overflow(left) || may_overflow(right),
        _ => false,
    }
}
