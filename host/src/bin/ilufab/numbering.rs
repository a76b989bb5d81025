//! `--block-size`, `--unknowns` and `--extra-rows`.

use ilufab::layout::{Known, Layout, Unknowns, recognise};
use ilufab::matrix::{BlockCsr, Coo, MatrixError};
use ilufab::{Error, Result};

use crate::args::{Blocking, choice};
use crate::hint;

/// How the user's unknowns make up blocks.
#[derive(clap::Args)]
pub struct Numbering {
    #[command(flatten)]
    pub blocking: Blocking,
    /// How the unknowns are ordered; by-equation has unknown e of cell c at e * cells + c
    #[arg(long, default_value_t = Unknowns::ByCell, value_parser = choice::<Unknowns>(Unknowns::NAMES), requires_if("by-equation", "a"))]
    unknowns: Unknowns,
    /// The rows that follow the cells, such as well equations
    #[arg(long, value_name = "N", default_value_t = 0, requires = "a")]
    extra_rows: usize,
}

impl Numbering {
    /// Whether the unknowns are nothing but cells, one by one.
    pub fn is_plain(&self) -> bool {
        self.unknowns == Unknowns::ByCell && self.extra_rows == 0
    }

    /// The block size that goes with the other options, in a file that states none.
    pub fn block_size_in(&self, coo: &Coo) -> Result<Option<usize>> {
        let known = Known {
            block_size: None,
            unknowns: Some(self.unknowns),
            extra_rows: Some(self.extra_rows),
        };
        match recognise(coo, known) {
            None if self.unknowns == Unknowns::ByEquation => {
                let hint = hint::layout_of(coo, None).map(hint::describe);
                let hint = hint.unwrap_or("give the number of equations as --block-size".into());
                let message = format!("no blocks show with these options; {hint}");
                Err(Error::Unsupported(message))
            }
            found => Ok(found.map(|layout| layout.block_size())),
        }
    }

    /// The solver's matrix, in blocks of `side`.
    pub fn cut(&self, coo: Coo, side: usize) -> Result<(Layout, BlockCsr)> {
        let (rows, columns) = (coo.rows(), coo.columns());
        if rows != columns {
            return Err(MatrixError::NotSquare { rows, columns }.into());
        }
        if rows == 0 {
            return Err(MatrixError::Empty.into());
        }
        let layout = Layout::new(rows, side, self.unknowns, self.extra_rows)
            .map_err(|error| hint::with_extra_rows(error, &coo, side))?;
        Ok((layout, layout.blocks(coo)?))
    }
}
