use ilufab_rdf::latency;
use ilufab_rdf::slot::Kind;

use super::DEQUEUED;
use crate::float::Widener;
use crate::prelude::*;

/// Cycles from the slot to the window's operand.
const OPERAND_DELAY: usize = latency::FETCH - 1 - DEQUEUED;

/// A column as `f64`, whichever way it is stored. Latency [`OPERAND_DELAY`].
#[derive(LogicBlock, SmartDefault)]
struct Column<const ROW: usize> {
    clock: Signal<In, Clock>,
    narrow: Signal<In, bool>,
    upper_halves: Signal<In, bool>,
    stored: Signal<In, W<ROW>>,
    values: Signal<Out, W<ROW>>,
    #[default(several(ROW / 64))]
    wideners: Vec<Widener>,
    #[default(Delay::new(latency::WIDEN))]
    as_stored: Delay<W<ROW>>,
    #[default(Delay::new(OPERAND_DELAY - latency::WIDEN))]
    chosen: Delay<W<ROW>>,
    widened: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Logic for Column<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, as_stored, chosen);
        self.widened.next = 0.into();
        for i in 0..(ROW / 64) {
            self.wideners[i].clock.next = self.clock.val();
            self.wideners[i].narrow.next = self.stored.val().get_bits::<32>(64 * i);
            if self.upper_halves.val() {
                self.wideners[i].narrow.next = self.stored.val().get_bits::<32>(64 * i + 32);
            }
            self.widened.next =
                self.widened.val() | (self.wideners[i].wide.val().get_bits::<ROW>(0) << (64 * i));
        }
        self.as_stored.d.next = self.stored.val();
        self.chosen.d.next = self.as_stored.q.val();
        if self.narrow.val() {
            self.chosen.d.next = self.widened.val();
        }
        self.values.next = self.chosen.q.val();
    }
}

/// Forms the `block`, by rows, and the `operand` that a slot's [`Kind`] calls for.
///
/// Latency 5 from `slot` and `columns`, and 1 from `window`. `run` is the pass's instruction.
#[derive(LogicBlock, SmartDefault)]
pub struct Factors<const ROW: usize> {
    pub clock: Signal<In, Clock>,
    pub clear: Signal<In, bool>,
    pub run: Signal<In, W<64>>,
    pub coefficients: Signal<In, W<ROW>>,
    pub slot: Signal<In, W<64>>,
    #[default(several(ROW / 64))]
    pub columns: Vec<Signal<In, W<ROW>>>,
    pub window: Signal<In, W<ROW>>,
    #[default(several(ROW / 64))]
    pub block: Vec<Signal<Out, W<ROW>>>,
    pub operand: Signal<Out, W<ROW>>,
    upper_halves: Dff<bool>,
    #[default(several(ROW / 64))]
    streams: Vec<Column<ROW>>,
    #[default(Delay::new(OPERAND_DELAY))]
    kind: Delay<W<3>>,
    #[default(several(ROW / 64))]
    block_rows: Vec<Dff<W<ROW>>>,
    operand_row: Dff<W<ROW>>,
    #[default(constant(Kind::Block as usize))]
    is_block: Constant<W<3>>,
    #[default(constant(Kind::Unit as usize))]
    is_unit: Constant<W<3>>,
    #[default(constant(Kind::Combine as usize))]
    is_combine: Constant<W<3>>,
    #[default(constant(Kind::Dot as usize))]
    is_dot: Constant<W<3>>,
    #[default(Constant::new(1f64.to_bits().into()))]
    one: Constant<W<ROW>>,
    port: Signal<Local, W<5>>,
    row: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Logic for Factors<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, upper_halves, operand_row);
        clock!(self, clock, kind);

        self.kind.d.next = self.slot.val().get_value_kind();
        if self.slot.val().get_value_kind() == self.is_block.val() {
            self.upper_halves.d.next = !self.upper_halves.q.val();
        }
        if self.clear.val() {
            self.upper_halves.d.next = false;
        }

        self.operand_row.d.next = self.window.val();
        if self.kind.q.val() == self.is_combine.val() {
            self.operand_row.d.next = self.coefficients.val();
        }
        self.operand.next = self.operand_row.q.val();

        self.port.next = 0.into();
        for i in 0..(ROW / 64) {
            self.streams[i].clock.next = self.clock.val();
            self.streams[i].narrow.next = self.run.val().get_value_right().any();
            self.streams[i].upper_halves.next = self.upper_halves.q.val();
            self.streams[i].stored.next = self.columns[i].val();

            self.row.next = 0.into();
            for j in 0..(ROW / 64) {
                self.row.next = self.row.val()
                    | (self.streams[j]
                        .values
                        .val()
                        .get_bits::<64>(64 * i)
                        .get_bits::<ROW>(0)
                        << (64 * j));
            }
            if self.kind.q.val() == self.is_unit.val() {
                self.row.next = self.one.val() << (64 * i);
            }
            if self.kind.q.val() == self.is_dot.val() {
                self.row.next = self.streams[i].values.val();
                if self.run.val().get_value_left() == self.port.val() {
                    self.operand_row.d.next = self.row.val();
                }
            }
            self.port.next = self.port.val() + 1;
            self.block_rows[i].clock.next = self.clock.val();
            self.block_rows[i].d.next = self.row.val();
            self.block[i].next = self.block_rows[i].q.val();
        }
    }
}
