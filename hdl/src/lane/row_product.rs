use ilufab_rdf::latency;

use crate::float::{Adder, Multiplier};
use crate::prelude::*;

/// A row of three or four times the operand, as `(p0 + p1) + (p2 + p3)`.
/// Latency [`latency::BLOCK_PRODUCT`].
#[derive(LogicBlock, SmartDefault)]
pub struct RowProduct<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// A row of the block.
    pub row: Signal<In, W<ROW>>,
    /// The row of the vector.
    pub operand: Signal<In, W<ROW>>,
    /// Their dot product.
    pub product: Signal<Out, W<64>>,
    /// The operand has far to go to every row, so each has its own registers.
    row_1: Dff<W<ROW>>,
    operand_1: Dff<W<ROW>>,
    #[default(several(ROW / 64))]
    multipliers: Vec<Multiplier>,
    #[default(several(ROW / 128))]
    pairs: Vec<Adder>,
    /// Keeps a product without a partner in step with the pair.
    #[default((0..ROW / 64 % 2).map(|_| Delay::new(latency::ADD)).collect())]
    unpaired: Vec<Delay<W<64>>>,
    total: Adder,
}

impl<const ROW: usize> Logic for RowProduct<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, row_1, operand_1, total);
        self.row_1.d.next = self.row.val();
        self.operand_1.d.next = self.operand.val();
        for j in 0..self.multipliers.len() {
            self.multipliers[j].clock.next = self.clock.val();
            self.multipliers[j].a.next = self.row_1.q.val().get_bits::<64>(at::WORD * j);
            self.multipliers[j].b.next = self.operand_1.q.val().get_bits::<64>(at::WORD * j);
        }
        for k in 0..self.pairs.len() {
            self.pairs[k].clock.next = self.clock.val();
            self.pairs[k].a.next = self.multipliers[2 * k].product.val();
            self.pairs[k].b.next = self.multipliers[2 * k + 1].product.val();
            self.total.b.next = self.pairs[k].sum.val();
        }
        for k in 0..self.unpaired.len() {
            self.unpaired[k].clock.next = self.clock.val();
            self.unpaired[k].d.next = self.multipliers[2].product.val();
            self.total.b.next = self.unpaired[k].q.val();
        }
        self.total.a.next = self.pairs[0].sum.val();
        self.product.next = self.total.sum.val();
    }
}
