//! Triangular solves, with analysis separate from solving.

use std::borrow::Cow;
use std::path::Path;
use std::sync::Arc;

use super::fork::ForkGuard;
use super::settings::Settings;
use super::target::Target;
use crate::device::backend::{Triangle, TriangularBackend};
use crate::device::cycles::Cycles;
use crate::device::fpga::Transport;
use crate::error::{Error, Result};
use crate::method::factor::{FactorError, invert_pivot};
use crate::options::Options;
use crate::sparse::matrix::block::{blocks, blocks_mut, identity, with_block_size};
use crate::sparse::matrix::{
    MatrixError, Pattern, check_block_size, check_length, check_values, check_vector,
    first_not_finite,
};
use crate::sparse::memory;

/// Which triangular matrix `T` is taken from `A`. Blocks on the other side are ignored.
///
/// The triangle is one of blocks: a diagonal block counts as a whole.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TriangularForm {
    /// The side of the diagonal of `A`, before any transposition.
    pub triangle: Triangle,
    /// Whether the diagonal blocks are taken as the identity, stored or not.
    pub unit_diagonal: bool,
    /// Whether `T` is the transpose of that triangle.
    pub transpose: bool,
}

impl From<Triangle> for TriangularForm {
    fn from(triangle: Triangle) -> Self {
        Self {
            triangle,
            unit_diagonal: false,
            transpose: false,
        }
    }
}

/// All of a triangular solve that depends on the pattern alone.
///
/// ```
/// use ilufab::{BackendKind, Options, Triangle, TriangularAnalysis, matrix::BlockCsr};
///
/// let a = BlockCsr::from_triplets(2, 1, [(0, 0, 2.0), (1, 0, 1.0), (1, 1, 4.0)])?;
/// let options = Options::new(BackendKind::Reference);
/// let mut analysis = TriangularAnalysis::new(a.pattern(), 1, Triangle::Lower.into(), &options)?;
/// let mut x = [0.0; 2];
/// analysis.update(a.values())?.solve(1.0, &[2.0, 9.0], &mut x)?;
/// assert_eq!(x, [1.0, 2.0]);
/// # Ok::<(), ilufab::Error>(())
/// ```
pub struct TriangularAnalysis {
    original: Arc<Pattern>,
    pattern: Arc<Pattern>,
    block_size: usize,
    form: TriangularForm,
    /// For each block of `T`, its position in `A`; none for a unit diagonal block.
    sources: Vec<Option<u32>>,
    values: Vec<f64>,
    backend: ForkGuard<dyn TriangularBackend>,
}

impl TriangularAnalysis {
    /// Prepares the back end that `options` names. A structural zero pivot is reported here.
    pub fn new(
        original: &Arc<Pattern>,
        block_size: usize,
        form: TriangularForm,
        options: &Options,
    ) -> Result<Self> {
        Self::with_settings(original, block_size, form, &Settings::from(*options))
    }

    /// [`Self::new`] for the `fpga` back end, as [`Analysis::on_board`](crate::Analysis::on_board).
    pub fn on_board(
        pattern: &Arc<Pattern>,
        block_size: usize,
        form: TriangularForm,
        options: &Options,
        xclbin: &Path,
    ) -> Result<Self> {
        let mut settings = Settings::from(*options);
        settings.xclbin = Some(xclbin.into());
        Self::with_settings(pattern, block_size, form, &settings)
    }

    /// [`Self::new`], with all that can be set. Nothing about the preconditioner applies.
    pub fn with_settings(
        original: &Arc<Pattern>,
        block_size: usize,
        form: TriangularForm,
        settings: &Settings,
    ) -> Result<Self> {
        let (target, options) = Target::of(settings)?;
        Self::on(target, original, block_size, form, &options)
    }

