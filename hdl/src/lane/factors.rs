use ilufab_rdf::latency;
use ilufab_rdf::slot::Kind;

use super::DEQUEUED;
use crate::float::Widener;
use crate::prelude::*;

/// Cycles to take a half, widen it, and choose between that and the whole.
const WIDENING: usize = latency::WIDEN + 2;
/// The same, with the wait for the operand.
const COLUMN_DELAY: usize = latency::FETCH - DEQUEUED - 2;

/// A column as `f64`, whichever way it is stored. Latency [`COLUMN_DELAY`].
#[derive(LogicBlock, SmartDefault)]
struct Column<const ROW: usize> {
    /// Everything moves on its rising edge.
    clock: Signal<In, Clock>,
    /// Each word holds two `f32`.
    narrow: Signal<In, bool>,
    /// It is the turn of the upper ones.
    upper_halves: Signal<In, bool>,
    /// The column as memory holds it.
    stored: Signal<In, W<ROW>>,
    /// The column as doubles.
    values: Signal<Out, W<ROW>>,
    is_narrow: Dff<bool>,
    /// They stand still in a pass of doubles, and so do the wideners.
    #[default(several(ROW / 64))]
    halves: Vec<Dff<W<32>>>,
    #[default((0..ROW / 64).map(|_| Delay::new(COLUMN_DELAY - WIDENING)).collect())]
    waiting: Vec<Delay<W<32>>>,
    #[default(several(ROW / 64))]
    wideners: Vec<Widener>,
    #[default(Delay::new(COLUMN_DELAY - 1))]
    as_stored: Delay<W<ROW>>,
    chosen: Dff<W<ROW>>,
    widened: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Logic for Column<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, is_narrow, as_stored, chosen);
        self.is_narrow.d.next = self.narrow.val();
        self.widened.next = 0.into();
        for i in 0..(ROW / 64) {
            self.halves[i].clock.next = self.clock.val();
            self.halves[i].d.next = self.halves[i].q.val();
            if self.is_narrow.q.val() {
                self.halves[i].d.next = self.stored.val().get_bits::<32>(at::WORD * i);
                if self.upper_halves.val() {
                    self.halves[i].d.next = self
                        .stored
                        .val()
                        .get_bits::<32>(at::WORD * i + at::HALF_WORD);
                }
            }
            self.waiting[i].clock.next = self.clock.val();
            self.waiting[i].d.next = self.halves[i].q.val();
            self.wideners[i].clock.next = self.clock.val();
            self.wideners[i].narrow.next = self.waiting[i].q.val();
            self.widened.next = self.widened.val()
                | (self.wideners[i].wide.val().get_bits::<ROW>(0) << (at::WORD * i));
        }
        self.as_stored.d.next = self.stored.val();
        self.chosen.d.next = self.as_stored.q.val();
        if self.is_narrow.q.val() {
            self.chosen.d.next = self.widened.val();
        }
        self.values.next = self.chosen.q.val();
    }
}

