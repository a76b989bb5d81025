//! `ilufab generate`.

use std::path::PathBuf;

use clap::ValueEnum;
use ilufab::generate::{Reservoir, laplacian};
use ilufab::matrix::BlockCsr;
use ilufab::{Error, Result, mtx};

use crate::args::sides;
use crate::out_files::{out_file, vector_file};
use crate::outcome::Outcome;
use crate::progress::Progress;
use crate::unfinished;

const EXAMPLES: &str = "\
Examples:
  ilufab generate reservoir -o A.mtx --rhs b.mtx          the built-in model
  ilufab generate reservoir --grid 60x220x85 --seed 7 -o A.mtx.gz
  ilufab generate laplace2d --grid 500x500 -o A.mtx";

/// Make a test matrix
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// What to make
    model: Model,
    /// Cells along each side, as in 16x16x8; one number for equal sides
    #[arg(long, value_name = "NXxNYxNZ", value_delimiter = 'x')]
    grid: Vec<usize>,
    /// Write the matrix here; a name that ends in .gz is compressed
    #[arg(short, long, value_name = "FILE", value_parser = out_file(&["mtx"]))]
    out: PathBuf,
    /// Write a right-hand side here
    #[arg(long, value_name = "FILE", value_parser = vector_file())]
    rhs: Option<PathBuf>,
    #[command(flatten)]
    geology: Geology,
}

#[derive(Clone, Copy, ValueEnum)]
enum Model {
    /// The Jacobian of a layered, faulted reservoir with wells (16x16x8)
    Reservoir,
    /// The 5-point Laplacian (100x100)
    Laplace2d,
    /// The 7-point Laplacian (20x20x20)
    Laplace3d,
}

#[derive(clap::Args, Default, PartialEq)]
#[command(next_help_heading = "Reservoir")]
struct Geology {
    /// Unknowns in a cell, 1 to 6 [default: 3]
    #[arg(long, value_name = "N")]
    block_size: Option<usize>,
    /// The share of cells that are inactive [default: 0.08]
    #[arg(long, value_name = "SHARE")]
    inactive: Option<f64>,
    /// The number of faults [default: 2]
    #[arg(long, value_name = "N")]
    faults: Option<usize>,
    /// The number of wells [default: 5]
    #[arg(long, value_name = "N")]
    wells: Option<usize>,
    /// The seed of all that is random [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
}

impl Args {
    fn system(&self) -> Result<(BlockCsr, Vec<f64>)> {
        let geology = &self.geology;
        let matrix = match self.model {
            Model::Reservoir => {
                let mut model = Reservoir::new(sides(&self.grid, Reservoir::default().grid)?);
                model.block_size = geology.block_size.unwrap_or(model.block_size);
                model.inactive = geology.inactive.unwrap_or(model.inactive);
                model.faults = geology.faults.unwrap_or(model.faults);
                model.wells = geology.wells.unwrap_or(model.wells);
                model.seed = geology.seed.unwrap_or(model.seed);
                return model.system();
            }
            _ if *geology != Geology::default() => {
                return Err(Error::Unsupported(
                    "a Laplacian takes none of the reservoir's options, only --grid".into(),
                ));
            }
            Model::Laplace2d => laplacian(&sides(&self.grid, [100; 2])?)?,
            Model::Laplace3d => laplacian(&sides(&self.grid, [20; 3])?)?,
        };
        let b = matrix.times(&vec![1.0; matrix.scalar_rows()]);
        Ok((matrix, b))
    }
}

pub fn run(args: &Args) -> Result<Outcome> {
    let progress = Progress::start("generating");
    let (matrix, b) = args.system()?;
    progress.stage("writing");
    unfinished::write_text(&args.out, |out| mtx::write_matrix(out, &matrix))?;
    let mut outcome = Outcome::default();
    outcome.matrix(args.out.display(), &matrix);
    outcome.write_vectors(args.rhs.as_deref(), b.len(), &b)?;
    Ok(outcome)
}
