use super::switch::{OperandAddress, Switch};
use crate::dies::Crossing;
use crate::prelude::*;

/// Takes each lane's operand address to its bank, and the row back. Each way takes a
/// [crossing](ilufab_rdf::latency::CROSSING) and one more cycle.
///
/// Every address and every bank's row goes to all dies, so each crosses a boundary only once. There
/// a switch serves the die's own banks and lanes.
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
    addresses: Vec<Crossing<OperandAddress>>,
    answers: Vec<Crossing<W<ROW>>>,
    dies: Vec<Switch<ROW>>,
    /// Each bank's die.
    homes: Vec<Constant<W<2>>>,
}

impl<const ROW: usize> Crossbar<ROW> {
    /// A crossbar between `lanes` lanes and their banks, all on one die.
    pub fn new(lanes: usize) -> Self {
        Self::spread(lanes, &vec![0; lanes])
    }

    /// One whose banks lie on these dies. The first are those of the `lanes`.
    pub(crate) fn spread(lanes: usize, banks: &[usize]) -> Self {
        let dies = Vec::from_iter(0..=banks.iter().copied().max().unwrap_or(0));
        let (addresses, answers) = (
            banks[..lanes].iter().map(|&die| Crossing::new(die, &dies)),
            banks.iter().map(|&die| Crossing::new(die, &dies)),
        );
        Self {
            clock: Signal::default(),
            slots: several(lanes),
            requests: several(banks.len()),
            rows: several(banks.len()),
            operands: several(lanes),
            addresses: addresses.collect(),
            answers: answers.collect(),
            dies: Vec::from_iter(dies.iter().map(|&die| Switch::new(die, lanes, banks))),
            homes: banks.iter().map(|&die| constant(die)).collect(),
        }
    }
}

impl<const ROW: usize> Logic for Crossbar<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        for l in 0..self.slots.len() {
            self.addresses[l].clock.next = self.clock.val();
            self.addresses[l].d.next = self.slots[l].val().get_bits::<18>(0);
        }
        for b in 0..self.rows.len() {
            self.answers[b].clock.next = self.clock.val();
            self.answers[b].d.next = self.rows[b].val();
        }
        for die in 0..self.dies.len() {
            self.dies[die].clock.next = self.clock.val();
            for l in 0..self.slots.len() {
                self.dies[die].addresses[l].next = self.addresses[l].q[die].val();
                if self.homes[l].val().index() == die {
                    self.operands[l].next = self.dies[die].operands[l].val();
                }
            }
            for b in 0..self.rows.len() {
                self.dies[die].rows[b].next = self.answers[b].q[die].val();
                if self.homes[b].val().index() == die {
                    self.requests[b].next = self.dies[die].requests[b].val().get_bits::<64>(0);
                }
            }
        }
    }
}
