use crate::prelude::*;

/// A register. It powers up as zero and has no reset: control state writes its own.
#[derive(LogicBlock, Default)]
pub struct Dff<T: Synth> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The next value.
    pub d: Signal<In, T>,
    /// The value since the last edge.
    pub q: Signal<Out, T>,
}

impl<T: Synth> Logic for Dff<T> {
    fn update(&mut self) {
        if self.clock.pos_edge() {
            self.q.next = self.d.val();
        }
    }

    fn connect(&mut self) {
        self.q.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom("initial q = 0;\nalways @(posedge clock) q <= d;".into())
    }
}

/// Clocks the named registers and has each hold its value unless assigned later.
#[macro_export]
macro_rules! dff_setup {
    ($self:ident, $clock:ident, $($dff:ident),+) => {
        $($self.$dff.clock.next = $self.$clock.val();
          $self.$dff.d.next = $self.$dff.q.val();)+
    };
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::Bench;

    #[test]
    fn a_register_starts_as_zero_and_changes_only_at_an_edge() {
        let mut dff = Bench::new(Dff::<W<8>>::default(), |dff| &mut dff.clock);
        dff.d.next = 5.into();
        dff.settle();
        assert_eq!(dff.q.val(), 0);
        dff.tick();
        assert_eq!(dff.q.val(), 5);
    }
}
