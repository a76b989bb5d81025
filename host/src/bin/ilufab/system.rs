//! The system of `solve`, `apply` and `bench`: from the user's files to the solver's numbering.

use std::path::Path;

use ilufab::layout::{Layout, Unknowns};
use ilufab::matrix::{BlockCsr, Coo, MAX_BLOCK_SIZE};
use ilufab::{BackendKind, Error, ErrorKind, Options, Precond, Result, mtx};

use crate::args::blame;
use crate::hint;
use crate::numbering::Numbering;
use crate::outcome::{Outcome, grouped};

/// The largest blocks that the back end takes.
pub fn largest_block(options: &Options) -> usize {
    match options.backend {
        _ if options.precond == Precond::Amg => 1,
        BackendKind::Sim | BackendKind::Fpga => options.config.block,
        _ => MAX_BLOCK_SIZE,
    }
}

/// The files that a system comes from.
pub struct Files<'a> {
    pub a: &'a Path,
    pub b: Option<&'a Path>,
    pub x0: Option<&'a Path>,
}

/// `A`, `b` and `x0`, in the solver's numbering.
pub struct System {
    pub name: String,
    pub matrix: BlockCsr,
    pub layout: Layout,
    /// The right-hand sides, one after another.
    pub b: Vec<f64>,
    /// One initial guess for all of them, or one for each.
    x0: Vec<f64>,
    pub comments: Vec<String>,
    is_read: bool,
    /// Whether the block size is the pattern's, for want of any other.
    is_guessed: bool,
    /// Blocks that the pattern shows, and that were not taken.
    untaken: Option<Layout>,
    /// The entries, for as long as scalars may have to stand in for guessed blocks.
    scalars: Option<Coo>,
    /// Which of `b` and `x0` the matrix's file gave.
    from_matrix_file: Vec<&'static str>,
}

impl System {
    /// A system that was not read.
    pub fn generated(name: String, (matrix, b): (BlockCsr, Vec<f64>)) -> Result<Self> {
        let layout = Layout::new(b.len(), matrix.block_size(), Unknowns::ByCell, 0)?;
        Ok(Self::new(name, matrix, layout, b))
    }

    fn new(name: String, matrix: BlockCsr, layout: Layout, b: Vec<f64>) -> Self {
        Self {
            name,
            x0: vec![0.0; matrix.scalar_rows()],
            matrix,
            layout,
            b,
            comments: Vec::new(),
            is_read: false,
            is_guessed: false,
            untaken: None,
            scalars: None,
            from_matrix_file: Vec::new(),
        }
    }

    /// From the `contents` of the matrix's file. If no block size is stated, the pattern's is
    /// taken up to `largest_guess`. Without any right-hand side, `b` is `A` times ones.
    pub fn read(
        contents: mtx::Contents,
        files: &Files,
        numbering: &Numbering,
        largest_guess: usize,
    ) -> Result<Self> {
        let stated = numbering.blocking.block_size.or(contents.block_size);
        let (mut guess, mut untaken, mut scalars) = (None, None, None);
        if numbering.is_plain() {
            untaken = hint::unstated_blocks(&contents, stated);
            let taken = untaken.take_if(|layout| layout.block_size() <= largest_guess);
            guess = taken.map(|layout| layout.block_size());
            scalars = taken.map(|_| contents.coo.clone());
        } else if stated.is_none() {
            guess = (numbering.block_size_in(&contents.coo)).map_err(blame(files.a))?;
        }
        let side = stated.or(guess).unwrap_or(1);
        let (layout, matrix) = numbering.cut(contents.coo, side).map_err(blame(files.a))?;

        let mut from_matrix_file = Vec::new();
        let b = match (files.b, contents.rhs) {
            (Some(path), _) => layout.inward(mtx::read_vectors(path, layout.rows())?)?,
            (None, Some(own)) => {
                from_matrix_file.push("b");
                layout.inward(own)?
            }
            (None, None) => matrix.times(&layout.inward(vec![1.0; layout.rows()])?),
        };
        let mut system = Self {
            comments: contents.comments,
            is_read: true,
            is_guessed: guess.is_some(),
            untaken,
            scalars,
            from_matrix_file,
            ..Self::new(files.a.display().to_string(), matrix, layout, b)
        };
        match (files.x0, contents.x0) {
            (Some(path), _) => system.read_x0(path)?,
            // It is no guess for another file's right-hand side.
            (None, Some(own)) if files.b.is_none() => {
                system.from_matrix_file.push("x0");
                system.set_x0(own).map_err(blame(files.a))?;
            }
            _ => {}
        }
        Ok(system)
    }

