use super::merge::Merge;
use crate::dies::Crossing;
use crate::prelude::*;

/// Merges the [taps](super::Tap) of each die, and takes them to the inverter's die. Latency 1 and a
/// crossing.
#[derive(LogicBlock, Default)]
pub struct Funnel<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// For each lane, whether it has a column. At most one has.
    pub offered: Vec<Signal<In, bool>>,
    /// That column, or zero.
    pub columns: Vec<Signal<In, W<ROW>>>,
    /// For each die with lanes, whether one of them has a column.
    pub die_offered: Vec<Signal<Out, bool>>,
    /// That column, or zero.
    pub die_columns: Vec<Signal<Out, W<ROW>>>,
    dies: Vec<Merge<ROW>>,
    marks: Vec<Crossing<bool>>,
    values: Vec<Crossing<W<ROW>>>,
    /// Each lane's die.
    homes: Vec<Constant<W<2>>>,
}

impl<const ROW: usize> Funnel<ROW> {
    /// From `lanes` on these dies, to the die of the `inverter`.
    pub fn new(lanes: &[usize], inverter: usize) -> Self {
        let dies = 0..lanes.iter().max().map_or(0, |highest| highest + 1);
        Self {
            clock: Signal::default(),
            offered: several(lanes.len()),
            columns: several(lanes.len()),
            die_offered: several(dies.len()),
            die_columns: several(dies.len()),
            dies: dies.clone().map(|die| Merge::new(die, lanes)).collect(),
            marks: Vec::from_iter(dies.clone().map(|die| Crossing::new(die, &[inverter]))),
            values: dies.map(|die| Crossing::new(die, &[inverter])).collect(),
            homes: lanes.iter().map(|&die| constant(die)).collect(),
        }
    }
}

impl<const ROW: usize> Logic for Funnel<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        for die in 0..self.dies.len() {
            self.dies[die].clock.next = self.clock.val();
            for l in 0..self.offered.len() {
                if self.homes[l].val().index() == die {
                    self.dies[die].offered[l].next = self.offered[l].val();
                    self.dies[die].columns[l].next = self.columns[l].val();
                } else {
                    self.dies[die].offered[l].next = false;
                    self.dies[die].columns[l].next = 0.into();
                }
            }
            self.marks[die].clock.next = self.clock.val();
            self.marks[die].d.next = self.dies[die].is_offered.val();
            self.die_offered[die].next = self.marks[die].q[0].val();
            self.values[die].clock.next = self.clock.val();
            self.values[die].d.next = self.dies[die].column.val();
            self.die_columns[die].next = self.values[die].q[0].val();
        }
    }
}
