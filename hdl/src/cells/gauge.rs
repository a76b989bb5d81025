use crate::prelude::*;

/// Counts up and down, as a row of marks: with no carry, its inputs may come late. Latency 1.
#[derive(LogicBlock, SmartDefault)]
pub struct Gauge<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Back to zero.
    pub clear: Signal<In, bool>,
    /// One more.
    pub up: Signal<In, bool>,
    /// One fewer.
    pub down: Signal<In, bool>,
    /// The count is not zero.
    pub any: Signal<Out, bool>,
    /// It is two or more.
    pub several: Signal<Out, bool>,
    /// It is at its most.
    pub full: Signal<Out, bool>,
    marks: Dff<W<N>>,
    #[default(Constant::new(!W::default()))]
    all: Constant<W<N>>,
}

impl<const N: usize> Gauge<N> {
    /// One that counts to `most`, and not to `N`.
    pub fn new(most: usize) -> Self {
        Self {
            all: Constant::new(!(!W::default() << most)),
            ..Self::default()
        }
    }
}

impl<const N: usize> Logic for Gauge<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, marks);
        self.any.next = self.marks.q.val().get_bit(0);
        self.several.next = self.marks.q.val().get_bit(1);
        self.full.next = (self.marks.q.val() & (self.all.val() ^ (self.all.val() >> 1))).any();
        if self.up.val() != self.down.val() {
            self.marks.d.next = (self.marks.q.val() & self.all.val()) >> 1;
            if self.up.val() {
                self.marks.d.next = ((self.marks.q.val() << 1) | 1) & self.all.val();
            }
        }
        if self.clear.val() {
            self.marks.d.next = 0.into();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::Bench;

    #[test]
    fn a_gauge_shows_when_it_is_empty_and_when_it_is_full() {
        let mut gauge = Bench::new(Gauge::<8>::new(2), |gauge| &mut gauge.clock);
        let seen = [(1, 0), (1, 1), (1, 0), (0, 1), (0, 1)].map(|(up, down)| {
            (gauge.up.next, gauge.down.next) = (up == 1, down == 1);
            gauge.tick();
            u8::from(gauge.any.val()) + u8::from(gauge.full.val())
        });
        assert_eq!(seen, [1, 1, 2, 1, 0]);
    }
}
