//! What a caller can give CPR beside the matrix.

use super::analysis::Analysis;
use crate::error::{Error, Result};
use crate::method::pressure::{Control, PressureReport};
use crate::sparse::matrix::check_vector;
use crate::sparse::memory;
use crate::sparse::wells::Wells;

/// For `cpr`, `cpr-dilu` and `amg`. Each setting holds from the next factorisation on.
impl Analysis {
    /// Gives the weights by which a cell's equations add up to its pressure equation, one for each
    /// row of the matrix. With `None` they come from the matrix's column sums again.
    ///
    /// Their scale and sign in a cell do not matter.
    ///
    /// ```
    /// use ilufab::{Analysis, BackendKind, Options, Precond, generate::Reservoir};
    ///
    /// let (a, b) = Reservoir::new([12, 12, 6]).system()?;
    /// let mut options = Options::new(BackendKind::Cpu);
    /// options.precond = Precond::Cpr;
    /// let mut analysis = Analysis::new(a.pattern(), a.block_size(), &options)?;
    /// analysis.set_pressure_weights(Some(&vec![1.0; b.len()]))?;
    /// let report = analysis.factorise(a.values())?.solve(&b, &mut vec![0.0; b.len()])?;
    /// assert!(report.converged && report.pressure.unwrap().index == 0);
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn set_pressure_weights(&mut self, weights: Option<&[f64]>) -> Result<()> {
        let arrangement = self.arrangement();
        let arranged = |weights: &[f64]| {
            check_vector("the pressure's weights", arrangement.scalar_rows(), weights)?;
            let mut arranged = memory::zeros(weights.len())?;
            arrangement.to_new(weights, &mut arranged);
            Ok::<_, Error>(arranged)
        };
        let weights = weights.map(arranged).transpose()?;
        self.control().map(|control| control.weights = weights)
    }

    /// Adds the caller's own well equations to the pressure system alone, in place of earlier ones.
    /// They are for wells that the operator has only as [a term](crate::Solver::with_term).
    ///
    /// The wells have a block size of 1. For an extra row and column of the pressure matrix, `b` is
    /// the row, `c` the column and `d_inverse` one over the diagonal entry. The column was made
    /// with the weights, so [those](Self::set_pressure_weights) must be the caller's own.
    pub fn set_pressure_wells(&mut self, wells: &Wells) -> Result<()> {
        let arrangement = self.arrangement();
        wells.check(arrangement.pattern().rows(), 1)?;
        let order = arrangement.permutation();
        let wells =
            wells.renumbered(|cell| order.map_or(cell, |it| it.new_of_old()[cell as usize]));
        self.control().map(|control| control.wells = wells)
    }

    /// Has the next factorisation find new aggregates from its values. A solve whose iterations
    /// have risen asks for that by itself.
    pub fn rebuild_hierarchy(&mut self) -> Result<()> {
        self.control().map(|control| control.wants_rebuild = true)
    }

    /// The pressure stage as it stands, once there is one.
    pub fn pressure(&mut self) -> Option<PressureReport> {
        let report = &self.control().ok()?.report;
        (report.builds > 0).then(|| report.clone())
    }

    fn control(&mut self) -> Result<&mut Control> {
        let precond = self.options().precond;
        self.0.backend.get()?.control().ok_or_else(|| {
            Error::Unsupported(format!(
                "the preconditioner {precond} has no pressure system"
            ))
        })
    }
}
