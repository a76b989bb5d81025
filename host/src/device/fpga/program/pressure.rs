//! CPR's first stage as sweeps.

use ilufab_rdf::report::Account;

use super::writer::Program;
use crate::device::fpga::space::{Pass, Vector, Workload};

/// The passes and vectors of a first stage. Their cycles are booked as products.
#[derive(Clone)]
pub struct FirstStage {
    /// `W`, and where its result goes in the work vector.
    pub weights: (Pass, Vector),
    /// The cycle's products, each with its part of the work vector.
    pub cycle: Vec<(Pass, Vector)>,
    /// `E`, which reads the last of those.
    pub injection: Pass,
    /// `A E`, which does too. It is missing if there is no second stage.
    pub columns: Option<Pass>,
    pub work: Vector,
    /// `x1`, `A x1` and `r - A x1` in BiCGStab's program. The last alone is on the gather port.
    pub x1: Vector,
    pub image: Vector,
    pub rest: Vector,
}

impl FirstStage {
    /// The sweeps from `r` to each of `x1`, and to the `image` if it is wanted: each pass with its
    /// input and its outputs.
    pub fn sweeps(
        &self,
        r: Vector,
        x1: &[Vector],
        image: Option<Vector>,
    ) -> Vec<(&Pass, Vector, Vec<Vector>)> {
        let (weights, mut answer) = (&self.weights.0, self.weights.1);
        let mut sweeps = vec![(weights, r, vec![answer])];
        for (pass, part) in &self.cycle {
            sweeps.push((pass, self.work, vec![*part]));
            answer = *part;
        }
        sweeps.push((&self.injection, answer, x1.to_vec()));
        sweeps.extend((self.columns.iter().zip(image)).map(|(pass, to)| (pass, answer, vec![to])));
        sweeps
    }

    pub fn run(&self, program: &mut Program, r: Vector, x1: &[Vector]) {
        program.account(Account::Product);
        for (pass, input, outputs) in self.sweeps(r, x1, Some(self.image)) {
            program.sweep(pass, input, &outputs);
        }
    }

    /// The passes in the order in which they run.
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        let sweeps = self.sweeps(self.rest, &[], Some(self.image));
        sweeps.into_iter().map(|(pass, ..)| pass)
    }

    /// Adds what one run does.
    pub fn add_workload(&self, workload: &mut Workload) {
        self.passes()
            .for_each(|pass| workload.add(1, pass.workload));
    }
}
