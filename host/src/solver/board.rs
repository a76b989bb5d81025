//! Analyses for the `fpga` back end, which needs a file beside its options.

use std::path::Path;
use std::sync::Arc;

use crate::device::fpga::{Bitstream, Fpga, Transport};
use crate::error::{Error, Result};
use crate::options::{BackendKind, Options};
use crate::solver::Analysis;
use crate::solver::triangular::{TriangularAnalysis, TriangularForm};
use crate::sparse::matrix::Pattern;

/// Programs a board, and gives the options with the bitstream's configuration.
fn open(xclbin: &Path, options: &Options) -> Result<(Options, Box<dyn Transport>)> {
    if options.backend != BackendKind::Fpga {
        return Err(Error::Unsupported(format!(
            "only the fpga back end takes an xclbin, not {}",
            options.backend
        )));
    }
    let bitstream = Bitstream::read(xclbin)?;
    let options = Options {
        config: bitstream.config(),
        ..*options
    };
    Ok((options, Box::new(Fpga::open(&bitstream, &options)?)))
}

impl Analysis {
    /// [`Self::new`] for the `fpga` back end: programs a board with the bitstream `xclbin`, whose
    /// configuration replaces that of `options`.
    pub fn on_board(
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
        xclbin: &Path,
    ) -> Result<Self> {
        let (options, board) = open(xclbin, options)?;
        Self::with_transport(pattern, block_size, &options, board)
    }
}

impl TriangularAnalysis {
    /// [`Self::new`] for the `fpga` back end, as [`Analysis::on_board`].
    pub fn on_board(
        pattern: &Arc<Pattern>,
        block_size: usize,
        form: TriangularForm,
        options: &Options,
        xclbin: &Path,
    ) -> Result<Self> {
        let (options, board) = open(xclbin, options)?;
        Self::with_transport(pattern, block_size, form, &options, board)
    }
}
