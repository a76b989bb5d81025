//! Operations on words of any width, built from limbs. Vector units have no wider integer.

use ilufab_hdl::netlist::Binary::{self, *};

use crate::limb::{Graph, Limb, mask};

/// Limbs, the lowest first. Bits above the word's width are zero.
pub type Word = Vec<Limb>;

/// The limbs in a word of `width` bits.
pub fn limbs(width: usize) -> usize {
    width.div_ceil(64)
}

impl Graph {
    /// `width` bits from `offset` up; bits outside the word, on either side, are zero.
    pub fn slice(&mut self, word: &[Limb], offset: isize, width: usize) -> Word {
        let (first, places) = (offset.div_euclid(64), offset.rem_euclid(64) as u64);
        let limb = |i: usize| {
            let low = self.limb(word, first + i as isize);
            let mut limb = self.with(Shr, low, places);
            if places > 0 {
                let high = self.limb(word, first + i as isize + 1);
                let high = self.with(Shl, high, 64 - places);
                let high = self.with(And, high, mask(width - 64 * i));
                limb = self.binary(Or, limb, high);
            }
            self.with(And, limb, mask(width - 64 * i))
        };
        (0..limbs(width)).map(limb).collect()
    }

    pub fn not(&mut self, word: &[Limb], width: usize) -> Word {
        let flip = |(i, &limb)| self.with(Xor, limb, mask(width - 64 * i));
        word.iter().enumerate().map(flip).collect()
    }

    pub fn parity(&mut self, word: &[Limb]) -> Word {
        let mut folded = self.reduce(Xor, word);
        for places in [32, 16, 8, 4, 2, 1] {
            let high = self.with(Shr, folded, places);
            folded = self.binary(Xor, folded, high);
        }
        vec![self.with(And, folded, 1)]
    }

    pub fn choose(&mut self, condition: Limb, a: &[Limb], b: &[Limb]) -> Word {
        let pairs = a.iter().zip(b);
        pairs.map(|(&a, &b)| self.mux(condition, a, b)).collect()
    }

    pub fn combine(&mut self, op: Binary, a: &[Limb], b: &[Limb], width: usize) -> Word {
        let word = match op {
            And | Or | Xor => self.pairwise(op, a, b),
            Add => self.sum(a, b),
            Sub => self.difference(a, b).0,
            Mul => self.product(a, b),
            Shl | Shr => self.shift(op, a, b[0]),
            Less => vec![self.difference(a, b).1],
            Equal => {
                let equal = self.pairwise(Equal, a, b);
                vec![self.reduce(And, &equal)]
            }
        };
        self.slice(&word, 0, width)
    }

    fn limb(&mut self, word: &[Limb], index: isize) -> Limb {
        let limb = usize::try_from(index).ok().and_then(|i| word.get(i));
        limb.copied().unwrap_or_else(|| self.constant(0))
    }

    fn pairwise(&mut self, op: Binary, a: &[Limb], b: &[Limb]) -> Word {
        let pairs = a.iter().zip(b);
        pairs.map(|(&a, &b)| self.binary(op, a, b)).collect()
    }

    fn reduce(&mut self, op: Binary, word: &[Limb]) -> Limb {
        let rest = word[1..].iter();
        rest.fold(word[0], |a, &b| self.binary(op, a, b))
    }

    fn add_with_carry(&mut self, a: Limb, b: Limb) -> (Limb, Limb) {
        let sum = self.binary(Add, a, b);
        match self.ones[a].checked_add(self.ones[b]) {
            Some(_) => (sum, self.constant(0)),
            None => (sum, self.binary(Less, sum, a)),
        }
    }

    fn sum(&mut self, a: &[Limb], b: &[Limb]) -> Word {
        let mut carry = self.constant(0);
        let add = |(&a, &b)| {
            let (partial, first) = self.add_with_carry(a, b);
            let (sum, second) = self.add_with_carry(partial, carry);
            carry = self.binary(Or, first, second);
            sum
        };
        a.iter().zip(b).map(add).collect()
    }

    /// `a - b`, and the borrow out of it.
    fn difference(&mut self, a: &[Limb], b: &[Limb]) -> (Word, Limb) {
        let mut borrow = self.constant(0);
        let subtract = |(&a, &b)| {
            let partial = self.binary(Sub, a, b);
            let limb = self.binary(Sub, partial, borrow);
            let (first, second) = (self.binary(Less, a, b), self.binary(Less, partial, borrow));
            borrow = self.binary(Or, first, second);
            limb
        };
        (a.iter().zip(b).map(subtract).collect(), borrow)
    }

    fn product(&mut self, a: &[Limb], b: &[Limb]) -> Word {
        if let ([a], [b]) = (a, b) {
            return vec![self.binary(Mul, *a, *b)];
        }
        let mut total = vec![self.constant(0); a.len()];
        let halves = 2 * a.len() as isize;
        for i in 0..halves {
            for j in 0..halves - i {
                let (x, y) = (self.slice(a, 32 * i, 32), self.slice(b, 32 * j, 32));
                let part = self.binary(Mul, x[0], y[0]);
                let part = self.slice(&[part], -32 * (i + j), 64 * a.len());
                total = self.sum(&total, &part);
            }
        }
        total
    }

    /// Moves whole limbs by the amount's upper bits, then bits by its lower six.
    fn shift(&mut self, op: Binary, word: &[Limb], amount: Limb) -> Word {
        let (back, direction) = if op == Shr { (Shl, 1) } else { (Shr, -1) };
        let (mut word, width) = (word.to_vec(), 64 * word.len());
        let stages = width.next_power_of_two().ilog2();
        for stage in (6..stages).rev() {
            let condition = self.slice(&[amount], stage as isize, 1)[0];
            let moved = self.slice(&word, direction << stage, width);
            word = self.choose(condition, &moved, &word);
        }
        let places = self.with(And, amount, 63);
        let rest = self.with(Xor, places, 63);
        let beyond = self.with(Shr, amount, stages.into());
        let (within, zero) = (self.with(Equal, beyond, 0), self.constant(0));
        let funnel = |i: usize| {
            let own = self.binary(op, word[i], places);
            let neighbour = self.limb(&word, i as isize + direction);
            let neighbour = self.with(back, neighbour, 1);
            let neighbour = self.binary(back, neighbour, rest);
            let limb = self.binary(Or, own, neighbour);
            self.mux(within, limb, zero)
        };
        (0..word.len()).map(funnel).collect()
    }
}