    /// [`Self::new`], on the hardware that `transport` reaches. It must hold the configuration
    /// that `options` names.
    #[doc(hidden)]
    pub fn with_transport(
        original: &Arc<Pattern>,
        block_size: usize,
        form: TriangularForm,
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<Self> {
        Self::on(
            Target::Hardware(transport),
            original,
            block_size,
            form,
            options,
        )
    }

    /// [`Self::new`], on a target that is already open.
    #[doc(hidden)]
    pub fn on(
        target: Target,
        original: &Arc<Pattern>,
        block_size: usize,
        form: TriangularForm,
        options: &Options,
    ) -> Result<Self> {
        options.check()?;
        check_block_size(block_size)?;
        let rows = original.rows();
        if rows == 0 {
            return Err(MatrixError::Empty.into());
        }
        let flip = |(row, column)| {
            if form.transpose {
                (column, row)
            } else {
                (row, column)
            }
        };
        let lower = form.triangle == Triangle::Lower;
        let kept = original
            .entries()
            .filter(|(row, column)| (column < row) == lower)
            .map(flip);
        let diagonal = (0..rows as u32).map(|row| (row, row));
        let pattern = Arc::new(Pattern::from_entries(rows, kept.chain(diagonal))?);

        let source = |(row, column): (u32, u32)| {
            let (row, column) = (row as usize, column as usize);
            if row == column && form.unit_diagonal {
                return Ok(None);
            }
            let at = original
                .find(row, column)
                .ok_or(FactorError::MissingPivot { row })?;
            Ok::<_, FactorError>(Some(at as u32))
        };
        let sources = pattern
            .entries()
            .map(flip)
            .map(source)
            .collect::<Result<_, _>>()?;
        let triangle = if lower != form.transpose {
            Triangle::Lower
        } else {
            Triangle::Upper
        };
        Ok(Self {
            backend: ForkGuard::new(
                target.triangular(pattern.clone(), block_size, triangle, options)?,
                options,
            ),
            values: memory::zeros(pattern.blocks() * block_size.pow(2))?,
            original: original.clone(),
            pattern,
            block_size,
            form,
            sources,
        })
    }

    /// Takes the values of all of `A`. A numerical zero pivot is reported here.
    pub fn update(&mut self, values: &[f64]) -> Result<TriangularSolver<'_>> {
        check_values(&self.original, self.block_size, values)?;
        with_block_size!(self.block_size, B => self.gather::<B>(values))?;
        self.backend.get()?.update(&self.values)?;
        Ok(TriangularSolver { analysis: self })
    }

    fn gather<const B: usize>(&mut self, values: &[f64]) -> Result<(), FactorError> {
        let places = self.pattern.entries().zip(&self.sources);
        for (target, ((row, column), source)) in
            blocks_mut::<B>(&mut self.values).iter_mut().zip(places)
        {
            let block = source.map_or_else(identity, |at| blocks::<B>(values)[at as usize]);
            *target = match self.form.transpose {
                true => std::array::from_fn(|i| block.map(|row| row[i])),
                false => block,
            };
            if row == column {
                *target = invert_pivot(row as usize, target)?;
            }
        }
        Ok(())
    }
}

/// A triangular matrix with its values, ready for any number of right-hand sides.
pub struct TriangularSolver<'a> {
    analysis: &'a mut TriangularAnalysis,
}

impl TriangularSolver<'_> {
    /// Solves `T x = alpha b` for each of the vectors that `b` holds, one after another.
    pub fn solve(&mut self, alpha: f64, b: &[f64], x: &mut [f64]) -> Result<()> {
        let TriangularAnalysis {
            pattern,
            block_size,
            backend,
            ..
        } = self.analysis;
        let length = pattern.rows() * *block_size;
        if !alpha.is_finite() {
            return Err(Error::Unsupported(format!(
                "alpha must be finite, not {alpha}"
            )));
        }
        check_vector("the right-hand side", b.len().next_multiple_of(length), b)?;
        check_length("the result", b.len(), x.len())?;
        for (b, x) in b.chunks(length).zip(x.chunks_mut(length)) {
            let scaled: Cow<[f64]> = match alpha {
                1.0 => b.into(),
                _ => b.iter().map(|b| alpha * b).collect(),
            };
            backend.get()?.solve(&scaled, x)?;
            if let Some((at, _)) = first_not_finite(x) {
                return Err(FactorError::Overflow {
                    row: at / *block_size,
                }
                .into());
            }
        }
        Ok(())
    }

    /// What the back end runs on.
    pub fn device(&self) -> String {
        self.analysis.backend.peek().device()
    }

    /// What the hardware has counted since the update, on `sim` and `fpga`.
    pub fn cycles(&self) -> Option<Cycles> {
        self.analysis.backend.peek().cycles()
    }
}
