//! The patterns that a device is planned for.

use std::sync::Arc;

use crate::error::Result;
use crate::sparse::matrix::{Pattern, check_length};

/// The patterns of a system. Each stores its whole diagonal.
#[derive(Clone)]
pub struct Shape {
    pub operator: Arc<Pattern>,
    /// Of the matrix that the preconditioner is built from.
    pub precond: Arc<Pattern>,
    /// The blocks of both, for which a device orders its rows.
    pub whole: Arc<Pattern>,
    pub block_size: usize,
}

impl Shape {
    /// With one pattern for both.
    pub fn new(pattern: Arc<Pattern>, block_size: usize) -> Self {
        Self {
            operator: pattern.clone(),
            precond: pattern.clone(),
            whole: pattern,
            block_size,
        }
    }

    /// With a pattern of the preconditioner's own, of as many rows.
    pub fn with_precond(self, precond: Arc<Pattern>) -> Result<Self> {
        Ok(Self {
            whole: union(&self.operator, &precond)?,
            precond,
            ..self
        })
    }

    /// Refuses values that are not of one of its patterns.
    pub(super) fn check(&self, pattern: &Pattern, values: &[f64]) -> Result<()> {
        let expected = pattern.blocks() * self.block_size.pow(2);
        Ok(check_length("the array of values", expected, values.len())?)
    }
}

/// The blocks of two patterns with as many rows.
pub fn union(a: &Pattern, b: &Pattern) -> Result<Arc<Pattern>> {
    Ok(Pattern::from_entries(a.rows(), a.entries().chain(b.entries()))?.into())
}
