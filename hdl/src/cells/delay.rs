use crate::prelude::*;

/// A shift register: `q` is `d` of some cycles ago.
#[derive(LogicBlock)]
pub struct Delay<T: Synth> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// What goes in.
    pub d: Signal<In, T>,
    /// What comes out.
    pub q: Signal<Out, T>,
    stages: Vec<Dff<T>>,
}

impl<T: Synth> Delay<T> {
    /// A delay of `cycles`, at least 1.
    pub fn new(cycles: usize) -> Self {
        Self {
            clock: Signal::default(),
            d: Signal::default(),
            q: Signal::default(),
            stages: (0..cycles).map(|_| Dff::default()).collect(),
        }
    }
}

impl<T: Synth> Logic for Delay<T> {
    #[hdl_gen]
    fn update(&mut self) {
        self.q.next = self.d.val();
        for i in 0..self.stages.len() {
            self.stages[i].clock.next = self.clock.val();
            self.stages[i].d.next = self.q.val();
            self.q.next = self.stages[i].q.val();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::Bench;

    #[test]
    fn a_word_comes_out_after_the_stated_cycles() {
        let mut delay = Bench::new(Delay::<W<8>>::new(3), |delay| &mut delay.clock);
        let seen = [1, 2, 3, 4, 5].map(|word| {
            delay.d.next = word.into();
            delay.tick();
            delay.q.val().low()
        });
        assert_eq!(seen, [0, 0, 1, 2, 3]);
    }
}
