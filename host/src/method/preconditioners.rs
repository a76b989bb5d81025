//! The table from a preconditioner's name to its construction.

use std::sync::Arc;

use super::cpr::{Cpr, CprDevice};
use super::device::{FactorKind, Planner};
use super::ilu::Ilu;
use super::jacobi::Jacobi;
use super::system::Preconditioner;
use crate::error::{Error, Result};
use crate::options::{Options, Precond};
use crate::sparse::matrix::Pattern;

/// Plans a preconditioner for matrices of this pattern, which stores its whole diagonal.
pub fn plan<P: Planner<Device: CprDevice<Vector: Send> + 'static>>(
    options: &Options,
    planner: &mut P,
    pattern: &Arc<Pattern>,
    block_size: usize,
) -> Result<Box<dyn Preconditioner<P::Device>>> {
    let precond = options.precond;
    let cpr = |planner: &mut P, kind| Cpr::plan(planner, (pattern, block_size), kind, options);
    Ok(match precond {
        Precond::Ilu0 | Precond::Dilu | Precond::None => {
            Box::new(Ilu(planner.factors(pattern, precond.try_into()?)?))
        }
        Precond::Jacobi => Box::new(Jacobi::plan(planner, pattern)?),
        Precond::Cpr => Box::new(cpr(planner, FactorKind::Ilu0)?),
        Precond::CprDilu => Box::new(cpr(planner, FactorKind::Dilu)?),
        Precond::Amg => Box::new(cpr(planner, FactorKind::Identity)?),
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
