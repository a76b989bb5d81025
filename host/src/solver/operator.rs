//! What the operator holds beside the matrix: wells, and a term of the caller's own.

use std::cell::RefCell;

use super::truth::Truth;
use super::{Analysis, Arrangement, Solver};
use crate::device::backend::Backend;
use crate::error::{Error, Result, TermError};
use crate::method::krylov::{PlainSteps, Progress, Run, Stop, bicgstab};
use crate::sparse::wells::Wells;

type Term<'a> = dyn FnMut(&[f64], &mut [f64]) -> Result<(), TermError> + 'a;

/// The operator, in the caller's numbering.
pub struct Operator<'a> {
    values: &'a [f64],
    wells: Option<&'a Wells>,
    term: Option<&'a mut Term<'a>>,
}

impl Solver<'_> {
    /// This solver with `A - C^T D^-1 B` as its operator, for as long as the result lives.
    ///
    /// The wells may differ from one solve to the next, in number and in cells too. The back end
    /// applies them itself, so nothing more travels during a solve.
    ///
    /// ```
    /// use ilufab::matrix::BlockCsr;
    /// use ilufab::{Analysis, BackendKind, Options, Well, Wells};
    ///
    /// let a = BlockCsr::from_triplets(2, 1, [(0, 0, 4.0), (1, 1, 4.0)])?;
    /// let mut wells = Wells::new(1, 1)?;
    /// wells.push(Well { cells: &[0, 1], b: &[1.0, 2.0], c: &[1.0, 1.0], d_inverse: &[0.5] })?;
    ///
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// let mut solver = analysis.factorise(a.values())?;
    /// let mut x = [0.0; 2];
    /// let report = solver.with_wells(&wells).solve(&[2.5, 2.5], &mut x)?;
    /// assert!(report.converged && x.iter().all(|x| (x - 1.0).abs() < 1e-6));
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn with_wells<'b>(&'b mut self, wells: &'b Wells) -> Solver<'b> {
        let mut solver = self.reborrow();
        solver.operator.wells = Some(wells);
        solver
    }

    /// This solver with a linear map `T` added to its operator, for as long as the result lives.
    ///
    /// `term(x, y)` adds `T x` to `y`, which is zero on entry. The host then drives the loop: each
    /// half iteration sends two vectors to the back end and fetches two. So pass standard wells
    /// with [`Self::with_wells`]; the two combine.
    ///
    /// ```
    /// use ilufab::{Analysis, BackendKind, Options, generate};
    ///
    /// let a = generate::laplacian(&[8, 8])?;
    /// let mut analysis = Analysis::new(a.pattern(), 1, &Options::new(BackendKind::Cpu))?;
    /// let mut solver = analysis.factorise(a.values())?;
    ///
    /// // A dense term, which couples every cell to the mean.
    /// let mut mean = |x: &[f64], y: &mut [f64]| {
    ///     y.fill(x.iter().sum::<f64>() / 64.0);
    ///     Ok(())
    /// };
    /// let b: Vec<f64> = a.times(&[1.0; 64]).iter().map(|value| value + 1.0).collect();
    /// let mut x = [0.0; 64];
    /// let report = solver.with_term(&mut mean).solve(&b, &mut x)?;
    /// assert!(report.converged && x.iter().all(|x| (x - 1.0).abs() < 1e-4));
    /// # Ok::<(), ilufab::Error>(())
    /// ```
    pub fn with_term<'b>(
        &'b mut self,
        term: &'b mut impl FnMut(&[f64], &mut [f64]) -> Result<(), TermError>,
    ) -> Solver<'b> {
        let mut solver = self.reborrow();
        solver.operator.term = Some(term);
        solver
    }

    fn reborrow(&mut self) -> Solver<'_> {
        let Operator {
            values,
            wells,
            term,
        } = &mut self.operator;
        Solver {
            analysis: self.analysis,
            operator: Operator {
                values,
                wells: *wells,
                term: term.as_deref_mut().map(|term| term as _),
            },
        }
    }

    /// Gives the back end this solver's wells, unless it has them.
    pub(super) fn load_wells(&mut self) -> Result<()> {
        let Analysis {
            arrangement,
            backend,
            loaded_wells,
            ..
        } = self.analysis;
        let none = Wells::default();
        let wells = self.operator.wells.unwrap_or(&none);
        if loaded_wells.as_ref() != Some(wells) {
            wells.check(arrangement.pattern().rows(), arrangement.block_size())?;
            let order = arrangement.permutation();
            let new_of_old = |cell| order.map_or(cell, |order| order.new_of_old()[cell as usize]);
            *loaded_wells = None;
            backend.set_wells(&wells.renumbered(new_of_old))?;
            *loaded_wells = Some(wells.clone());
        }
        Ok(())
    }
}

impl<'a> Operator<'a> {
    /// The matrix alone.
    pub fn new(values: &'a [f64]) -> Self {
        Self {
            values,
            wells: None,
            term: None,
        }
    }

    /// `r = b - (A - C^T D^-1 B + T) x`, on the host.
    pub fn residual(&mut self, truth: &Truth, b: &[f64], x: &[f64], r: &mut [f64]) -> Result<()> {
        let additions = self.wells.map(|wells| wells.wide_product(x));
        truth.residual(self.values, b, x, &additions.unwrap_or_default(), r);
        if let Some(term) = &mut self.term {
            let mut image = vec![0.0; x.len()];
            term(x, &mut image).map_err(Error::Term)?;
            r.iter_mut().zip(image).for_each(|(r, image)| *r -= image);
        }
        Ok(())
    }

    /// The back end's product plus the term, in the back end's numbering.
    pub fn product(
        &mut self,
        backend: &mut dyn Backend,
        arrangement: &Arrangement,
        x: &[f64],
        y: &mut [f64],
    ) -> Result<()> {
        backend.product(x, y)?;
        if let Some(term) = &mut self.term {
            let [mut moved, mut image] = [0.0; 2].map(|zero| vec![zero; x.len()]);
            arrangement.to_old(x, &mut moved);
            term(&moved, &mut image).map_err(Error::Term)?;
            arrangement.to_new(&image, &mut moved);
            y.iter_mut().zip(moved).for_each(|(y, image)| *y += image);
        }
        Ok(())
    }

    /// [`Backend::iterate`]. Only the host can call a term, so with one the loop runs here.
    pub fn iterate(
        &mut self,
        backend: &mut dyn Backend,
        arrangement: &Arrangement,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        if self.term.is_none() {
            return backend.iterate(b, x, stop, progress);
        }
        let backend = RefCell::new(backend);
        let mut steps = PlainSteps::new(
            b.len(),
            |x, y| self.product(*backend.borrow_mut(), arrangement, x, y),
            |r, z| backend.borrow_mut().apply(r, z),
        );
        bicgstab(&mut steps, b, x, stop, progress)
    }
}
