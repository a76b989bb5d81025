use ilufab_rdf::latency;
use ilufab_rdf::program::Opcode;

use crate::float::{Adder, Divider, Multiplier};
use crate::prelude::*;

/// One scalar operation at a time. `opcode`, `a` and `b` stand from `start` until `done`, which
/// comes after the latency of the unit in question. Any other opcode is not `arithmetic`.
#[derive(LogicBlock, SmartDefault)]
pub struct ScalarUnit {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The instruction's opcode.
    pub opcode: Signal<In, W<4>>,
    /// The opcode is one of the four operations.
    pub arithmetic: Signal<Out, bool>,
    /// Begins the operation.
    pub start: Signal<In, bool>,
    /// The left operand, a double.
    pub a: Signal<In, W<64>>,
    /// The right operand, a double.
    pub b: Signal<In, W<64>>,
    /// `result` is ready.
    pub done: Signal<Out, bool>,
    /// The rounded result.
    pub result: Signal<Out, W<64>>,
    adder: Adder,
    multiplier: Multiplier,
    divider: Divider,
    elapsed: Dff<W<8>>,
    #[default(constant(Opcode::Add as usize))]
    add: Constant<W<4>>,
    #[default(constant(Opcode::Subtract as usize))]
    subtract: Constant<W<4>>,
    #[default(constant(Opcode::Multiply as usize))]
    multiply: Constant<W<4>>,
    #[default(constant(Opcode::Divide as usize))]
    divide: Constant<W<4>>,
    #[default(constant(latency::ADD))]
    add_cycles: Constant<W<8>>,
    #[default(constant(latency::MULTIPLY))]
    multiply_cycles: Constant<W<8>>,
    #[default(constant(latency::DIVIDE))]
    divide_cycles: Constant<W<8>>,
    subtracts: Signal<Local, bool>,
}

impl Logic for ScalarUnit {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, elapsed);
        clock!(self, clock, adder, multiplier, divider);

        self.subtracts.next = self.opcode.val() == self.subtract.val();
        self.adder.a.next = self.a.val();
        self.adder.b.next =
            self.b.val() ^ (bit_cast::<64, 1>(self.subtracts.val()) << at::DOUBLE_SIGN);
        self.multiplier.a.next = self.a.val();
        self.multiplier.b.next = self.b.val();
        self.divider.a.next = self.a.val();
        self.divider.b.next = self.b.val();
        self.divider.start.next = self.start.val();

        self.elapsed.d.next = self.elapsed.q.val() + 1;
        if self.start.val() {
            self.elapsed.d.next = 1.into();
        }
        self.arithmetic.next = true;
        if self.opcode.val() == self.multiply.val() {
            self.done.next = self.elapsed.q.val() == self.multiply_cycles.val();
            self.result.next = self.multiplier.product.val();
        } else if self.opcode.val() == self.divide.val() {
            self.done.next = self.elapsed.q.val() == self.divide_cycles.val();
            self.result.next = self.divider.quotient.val();
        } else {
            self.arithmetic.next = self.subtracts.val() || (self.opcode.val() == self.add.val());
            self.done.next = self.elapsed.q.val() == self.add_cycles.val();
            self.result.next = self.adder.sum.val();
        }
    }
}
