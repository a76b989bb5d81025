//! A pass over new values, and the first failure in it.

use std::sync::{Mutex, PoisonError};

use super::layout::Layout;
use super::plan::Plan;
use crate::error::FactorError;

/// What becomes of the values.
#[derive(Clone, Copy)]
pub enum Goal<'a> {
    /// They are the matrix, and there are no factors.
    Matrix,
    /// They are a triangle whose diagonal is already inverted.
    Triangle,
    /// They are the matrix, to be factorised.
    Eliminate(&'a Plan),
}

/// One pass over new values.
pub struct LoadJob<'a> {
    pub layout: &'a Layout,
    /// A block for each of the layout's.
    pub values: &'a [f64],
    pub goal: Goal<'a>,
    /// The pass goes on after a failure, and keeps the one that a sequential pass would meet.
    failure: Mutex<Option<FactorError>>,
}

impl<'a> LoadJob<'a> {
    pub fn new(layout: &'a Layout, values: &'a [f64], goal: Goal<'a>) -> Self {
        assert_eq!(values.len(), layout.blocks() * layout.block_size.pow(2));
        Self {
            layout,
            values,
            goal,
            failure: Mutex::new(None),
        }
    }

    pub fn outcome(self) -> Result<(), FactorError> {
        let failure = self.failure.into_inner();
        failure
            .unwrap_or_else(PoisonError::into_inner)
            .map_or(Ok(()), Err)
    }

    /// Takes an error that names a row of the layout.
    #[cold]
    pub fn report(&self, mut error: FactorError) {
        *error.row_mut() = self.layout.order[*error.row_mut()] as usize;
        let precedence = |error: &FactorError| match *error {
            FactorError::SingularPivot { row }
            | FactorError::MissingPivot { row }
            | FactorError::Overflow { row } => (false, row),
            FactorError::OutOfF32Range { row } => (true, row),
        };
        let mut first = self.failure.lock().unwrap_or_else(PoisonError::into_inner);
        *first = first.iter().copied().chain([error]).min_by_key(precedence);
    }
}
