//! A program that grows by one operation at a time, until the host needs a result.
//!
//! Its vectors all lie on the gather port, where sweeps read them. A vector pass reads one vector
//! from each port, so further operands are first copied to the other two.

use ilufab_rdf::memory::PROGRAM_WORDS;
use ilufab_rdf::report::Account;

use super::plain::Map;
use super::writer::{Program, Register};
use crate::device::fpga::space::{Pass, Vector};

/// The operands that one pass takes beside the one on the gather port.
pub const OPERANDS: usize = 2;
/// No operation has more instructions.
const OPERATION_WORDS: usize = 128;

#[derive(Default)]
pub struct Recording {
    pub program: Program,
    /// Whether it is exactly one apply of the preconditioner.
    pub is_one_apply: bool,
}

impl Recording {
    pub fn has_room(&self) -> bool {
        self.program.words().len() + OPERATION_WORDS <= PROGRAM_WORDS
    }

    /// `z = M^-1 r`
    pub fn apply(&mut self, map: &Map, r: Vector, z: Vector) {
        self.is_one_apply = self.program.words().is_empty();
        map.precondition(&mut self.program, r, &[z]);
    }

    /// `y = A x`
    pub fn product(&mut self, map: &Map, x: Vector, y: Vector) {
        map.operate(self.begin(Account::Product), x, y);
    }

    /// Any other sweep, which is booked as a product.
    pub fn sweep(&mut self, pass: &Pass, input: Vector, outputs: &[Vector]) {
        self.begin(Account::Product).sweep(pass, input, outputs);
    }

    /// `y` is the sum of `first` and of at most [`OPERANDS`] `others`.
    pub fn combine(
        &mut self,
        map: &Map,
        y: Vector,
        first: Option<(f64, Vector)>,
        others: &[(f64, Vector)],
    ) {
        let program = self.begin(Account::Vector);
        let zero = program.variable(0.0);
        let copies = spread(map, program, zero, others.iter().map(|term| term.1));
        let terms = (others.iter().map(|term| term.0).zip(copies)).chain(first);
        let terms: Vec<_> = terms
            .map(|(factor, x)| (program.variable(factor), x))
            .collect();
        program.combine(&map.combine, y, &terms, zero);
    }

    /// Logs the dot product of `x` with each of at most [`OPERANDS`] `others`.
    pub fn dots(&mut self, map: &Map, x: Vector, others: &[Vector]) {
        let program = self.begin(Account::Vector);
        let zero = program.variable(0.0);
        let copies = spread(map, program, zero, others.iter().copied());
        let products: Vec<_> = copies
            .into_iter()
            .map(|it| (program.variable(0.0), it))
            .collect();
        program.dots(&map.dot, x, &products);
        products
            .iter()
            .for_each(|&(product, _)| program.log(product));
    }

    fn begin(&mut self, account: Account) -> &mut Program {
        self.is_one_apply = false;
        self.program.free_registers();
        self.program.account(account);
        &mut self.program
    }
}

/// Copies each vector to a port of its own.
fn spread(
    map: &Map,
    program: &mut Program,
    zero: Register,
    vectors: impl Iterator<Item = Vector>,
) -> Vec<Vector> {
    let one = program.variable(1.0);
    let copy = |(from, to): (Vector, Vector)| {
        program.combine(&map.combine, to, &[(one, from)], zero);
        to
    };
    vectors
        .zip(map.vectors.off_the_gather_port())
        .map(copy)
        .collect()
}
