//! The table from a preconditioner's name to its construction.

use std::sync::Arc;

use super::device::{FactorKind, Planner};
use super::ilu::Ilu;
use super::jacobi::Jacobi;
use super::system::Preconditioner;
use crate::error::{Error, Result};
use crate::options::Precond;
use crate::sparse::matrix::Pattern;

/// Plans a preconditioner for matrices of this pattern, which stores its whole diagonal.
pub fn plan<P: Planner<Device: 'static>>(
    precond: Precond,
    planner: &mut P,
    pattern: &Arc<Pattern>,
) -> Result<Box<dyn Preconditioner<P::Device>>> {
    Ok(match precond {
        Precond::Ilu0 | Precond::Dilu | Precond::None => {
            Box::new(Ilu(planner.factors(pattern, precond.try_into()?)?))
        }
        Precond::Jacobi => Box::new(Jacobi::plan(planner, pattern)?),
    })
}

/// Stored factors, as in an RDF file, are of one of these kinds.
impl TryFrom<Precond> for FactorKind {
    type Error = Error;

    fn try_from(precond: Precond) -> Result<Self> {
        let kinds = [
            (Precond::Ilu0, Self::Ilu0),
            (Precond::Dilu, Self::Dilu),
            (Precond::None, Self::Identity),
        ];
        let found = kinds.into_iter().find(|&(name, _)| name == precond);
        found.map(|(_, kind)| kind).ok_or_else(|| {
            Error::Unsupported(format!(
                "stored factors are those of ilu0, dilu or none, not of {precond}"
            ))
        })
    }
}
