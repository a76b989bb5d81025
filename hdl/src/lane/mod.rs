//! A lane: `accumulator += block * operand`, once a cycle.
//!
//! Stages count from a slot's issue. Nothing in a lane ever stalls.
//!
//! | Stage | Holds |
//! |--:|---|
//! | 2 | the slot and its data, out of the [`SlotQueue`] |
//! | [`WINDOW_ACCESS`](latency::WINDOW_ACCESS) | the operand's address, at its [`Bank`] |
//! | [`BANK_READ`] | the bank's row |
//! | [`FETCH`](latency::FETCH) - 1 | the operand, through the [`Crossbar`](crate::engine::Crossbar) |
//! | [`FETCH`](latency::FETCH) | block and operand, from [`Factors`] |
//! | + [`BLOCK_PRODUCT`](latency::BLOCK_PRODUCT) | their product, from a [`RowProduct`] for each row |
//! | [`LANE`](latency::LANE) | the sum, from the [`Accumulator`] |

mod accumulator;
mod bank;
mod bypass;
mod factors;
mod held;
mod ring;
mod row_product;
mod slot_queue;
#[cfg(test)]
mod tests;

pub use accumulator::Accumulator;
pub use bank::Bank;
pub use factors::Factors;
use held::Held;
use ilufab_rdf::fused::Side;
use ilufab_rdf::{Config, latency};
pub use row_product::RowProduct;
pub use slot_queue::SlotQueue;

use crate::prelude::*;
use crate::vector::SideRing;

/// The stage at which a slot leaves the queue.
pub const DEQUEUED: usize = 2;
/// The stage at which a bank shows the row that was asked of it.
pub const BANK_READ: usize = latency::WINDOW_ACCESS + 3;
const _: () = assert!(latency::WINDOW_ACCESS == DEQUEUED + latency::CROSSING + 1);
const _: () = assert!(latency::FETCH == BANK_READ + latency::CROSSING + 2);

/// A lane for rows of `ROW` bits, with its bank of the operand window.
///
/// It takes `slot`, `columns` and `gathered` at stage 2, and `operand` at stage 13. `result` holds
/// the latest finished row, and `finished` pulses with each, one cycle after the sum.
#[derive(LogicBlock, SmartDefault)]
pub struct Lane<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Starts the bank's rings over.
    pub clear: Signal<In, bool>,
    /// The pass's `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// The factors of a vector update, a word for each port.
    pub coefficients: Signal<In, W<ROW>>,
    /// The issued slot word, or zero.
    pub slot: Signal<In, W<64>>,
    /// That slot's row of each port's column stream.
    #[default(several(ROW / 64))]
    pub columns: Vec<Signal<In, W<ROW>>>,
    /// The row that it loads into the bank, or among the starts.
    pub gathered: Signal<In, W<ROW>>,
    /// A slot word of any lane, with the address to read in this one's bank.
    pub bank_request: Signal<In, W<64>>,
    /// What the bank has read.
    pub bank_row: Signal<Out, W<ROW>>,
    /// The slot's operand, from any bank.
    pub operand: Signal<In, W<ROW>>,
    /// `result` is new.
    pub finished: Signal<Out, bool>,
    /// The latest finished row.
    pub result: Signal<Out, W<ROW>>,
    bank: Bank<ROW>,
    /// A load keeps in step with the slot's address, which is crossing the dies.
    #[default(Delay::new(latency::CROSSING))]
    loads: Delay<bool>,
    #[default(Delay::new(latency::CROSSING))]
    loaded: Delay<W<ROW>>,
    held: Held<ROW>,
    factors: Factors<ROW>,
    #[default(several(ROW / 64))]
    products: Vec<RowProduct<ROW>>,
    #[default(Delay::new(latency::FETCH + latency::BLOCK_PRODUCT - Accumulator::<ROW>::LEAD - DEQUEUED))]
    multiplying: Delay<W<64>>,
    starts: SideRing<ROW>,
    accumulator: Accumulator<ROW>,
    is_finished: Dff<bool>,
    latest: Dff<W<ROW>>,
    #[default(constant(Side::Start as usize))]
    is_start: Constant<W<2>>,
    product: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Lane<ROW> {
    /// A lane of `config`.
    pub fn new(config: &Config) -> Self {
        Self {
            bank: Bank::new(config),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Lane<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, is_finished, latest);
        clock!(self, clock, bank, loads, loaded, held, factors);
        clock!(self, clock, multiplying, starts, accumulator);

        self.held.slot.next = self.slot.val();
        self.held.gathered.next = self.gathered.val();
        self.held.operand.next = self.operand.val();

        self.factors.clear.next = self.clear.val();
        self.factors.run.next = self.run.val();
        self.factors.coefficients.next = self.coefficients.val();
        self.factors.slot.next = self.slot.val();
        self.factors.window.next = self.operand.val();
        self.product.next = 0.into();
        for i in 0..(ROW / 64) {
            self.factors.columns[i].next = self.columns[i].val();
            self.factors.held[i].next = self.held.rows[i].val();
            self.products[i].clock.next = self.clock.val();
            self.products[i].row.next = self.factors.block[i].val();
            self.products[i].operand.next = self.factors.operand.val();
            self.product.next = self.product.val()
                | (self.products[i].product.val().get_bits::<ROW>(0) << (at::WORD * i));
        }
        self.multiplying.d.next = self.slot.val();
        self.starts.write.next = self.slot.val().get_value_load().any()
            && (self.slot.val().get_value_side() == self.is_start.val());
        self.starts.place.next = self.slot.val().get_value_place();
        self.starts.newest.next = self.gathered.val();
        self.starts.slot.next = self.multiplying.q.val() & at::ACCUMULATOR_BITS;
        self.accumulator.start.next = self.starts.row.val();
        self.accumulator.slot.next = self.multiplying.q.val();
        self.accumulator.product.next = self.product.val();

        self.bank.clear.next = self.clear.val();
        self.bank.blocks.next = self.run.val().get_value_blocks().any();
        self.loads.d.next =
            self.slot.val().get_value_load().any() && !self.slot.val().get_value_side().any();
        self.loaded.d.next = self.gathered.val();
        self.bank.load.next = self.loads.q.val();
        self.bank.gathered.next = self.loaded.q.val();
        self.bank.finished.next = self.accumulator.finished.val();
        self.bank.result.next = self.accumulator.sum.val();
        self.bank.request.next = self.bank_request.val();
        self.bank_row.next = self.bank.row.val();

        self.is_finished.d.next = self.accumulator.finished.val();
        if self.accumulator.finished.val() {
            self.latest.d.next = self.accumulator.sum.val();
        }
        self.finished.next = self.is_finished.q.val();
        self.result.next = self.latest.q.val();
    }
}
