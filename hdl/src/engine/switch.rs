use ilufab_rdf::latency::{CROSSING, WINDOW_ACCESS};
use ilufab_rdf::slot::LOAD;

use crate::lane::BANK_READ;
use crate::prelude::*;

/// The lowest fields of a slot word: the row, its ring and its bank.
pub type OperandAddress = W<{ LOAD.offset }>;

/// One die's part of the [`Crossbar`](super::Crossbar). Latency 1 each way.
///
/// It has no arbiter: the schedule lets lanes read one bank together only at one address, so a
/// bank's request is the union of the addresses that name it. Other dies' outputs are zero.
#[derive(LogicBlock, SmartDefault)]
pub struct Switch<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Each lane's address.
    pub addresses: Vec<Signal<In, OperandAddress>>,
    /// For each bank, the row and the ring to read.
    pub requests: Vec<Signal<Out, W<13>>>,
    /// What each bank has read, after its crossing.
    pub rows: Vec<Signal<In, W<ROW>>>,
    /// For each lane, the row of the bank that it named.
    pub operands: Vec<Signal<Out, W<ROW>>>,
    merged: Vec<Dff<W<13>>>,
    banks: Vec<Delay<W<5>>>,
    chosen: Vec<Dff<W<ROW>>>,
    /// A bit for each bank, and with it each lane, of this die.
    #[default(constant(0))]
    own: Constant<W<32>>,
    choices: Vec<Signal<Local, W<ROW>>>,
    choice: Signal<Local, W<ROW>>,
    request: Signal<Local, W<13>>,
    _levels: usize,
}

impl<const ROW: usize> Switch<ROW> {
    /// That of `die`, for banks on these dies. The first are those of the `lanes`.
    pub fn new(die: usize, lanes: usize, banks: &[usize]) -> Self {
        let own = (banks.iter().enumerate()).map(|(bank, &it)| usize::from(it == die) << bank);
        let way = 1 + BANK_READ - WINDOW_ACCESS + CROSSING;
        Self {
            addresses: several(lanes),
            requests: several(banks.len()),
            rows: several(banks.len()),
            operands: several(lanes),
            merged: several(banks.len()),
            banks: (0..lanes).map(|_| Delay::new(way)).collect(),
            chosen: several(lanes),
            own: constant(own.sum()),
            choices: several(banks.len().next_power_of_two()),
            _levels: banks.len().next_power_of_two().ilog2() as usize,
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Switch<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        for b in 0..self.rows.len() {
            self.request.next = 0.into();
            if self.own.val().get_bit(b) {
                for l in 0..self.addresses.len() {
                    if self.addresses[l]
                        .val()
                        .get_bits::<5>(at::ADDRESS_BANK)
                        .index()
                        == b
                    {
                        self.request.next =
                            self.request.val() | self.addresses[l].val().get_bits::<13>(0);
                    }
                }
            }
            self.merged[b].clock.next = self.clock.val();
            self.merged[b].d.next = self.request.val();
            self.requests[b].next = self.merged[b].q.val();
        }

        for l in 0..self.addresses.len() {
            self.banks[l].clock.next = self.clock.val();
            self.banks[l].d.next = self.addresses[l].val().get_bits::<5>(at::ADDRESS_BANK);
            self.chosen[l].clock.next = self.clock.val();
            self.chosen[l].d.next = 0.into();
            self.operands[l].next = self.chosen[l].q.val();
            if self.own.val().get_bit(l) {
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
            }
        }
    }
}
