use crate::prelude::*;

/// A queue whose oldest word stands at `front` while `valid`. Latency 2, one word a cycle.
///
/// Its user pops only while `valid`, and pushes only while `level` is under the depth.
#[derive(LogicBlock, SmartDefault)]
pub struct Fifo<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Empties the queue.
    pub clear: Signal<In, bool>,
    /// Appends `back`.
    pub push: Signal<In, bool>,
    /// The new word.
    pub back: Signal<In, W<N>>,
    /// Drops `front`.
    pub pop: Signal<In, bool>,
    /// `front` holds a word.
    pub valid: Signal<Out, bool>,
    /// The oldest word.
    pub front: Signal<Out, W<N>>,
    /// How many words it holds.
    pub level: Signal<Out, W<8>>,
    #[default(Ram::new(0))]
    words: Ram<N>,
    head: Dff<W<8>>,
    tail: Dff<W<8>>,
    filled: Dff<bool>,
    next_head: Signal<Local, W<8>>,
}

impl<const N: usize> Fifo<N> {
    /// A queue of `depth` words, at most 128.
    pub fn new(depth: usize) -> Self {
        Self {
            words: Ram::new(depth),
            ..Self::default()
        }
    }
}

impl<const N: usize> Logic for Fifo<N> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, head, tail, filled);
        clock!(self, clock, words);

        self.words.write.next = self.push.val();
        self.words.write_address.next = bit_cast::<16, 8>(self.tail.q.val());
        self.words.write_data.next = self.back.val();
        if self.push.val() {
            self.tail.d.next = self.tail.q.val() + 1;
        }

        self.next_head.next = self.head.q.val();
        if self.pop.val() {
            self.next_head.next = self.head.q.val() + 1;
        }
        self.head.d.next = self.next_head.val();
        self.words.read_address.next = bit_cast::<16, 8>(self.next_head.val());
        self.filled.d.next = self.tail.q.val() != self.next_head.val();

        self.valid.next = self.filled.q.val();
        self.front.next = self.words.read_data.val();
        self.level.next = self.tail.q.val() - self.head.q.val();
        if self.clear.val() {
            self.head.d.next = 0.into();
            self.tail.d.next = 0.into();
            self.filled.d.next = false;
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::{Rng, SeedableRng};

    use super::*;
    use crate::bench::Bench;

    #[test]
    fn words_leave_in_order_under_random_pushes_and_pops() {
        let mut fifo = Bench::new(Fifo::<16>::new(4), |fifo| &mut fifo.clock);
        let mut random = rand_chacha::ChaCha8Rng::seed_from_u64(1);
        let (mut pushed, mut popped) = (0, 0);
        while popped < 600 {
            assert_eq!(fifo.level.val(), pushed - popped);
            let push = pushed - popped < 4 && random.random();
            let pop = fifo.valid.val() && random.random();
            if pop {
                assert_eq!(fifo.front.val(), popped);
            }
            (fifo.push.next, fifo.back.next, fifo.pop.next) = (push, pushed.into(), pop);
            fifo.tick();
            pushed += u64::from(push);
            popped += u64::from(pop);
        }
    }
}
