//! What ties a run to the world outside its device: a term on the host, and other processes.

use super::term::Term;
use crate::error::{Error, Result};

/// The processes that each hold a part of every vector.
pub trait Communicator {
    /// Replaces each number by its sum over the processes, with the same bits in all.
    fn sum(&self, numbers: &mut [f64]);
}

/// One process, which holds whole vectors.
pub struct Alone;

impl Communicator for Alone {
    fn sum(&self, _: &mut [f64]) {}
}

/// The operator's term, and the processes that share the run.
pub struct Coupling<'a, 'b> {
    /// Is added to each product.
    pub term: &'a mut Term<'b>,
    /// Who shares the vectors.
    pub communicator: &'a dyn Communicator,
    /// The unknowns of all processes.
    pub unknowns: usize,
}

impl Coupling<'_, '_> {
    /// Each process calls this once before a run, so that none waits for one that cannot begin.
    pub fn begin(&self, reserved: Result<()>) -> Result<()> {
        let mut failures = [f64::from(reserved.is_err())];
        self.communicator.sum(&mut failures);
        reserved?;
        match failures {
            [0.0] => Ok(()),
            _ => Err(Error::Device("a rank has no memory for its vectors".into())),
        }
    }
}
