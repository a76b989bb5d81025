use crate::prelude::*;

/// Says which ports take a lane's next result: all, or in a pass that spreads its results one after
/// another. Latency 1 from `step`.
#[derive(LogicBlock, SmartDefault)]
pub struct Turns<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Begins a pass.
    pub clear: Signal<In, bool>,
    /// Its `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// They take a result.
    pub step: Signal<In, bool>,
    /// A bit for each port.
    pub ports: Signal<Out, W<4>>,
    turn: Dff<W<4>>,
    spreads: Dff<bool>,
    #[default(constant(1 << (ROW / 64 - 1)))]
    last: Constant<W<4>>,
}

impl<const ROW: usize> Logic for Turns<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, turn, spreads);
        self.spreads.d.next = self.run.val().get_value_spreads().any();
        if self.step.val() {
            self.turn.d.next = self.turn.q.val() << 1;
        }
        if self.clear.val() || (self.step.val() && (self.turn.q.val() == self.last.val())) {
            self.turn.d.next = 1.into();
        }
        self.ports.next = 15.into();
        if self.spreads.q.val() {
            self.ports.next = self.turn.q.val();
        }
    }
}

#[cfg(test)]
mod tests {
    use ilufab_rdf::blockwise::SPREADS;

    use super::*;
    use crate::bench::Bench;

    #[test]
    fn ports_take_turns_only_in_a_pass_that_spreads() {
        for (run, expected) in [(0, [15; 5]), (SPREADS.put(1), [1, 2, 2, 4, 1])] {
            let mut turns = Bench::new(Turns::<192>::default(), |it| &mut it.clock);
            turns.run.next = run.into();
            let seen = [
                (true, false),
                (false, true),
                (false, false),
                (false, true),
                (false, true),
            ];
            let seen = seen.map(|inputs| {
                (turns.clear.next, turns.step.next) = inputs;
                turns.tick();
                turns.ports.val().low()
            });
            assert_eq!(seen, expected);
        }
    }
}