    pub fn read_x0(&mut self, path: &Path) -> Result<()> {
        let x0 = mtx::read_vectors(path, self.layout.rows())?;
        self.set_x0(x0).map_err(blame(path))
    }

    fn set_x0(&mut self, x0: Vec<f64>) -> Result<()> {
        let (guesses, count) = (x0.len() / self.layout.rows(), self.count());
        if guesses != 1 && guesses != count {
            return Err(Error::Unsupported(format!(
                "there are {guesses} initial guesses for {count} right-hand sides; give one, or one for each"
            )));
        }
        self.x0 = self.layout.inward(x0)?;
        Ok(())
    }

    /// The number of right-hand sides.
    pub fn count(&self) -> usize {
        self.b.len() / self.matrix.scalar_rows()
    }

    /// Each right-hand side with its initial guess.
    pub fn columns(&self) -> impl Iterator<Item = (&[f64], &[f64])> {
        let length = self.matrix.scalar_rows();
        self.b.chunks(length).zip(self.x0.chunks(length).cycle())
    }

    /// Says what was read, and how it was taken.
    pub fn describe(&self, outcome: &mut Outcome) {
        let (layout, blocks) = (self.layout, self.matrix.pattern().blocks());
        let side = layout.block_size();
        outcome.matrix_of(&self.name, layout.rows(), blocks, side);
        if self.is_guessed {
            let text = format!("{side}, as the pattern shows; --block-size sets another");
            outcome.line("block size", text);
        }
        outcome.field("block_size_detected", self.is_guessed);
        if !layout.is_plain() {
            let [cells, extra] = [layout.cells(), layout.extra_rows()].map(grouped);
            let order = layout.unknowns();
            outcome.line(
                "unknowns",
                format!("{order}; cells: {cells}, extra rows: {extra}"),
            );
        }
        outcome.fields(layout);
        self.describe_vectors(outcome);
    }

    pub fn describe_vectors(&self, outcome: &mut Outcome) {
        if !self.from_matrix_file.is_empty() {
            let vectors = self.from_matrix_file.join(" and ");
            outcome.line("vectors", format!("{vectors} from the matrix's file"));
            outcome.field("from_matrix_file", &self.from_matrix_file);
        }
        outcome.field("right_hand_sides", self.count());
    }

    /// Does `work`, whose errors become outcomes through `failed`. If it fails in guessed blocks it
    /// is done again on scalars, so a guess loses no solve. A failure names the options to try.
    pub fn run<T>(
        &mut self,
        failed: fn(Error) -> Outcome,
        work: impl Fn(&Self) -> Result<(Outcome, T)>,
    ) -> Result<(Outcome, Option<T>)> {
        let attempt = |system: &Self| {
            let (outcome, result) = match work(system) {
                Ok((outcome, result)) => (outcome, Some(result)),
                Err(error) => (failed(error), None),
            };
            (outcome.worded_for(system.layout.block_size()), result)
        };
        let (mut outcome, result) = attempt(self);
        let (first, side) = (self.layout, self.layout.block_size());
        let stated = Some(side).filter(|_| !self.is_guessed);
        let failure = outcome.failure();
        if matches!(failure, Some(ErrorKind::Numerical | ErrorKind::Input))
            && let Some(coo) = self.scalars.take()
        {
            self.layout = Layout::new(coo.rows(), 1, Unknowns::ByCell, 0)?;
            (self.matrix, self.is_guessed) = (self.layout.blocks(coo)?, false);
            let mut second = attempt(self);
            if !second.0.has_failed() {
                let text =
                    format!("1, after a failure in the blocks of {side} that the pattern shows");
                second.0.line("block size", text);
            }
            // Bad input is either the same for both, or a limit that scalars got past.
            if !second.0.has_failed() || failure == Some(ErrorKind::Input) {
                return Ok(second);
            }
            let on_scalars = second.0.error().unwrap_or_default();
            outcome.add_to_error(&format!(
                "that is in the blocks of {side} that the pattern shows, and with --block-size 1: {on_scalars}"
            ));
        }
        let other = match failure {
            Some(ErrorKind::Numerical) if self.is_read => {
                hint::instead_of(first, &self.layout.entries(&self.matrix)?, stated)
            }
            _ => None,
        };
        outcome.hint(self.untaken.or(other).map(hint::describe));
        Ok((outcome, result))
    }
}
