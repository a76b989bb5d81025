use crate::lane::{BANK_READ, DEQUEUED};
use crate::prelude::*;

/// Takes each lane's operand address to its bank, and the row back. Latency 1 each way.
///
/// It has no arbiter: the schedule lets lanes read one bank together only at one address, so a
/// bank's request is the union of the slot words that name it.
#[derive(LogicBlock, Default)]
pub struct Crossbar<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Each lane's slot word, at stage 2.
    pub slots: Vec<Signal<In, W<64>>>,
    /// For each bank, a slot word with the address to read.
    pub requests: Vec<Signal<Out, W<64>>>,
    /// What each bank has read.
    pub rows: Vec<Signal<In, W<ROW>>>,
    /// For each lane, the row of the bank that it named.
    pub operands: Vec<Signal<Out, W<ROW>>>,
    merged: Vec<Dff<W<64>>>,
    banks: Vec<Delay<W<5>>>,
    chosen: Vec<Dff<W<ROW>>>,
    choices: Vec<Signal<Local, W<ROW>>>,
    choice: Signal<Local, W<ROW>>,
    bank: Signal<Local, W<5>>,
    slot: Signal<Local, W<64>>,
    request: Signal<Local, W<64>>,
    _levels: usize,
}

impl<const ROW: usize> Crossbar<ROW> {
    /// A crossbar between `lanes` lanes and their banks.
    pub fn new(lanes: usize) -> Self {
        Self {
            slots: several(lanes),
            requests: several(lanes),
            rows: several(lanes),
            operands: several(lanes),
            merged: several(lanes),
            banks: (0..lanes)
                .map(|_| Delay::new(BANK_READ - DEQUEUED))
                .collect(),
            chosen: several(lanes),
            choices: several(lanes.next_power_of_two()),
            _levels: lanes.next_power_of_two().ilog2() as usize,
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Crossbar<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        self.choice.next = 0.into();
        for l in 0..self.slots.len() {
            self.slot.next = self.slots[l].val();
            self.banks[l].clock.next = self.clock.val();
            self.banks[l].d.next = self.slot.val().get_value_bank();
            self.chosen[l].clock.next = self.clock.val();

            // A tree of choices, by one bit of the bank's number at each level.
            for b in 0..self.rows.len() {
                self.choices[b].next = self.rows[b].val();
            }
            for b in self.rows.len()..self.choices.len() {
                self.choices[b].next = self.choices[b - 1].val();
            }
            for bit in 0..self._levels {
                for pair in 0..(self.choices.len() / 2) {
                    self.choice.next = self.choices[2 * pair].val();
                    if self.banks[l].q.val().get_bit(bit) {
                        self.choice.next = self.choices[2 * pair + 1].val();
                    }
                    self.choices[pair].next = self.choice.val();
                }
            }
            self.chosen[l].d.next = self.choices[0].val();
            self.operands[l].next = self.chosen[l].q.val();
        }
        self.bank.next = 0.into();
        for b in 0..self.rows.len() {
            self.request.next = 0.into();
            for l in 0..self.slots.len() {
                self.slot.next = self.slots[l].val();
                if self.slot.val().get_value_bank() == self.bank.val() {
                    self.request.next = self.request.val() | self.slot.val();
                }
            }
            self.merged[b].clock.next = self.clock.val();
            self.merged[b].d.next = self.request.val();
            self.requests[b].next = self.merged[b].q.val();
            self.bank.next = self.bank.val() + 1;
        }
    }
}