/// Forms the `block`, by rows, and the `operand` that a slot's [`Kind`] calls for.
///
/// Latency 12 from `slot` and `columns`, and 1 from `window` and `held`. `run` is the pass's instruction. Each
/// choice steers hundreds of bits, and so comes straight from a register.
#[derive(LogicBlock, SmartDefault)]
pub struct Factors<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The next `f32` block is in the lower halves.
    pub clear: Signal<In, bool>,
    /// The pass's `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// The factors of a vector update, a word for each port.
    pub coefficients: Signal<In, W<ROW>>,
    /// The slot word.
    pub slot: Signal<In, W<64>>,
    /// The slot's row of each port's column stream.
    #[default(several(ROW / 64))]
    pub columns: Vec<Signal<In, W<ROW>>>,
    /// The row of the window that the slot names.
    pub window: Signal<In, W<ROW>>,
    /// The rows of the block that stands for the streams' in a pass over blocks.
    #[default(several(ROW / 64))]
    pub held: Vec<Signal<In, W<ROW>>>,
    /// The rows of the block to multiply.
    #[default(several(ROW / 64))]
    pub block: Vec<Signal<Out, W<ROW>>>,
    /// The row to multiply it by.
    pub operand: Signal<Out, W<ROW>>,
    upper_halves: Dff<bool>,
    #[default(several(ROW / 64))]
    streams: Vec<Column<ROW>>,
    #[default(Delay::new(COLUMN_DELAY - 1))]
    kind: Delay<W<3>>,
    unit: Dff<bool>,
    dot: Dff<bool>,
    combine: Dff<bool>,
    /// A bit for the port that gives dot products their common factor.
    dot_port: Dff<W<4>>,
    by_rows: Dff<bool>,
    takes_held: Dff<bool>,
    #[default(Delay::new(COLUMN_DELAY + 1))]
    negates: Delay<bool>,
    #[default(several(ROW / 64))]
    own_rows: Vec<Dff<W<ROW>>>,
    #[default(several(ROW / 64))]
    block_rows: Vec<Dff<W<ROW>>>,
    /// The operand of the kinds that do not read the window.
    own_operand: Dff<W<ROW>>,
    takes_own: Dff<bool>,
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
    #[default(constant(1))]
    first_port: Constant<W<4>>,
    #[default(Constant::new(W::from_words(&[at::NEGATIVE; 4][..ROW / 64])))]
    signs: Constant<W<ROW>>,
    row: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Logic for Factors<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, upper_halves);
        clock!(self, clock, kind, unit, dot, combine, dot_port);
        clock!(self, clock, own_operand, takes_own, operand_row);
        clock!(self, clock, by_rows, takes_held, negates);

        self.kind.d.next = self.slot.val().get_value_kind();
        self.unit.d.next = self.kind.q.val() == self.is_unit.val();
        self.dot.d.next = self.kind.q.val() == self.is_dot.val();
        self.by_rows.d.next =
            (self.kind.q.val() == self.is_dot.val()) || self.run.val().get_value_transposes().any();
        self.takes_held.d.next = self.run.val().get_value_blocks().any() && !self.unit.q.val();
        self.negates.d.next = self.slot.val().get_value_negates().any();
        self.combine.d.next = self.kind.q.val() == self.is_combine.val();
        self.dot_port.d.next = self.first_port.val() << self.run.val().get_value_left();
        if self.slot.val().get_value_kind() == self.is_block.val() {
            self.upper_halves.d.next = !self.upper_halves.q.val();
        }
        if self.clear.val() {
            self.upper_halves.d.next = false;
        }

        self.own_operand.d.next = self.streams[0].values.val();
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
                        .get_bits::<64>(at::WORD * i)
                        .get_bits::<ROW>(0)
                        << (at::WORD * j));
            }
            if self.by_rows.q.val() {
                self.row.next = self.streams[i].values.val();
            }
            if self.unit.q.val() {
                self.row.next = self.one.val() << (at::WORD * i);
            }
            if self.dot_port.q.val().get_bit(i) {
                self.own_operand.d.next = self.streams[i].values.val();
            }
            self.own_rows[i].clock.next = self.clock.val();
            self.own_rows[i].d.next = self.row.val();
            self.block_rows[i].clock.next = self.clock.val();
            self.block_rows[i].d.next = self.own_rows[i].q.val();
            if self.takes_held.q.val() {
                self.block_rows[i].d.next = self.held[i].val();
            }
            self.block[i].next = self.block_rows[i].q.val();
        }

        if self.combine.q.val() {
            self.own_operand.d.next = self.coefficients.val();
        }
        self.takes_own.d.next = self.dot.q.val() || self.combine.q.val();
        self.operand_row.d.next = self.window.val();
        if self.negates.q.val() {
            self.operand_row.d.next = self.window.val() ^ self.signs.val();
        }
        if self.takes_own.q.val() {
            self.operand_row.d.next = self.own_operand.q.val();
        }
        self.operand.next = self.operand_row.q.val();
    }
}
