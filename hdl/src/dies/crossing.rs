use ilufab_rdf::floorplan::DIES;
use ilufab_rdf::latency::CROSSING;

use crate::prelude::*;

/// Takes a register's value from its die to others. Latency [`CROSSING`] to every die, its own too.
///
/// The word crosses each boundary once, from a register straight into a register.
#[derive(LogicBlock)]
pub struct Crossing<T: Synth> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// What goes in, with no logic after its register.
    pub d: Signal<In, T>,
    /// What comes out, for each receiver.
    pub q: Vec<Signal<Out, T>>,
    dies: Vec<Landing<T>>,
    receivers: Vec<Constant<W<2>>>,
    /// A bit for the die that is reached through the middle one.
    beyond: Constant<W<DIES>>,
}

impl<T: Synth> Crossing<T> {
    /// From the die `from` to receivers on the dies `to`.
    pub fn new(from: usize, to: &[usize]) -> Self {
        let is_beyond = |die: usize| die.abs_diff(from) > 1 && to.contains(&die);
        let hops = |die| match die {
            _ if is_beyond(die) => 1,
            _ if to.contains(&die) => CROSSING,
            1 if (0..DIES).any(is_beyond) => CROSSING - 1,
            _ => 0,
        };
        Self {
            clock: Signal::default(),
            d: Signal::default(),
            q: several(to.len()),
            dies: (0..DIES).map(|die| Landing::new(hops(die))).collect(),
            receivers: to.iter().map(|&die| constant(die)).collect(),
            beyond: constant((0..DIES).map(|it| usize::from(is_beyond(it)) << it).sum()),
        }
    }
}

impl<T: Synth> Logic for Crossing<T> {
    #[hdl_gen]
    fn update(&mut self) {
        for die in 0..self.dies.len() {
            self.dies[die].clock.next = self.clock.val();
            self.dies[die].d.next = self.d.val();
            if self.beyond.val().get_bit(die) {
                self.dies[die].d.next = self.dies[1].passing.val();
            }
            for r in 0..self.q.len() {
                if self.receivers[r].val().index() == die {
                    self.q[r].next = self.dies[die].q.val();
                }
            }
        }
    }
}

/// A crossing's registers on one die.
#[derive(LogicBlock, Default)]
struct Landing<T: Synth> {
    /// Everything moves on its rising edge.
    clock: Signal<In, Clock>,
    /// What goes in.
    d: Signal<In, T>,
    /// What has passed all registers.
    q: Signal<Out, T>,
    /// What has one more cycle to go, which it may spend on the way to the next die.
    passing: Signal<Out, T>,
    hops: Vec<Hop<T>>,
}

impl<T: Synth> Landing<T> {
    fn new(hops: usize) -> Self {
        Self {
            hops: several(hops),
            ..Self::default()
        }
    }
}

impl<T: Synth> Logic for Landing<T> {
    #[hdl_gen]
    fn update(&mut self) {
        self.q.next = self.d.val();
        self.passing.next = self.d.val();
        for h in 0..self.hops.len() {
            self.hops[h].clock.next = self.clock.val();
            self.hops[h].d.next = self.q.val();
            self.q.next = self.hops[h].q.val();
            if (h + 1) < at::CROSSING {
                self.passing.next = self.q.val();
            }
        }
    }
}

/// A register in a module of its own, which synthesis cannot fold into a shift register.
#[derive(LogicBlock, Default)]
struct Hop<T: Synth> {
    /// Everything moves on its rising edge.
    clock: Signal<In, Clock>,
    /// The next value.
    d: Signal<In, T>,
    /// The value since the last edge.
    q: Signal<Out, T>,
    word: Dff<T>,
}

impl<T: Synth> Logic for Hop<T> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, word);
        self.word.d.next = self.d.val();
        self.q.next = self.word.q.val();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::Bench;

    #[test]
    fn a_word_reaches_every_die_at_the_same_time() {
        for (from, to) in (0..DIES).flat_map(|from| [(from, &[0, 1, 2, 2][..]), (from, &[2])]) {
            let mut crossing = Bench::new(Crossing::<W<8>>::new(from, to), |it| &mut it.clock);
            for cycle in 1..=2 * CROSSING as u64 {
                crossing.d.next = cycle.into();
                crossing.tick();
                let due = (cycle + 1).saturating_sub(CROSSING as u64);
                assert!(crossing.q.iter().all(|q| q.val() == due));
            }
        }
    }
}
