//! Making, reading and writing a file.

use std::path::Path;

use ilufab_rdf::file::{File, Layout, Native};
use serde::Serialize;

use super::opm::{self, Buffers, ColorOrder, Encoder, Limits};
use crate::device::accelerator;
use crate::error::{Error, Result};
use crate::io::output::Output;
use crate::options::{Options, Ordering};
use crate::sparse::arrangement::Arrangement;
use crate::sparse::matrix::{BlockCsr, check_block_size, check_values};
use crate::sparse::order::Permutation;
use ilufab_rdf::Config;

/// The contents of an RDF file, validated.
#[derive(Clone, Debug, PartialEq)]
pub struct RdfFile {
    pub(crate) file: File,
    permutation: Permutation,
}

/// Where the schedule of a run came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Schedule {
    /// From the file.
    Stored,
    /// It was made anew, because the file's does not suit this release's hardware or the
    /// preconditioner.
    Renewed,
    /// It was made for buffers in OPM's layout.
    Converted,
    /// The back end is not the hardware, and needs none.
    Unused,
}

impl RdfFile {
    /// Factorises and schedules a matrix for the configuration and preconditioner of `options`,
    /// in `order` if there is one, and else in the options' ordering.
    pub fn native(
        matrix: &BlockCsr,
        order: Option<&ColorOrder>,
        options: &Options,
    ) -> Result<Self> {
        let (pattern, side) = (matrix.pattern(), matrix.block_size());
        check_values(pattern, side, matrix.values())?;
        let mut arrangement = match order {
            Some(order) => {
                Arrangement::with_permutation(pattern, side, Some(order.permutation().clone()))
            }
            None => Arrangement::new(pattern, side, options.ordering),
        }?;
        let arranged = arrangement.pattern().clone();
        let (plan, values) = accelerator::encode(
            &arranged,
            side,
            arrangement.values(matrix.values())?,
            options,
        )
        .map_err(|error| arrangement.explain(error))?;
        let terms = plan.validate(&options.config)?;
        let mut native = Native::new(&options.config, &plan, &terms, values);
        native.precond = options.precond.to_string();
        native.ordering = order
            .map_or(options.ordering, |_| Ordering::Color)
            .to_string();
        Self::new(File {
            from_order: match arrangement.permutation() {
                Some(permutation) => permutation.old_of_new().to_vec(),
                None => (0..pattern.rows() as u32).collect(),
            },
            layout: Layout::Native(native),
        })
    }

    /// Factorises and packs a matrix as OPM's host code does.
    pub fn opm(matrix: &BlockCsr, order: ColorOrder, limits: Limits) -> Result<Self> {
        opm::check_block_size(matrix.block_size())?;
        let from_order = order.permutation().old_of_new().to_vec();
        let mut encoder = Encoder::new(matrix.pattern().clone(), order, limits)?;
        Self::from_opm_buffers(encoder.encode(matrix)?.clone(), from_order, limits)
    }

    /// Takes OPM's arrays and its `fromOrder` from any source.
    pub fn from_opm_buffers(
        buffers: Buffers,
        from_order: Vec<u32>,
        limits: Limits,
    ) -> Result<Self> {
        let layout = Layout::Opm { limits, buffers };
        let file = File { from_order, layout };
        file.validate()
            .map_err(|error| Error::Unsupported(error.to_string()))?;
        Self::new(file)
    }

    fn new(file: File) -> Result<Self> {
        check_block_size(file.block_size())?;
        let permutation = Permutation::new(file.from_order.clone())?;
        Ok(Self { file, permutation })
    }

    /// Reads a file of this release or an earlier one.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let source = std::fs::File::open(path).map_err(Error::io(path))?;
        Self::new(File::read(source).map_err(|source| Error::Rdf {
            path: path.into(),
            source,
        })?)
    }

    /// Writes the file, atomically.
    pub fn write(&self, path: impl AsRef<Path>) -> Result<()> {
        self.write_to(Output::create(path.as_ref())?)
    }

    /// [`Self::write`], for a caller that watches over the temporary file.
    #[doc(hidden)]
    pub fn write_to(&self, output: Output) -> Result<()> {
        output.write(|out| out.write_all(&self.file.to_bytes()))
    }

    /// The order in which the buffers hold the block rows.
    pub fn permutation(&self) -> &Permutation {
        &self.permutation
    }

    /// The length of a vector.
    pub fn scalar_rows(&self) -> usize {
        self.file.from_order.len() * self.file.block_size()
    }

    /// The arrays and limits of a file in OPM's layout.
    pub fn opm_buffers(&self) -> Option<(&Buffers, &Limits)> {
        match &self.file.layout {
            Layout::Native(_) => None,
            Layout::Opm { limits, buffers } => Some((buffers, limits)),
        }
    }

    /// The default options, with a native file's configuration, preconditioner and ordering.
    pub fn options(&self) -> Result<Options> {
        let mut options = Options::default();
        if let Layout::Native(native) = &self.file.layout {
            options.config = Config::named(&native.config).ok_or_else(|| {
                Error::Unsupported(format!(
                    "the file is for the configuration {:?}, which this release does not have",
                    native.config
                ))
            })?;
            options.precond = native.precond.parse()?;
            options.ordering = native.ordering.parse()?;
        }
        Ok(options)
    }
}

/// Refuses to run a file on another configuration than its own.
pub(crate) fn check_config(native: &Native, config: &Config) -> Result<()> {
    if native.config == config.name {
        return Ok(());
    }
    Err(Error::Unsupported(format!(
        "the file was scheduled for the configuration {:?}, not {:?}; encode the matrix again",
        native.config, config.name
    )))
}
