use ilufab_rdf::blockwise::{HELD_SIDE, HOLD_KIND};
use ilufab_rdf::latency;

use super::DEQUEUED;
use crate::prelude::*;

/// The stage of a slot's operand.
const OPERAND: usize = latency::FETCH - 1;

/// The block that a lane multiplies by in a pass over blocks. It comes a column in each slot, as an
/// operand or a load, while the one before is still in use.
///
/// It takes `slot` and `gathered` at stage 2, and `operand` at 13. The slot after a block's last
/// column sees it in `rows`, at stage 13.
#[derive(LogicBlock, SmartDefault)]
pub struct Held<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The issued slot word, or zero.
    pub slot: Signal<In, W<64>>,
    /// The row that it loads.
    pub gathered: Signal<In, W<ROW>>,
    /// Its operand.
    pub operand: Signal<In, W<ROW>>,
    /// The block, by rows.
    #[default(several(ROW / 64))]
    pub rows: Vec<Signal<Out, W<ROW>>>,
    #[default(Delay::new(OPERAND - DEQUEUED))]
    loaded: Delay<W<ROW>>,
    #[default(Delay::new(OPERAND - DEQUEUED))]
    takes_load: Delay<bool>,
    #[default(Delay::new(OPERAND - DEQUEUED))]
    takes: Delay<bool>,
    #[default(Delay::new(OPERAND - DEQUEUED))]
    completes: Delay<bool>,
    /// All columns but the last.
    #[default(several(ROW / 64 - 1))]
    coming: Vec<Dff<W<ROW>>>,
    #[default(several(ROW / 64))]
    columns: Vec<Dff<W<ROW>>>,
    #[default(constant(HOLD_KIND))]
    is_hold: Constant<W<3>>,
    #[default(constant(HELD_SIDE))]
    is_held: Constant<W<2>>,
    #[default(constant(ROW / 64 - 1))]
    last: Constant<W<2>>,
    /// The columns, if this slot's were the last.
    #[default(several(ROW / 64))]
    whole: Vec<Signal<Local, W<ROW>>>,
    loads: Signal<Local, bool>,
    holds: Signal<Local, bool>,
    row: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Logic for Held<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, loaded, takes_load, takes, completes);
        self.loads.next = self.slot.val().get_value_side() == self.is_held.val();
        self.holds.next =
            self.loads.val() || (self.slot.val().get_value_kind() == self.is_hold.val());
        self.loaded.d.next = self.gathered.val();
        self.takes_load.d.next = self.loads.val();
        self.takes.d.next = self.holds.val();
        self.completes.d.next =
            self.holds.val() && (self.slot.val().get_value_column() == self.last.val());

        for j in 0..self.coming.len() {
            self.whole[j].next = self.coming[j].q.val();
        }
        for j in self.coming.len()..self.whole.len() {
            self.whole[j].next = self.operand.val();
            if self.takes_load.q.val() {
                self.whole[j].next = self.loaded.q.val();
            }
        }
        for j in 0..self.coming.len() {
            self.coming[j].clock.next = self.clock.val();
            self.coming[j].d.next = self.coming[j].q.val();
            if self.takes.q.val() {
                self.coming[j].d.next = self.whole[j + 1].val();
            }
        }
        for i in 0..(ROW / 64) {
            self.columns[i].clock.next = self.clock.val();
            self.columns[i].d.next = self.columns[i].q.val();
            if self.completes.q.val() {
                self.columns[i].d.next = self.whole[i].val();
            }
            self.row.next = 0.into();
            for j in 0..(ROW / 64) {
                self.row.next = self.row.val()
                    | (self.columns[j]
                        .q
                        .val()
                        .get_bits::<64>(at::WORD * i)
                        .get_bits::<ROW>(0)
                        << (at::WORD * j));
            }
            self.rows[i].next = self.row.val();
        }
    }
}
