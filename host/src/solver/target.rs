//! The one place where options become a device, and a back end on it.

use std::sync::Arc;
use std::time::Duration;

use super::settings::Settings;
use crate::device::accelerator::{self, Accelerator};
use crate::device::backend::{Backend, Triangle, TriangularBackend};
use crate::device::composed::Composed;
use crate::device::cpu::{Cpu, CpuTriangular};
use crate::device::fpga::{Bitstream, Fpga, Transport};
use crate::device::gpu::{GpuPlanner, GpuTriangular};
use crate::device::reference::{Reference, ReferenceTriangular};
use crate::device::shape::Shape;
use crate::error::{Error, Result};
use crate::options::{BackendKind, Options};
use crate::sparse::matrix::Pattern;

/// Where the arithmetic is to run.
pub enum Target {
    /// Plain sequential code.
    Reference,
    /// The host's cores.
    Cpu,
    /// An OpenCL GPU.
    Gpu,
    /// The hardware that this transport reaches. It must hold the options' configuration.
    Hardware(Box<dyn Transport>),
}

impl Target {
    /// That of `options`, which cannot name a board.
    pub fn new(options: &Options) -> Result<Self> {
        Self::open(options, None, None)
    }

    /// That of `options`. A board is programmed with the bitstream, and allows a launch `timeout`.
    pub fn open(
        options: &Options,
        bitstream: Option<&Bitstream>,
        timeout: Option<Duration>,
    ) -> Result<Self> {
        options.check()?;
        Ok(match options.backend {
            BackendKind::Reference => Self::Reference,
            BackendKind::Cpu => Self::Cpu,
            BackendKind::Gpu => Self::Gpu,
            BackendKind::Sim => Self::Hardware(simulator(options)?),
            BackendKind::Fpga => {
                let board = Fpga::open(bitstream.ok_or_else(no_bitstream)?, options)?;
                Self::Hardware(Box::new(
                    board.with_timeout(timeout.unwrap_or(Fpga::DEFAULT_TIMEOUT)),
                ))
            }
        })
    }

    /// That of `settings`, and their options with the bitstream's configuration.
    pub(super) fn of(settings: &Settings) -> Result<(Self, Options)> {
        let mut options = settings.options;
        if settings.xclbin.is_some() && options.backend != BackendKind::Fpga {
            return Err(Error::Unsupported(format!(
                "only the fpga back end takes an xclbin, not {}",
                options.backend
            )));
        }
        let bitstream = settings.xclbin.as_ref().map(Bitstream::read).transpose()?;
        options.config = bitstream.as_ref().map_or(options.config, Bitstream::config);
        let target = Self::open(&options, bitstream.as_ref(), settings.timeout)?;
        Ok((target, options))
    }

    /// Analyses a pattern that stores its whole diagonal.
    pub fn backend(
        self,
        pattern: Arc<Pattern>,
        block_size: usize,
        options: &Options,
    ) -> Result<Box<dyn Backend>> {
        self.compose(Shape::new(pattern, block_size), options)
    }

    pub(super) fn compose(self, shape: Shape, options: &Options) -> Result<Box<dyn Backend>> {
        let (whole, size) = (&*shape.whole.clone(), shape.block_size);
        Ok(match self {
            Self::Reference => Box::new(Composed::plan(
                Reference::new(whole, size, options),
                shape,
                options,
            )?),
            Self::Cpu => Box::new(Composed::plan(
                Cpu::new(whole, size, options)?,
                shape,
                options,
            )?),
            Self::Gpu => Box::new(Composed::plan(
                GpuPlanner::new(whole, size, options)?,
                shape,
                options,
            )?),
            Self::Hardware(transport) => {
                Box::new(Accelerator::open(&shape, options, transport, None)?)
            }
        })
    }

    /// Analyses a pattern that lies within `side` and stores its whole diagonal.
    pub(super) fn triangular(
        self,
        pattern: Arc<Pattern>,
        size: usize,
        side: Triangle,
        options: &Options,
    ) -> Result<Box<dyn TriangularBackend>> {
        Ok(match self {
            Self::Reference => Box::new(ReferenceTriangular::new(pattern, size, side)?),
            Self::Cpu => Box::new(CpuTriangular::new(&pattern, size, side, options)?),
            Self::Gpu => Box::new(GpuTriangular::new(&pattern, size, side, options)?),
            Self::Hardware(transport) => {
                accelerator::triangular(&pattern, size, side, options, transport)?
            }
        })
    }
}

#[cfg(feature = "sim")]
fn simulator(options: &Options) -> Result<Box<dyn Transport>> {
    let simulated = crate::device::fpga::Simulated::new(&options.config, Default::default())?;
    Ok(Box::new(simulated))
}

#[cfg(not(feature = "sim"))]
fn simulator(_: &Options) -> Result<Box<dyn Transport>> {
    let message = "this build has no simulator; turn on the feature `sim`";
    Err(Error::Device(message.into()))
}

fn no_bitstream() -> Error {
    Error::Device(
        "the fpga back end needs a bitstream: name it with --xclbin, or the library's \
         equivalent; `ilufab package` writes the project that builds it"
            .into(),
    )
}

/// Analyses a pattern that stores its whole diagonal, for the back end that `options` names.
pub fn backend(
    pattern: Arc<Pattern>,
    block_size: usize,
    options: &Options,
) -> Result<Box<dyn Backend>> {
    Target::new(options)?.backend(pattern, block_size, options)
}

/// Analyses a pattern that lies within `triangle`, for the back end that `options` names.
pub fn triangular(
    pattern: Arc<Pattern>,
    block_size: usize,
    triangle: Triangle,
    options: &Options,
) -> Result<Box<dyn TriangularBackend>> {
    Target::new(options)?.triangular(pattern, block_size, triangle, options)
}

/// The transport of the back end that `options` names.
pub fn connect(options: &Options) -> Result<Box<dyn Transport>> {
    match Target::new(options)? {
        Target::Hardware(transport) => Ok(transport),
        Target::Reference | Target::Cpu | Target::Gpu => Err(Error::Unsupported(format!(
            "the {} back end does not run the hardware's buffers; sim and fpga do",
            options.backend
        ))),
    }
}
