//! Where the arithmetic runs.
//!
//! The solver checks all input first. A back end sees finite values, slices of the right lengths,
//! at least one row, and a pattern that stores its whole diagonal. With graph colouring, matrix
//! and vectors are already permuted; otherwise they are in natural order. Any further reordering
//! is the back end's own business, and its errors name rows in the numbering that it was given.

use super::{cpu, gpu, reference};

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Serialize;

use crate::device::fpga as hardware;
use crate::error::{Error, Result};
use crate::method::krylov::{Progress, Run, Stop};
use crate::options::{BackendKind, Options};
use crate::sparse::matrix::Pattern;
use crate::sparse::wells::Wells;

/// A preconditioned solver for one pattern.
pub trait Backend: Send {
    /// Takes new values of the matrix: factorises, packs and uploads. It may follow a failed call.
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds>;

    /// Whether [`Self::update`] itself fails on every infinity and NaN. The solver then looks for
    /// them only after a failure, which saves it a pass over the values.
    fn checks_values(&self) -> bool {
        false
    }

    /// `z = M^-1 r`, without relaxation.
    fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()>;

    /// Makes the operator `A - C^T D^-1 B` in [`Self::product`] and [`Self::iterate`], until the
    /// next call; an [`Self::update`] keeps the wells. It is called after an update, and only when
    /// the wells change. They may be none. Each has at least one cell, and cells may repeat.
    fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        if wells.is_empty() {
            return Ok(());
        }
        let message = format!("this back end takes no wells: {}", self.device());
        Err(Error::Unsupported(message))
    }

    /// `y = A x`, with the wells.
    fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()>;

    /// One uninterrupted BiCGStab run on `A x = b`, which leaves its last iterate in `x`.
    ///
    /// The solver always asks for a correction: `x` is zero on entry, and `b` is the current
    /// residual, scaled to a norm between 1 and 2. So a run needs no initial product.
    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run>;

    /// The seconds that `work` takes on data that is already on the device, for a back end whose
    /// calls otherwise include transfers. It follows a successful [`Self::product`], and works on
    /// that call's vector.
    fn time_on_device(&mut self, _work: Work) -> Result<Option<f64>> {
        Ok(None)
    }

    /// What it runs on, for people to read.
    fn device(&self) -> String;

    /// What the hardware has counted since the last [`Self::update`].
    fn cycles(&self) -> Option<Cycles> {
        None
    }
}

/// A solver for one block-triangular pattern.
pub trait TriangularBackend: Send {
    /// Takes new values. The diagonal blocks are *already inverted*, as in [`crate::factor`].
    fn update(&mut self, values: &[f64]) -> Result<()>;

    /// `x_i = D_i^-1 (b_i - sum T_ij x_j)`.
    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()>;

    /// What it runs on, for people to read.
    fn device(&self) -> String;

    /// What the hardware has counted since the last [`Self::update`].
    fn cycles(&self) -> Option<Cycles> {
        None
    }
}

/// What [`Backend::time_on_device`] times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Work {
    /// Factorising, and packing the factors.
    Factor,
    /// Applying the preconditioner to the latest input vector.
    Apply,
    /// Multiplying that vector by the matrix.
    Product,
    /// One of the first iterations with that vector as right-hand side.
    Iteration,
    /// Copying the matrix's values, which measures the memory.
    Copy,
}

/// A side of the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// On and below it.
    Lower,
    /// On and above it.
    Upper,
}

/// The wall-clock time of a [`Backend::update`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UpdateSeconds {
    /// Factorising.
    pub factor: f64,
    /// Packing and uploading.
    pub pack: f64,
}

/// Clock cycles, as counted by the hardware.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Cycles {
    /// Of all runs together.
    pub total: u64,
    /// Of one preconditioner apply, or of one triangular solve.
    pub apply: u64,
    /// Of one iteration, where the loop ran on chip.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub iteration: Option<f64>,
    /// Where the total went: `useful`, `padding`, `bubbles`, `memory`, `vector` and `setup`.
    pub breakdown: BTreeMap<&'static str, u64>,
    /// Of all `lower`, `upper` and `product` sweeps.
    pub sweeps: BTreeMap<&'static str, u64>,
    /// For each memory channel of the lanes, the cycles in which a lane waited for it.
    pub channel_stalls: Vec<u64>,
    /// How full the sweeps' schedules are.
    #[serde(skip)]
    pub lane_use: Vec<LaneUse>,
}

/// How busy a sweep keeps the lanes.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct LaneUse {
    /// `lower`, `upper` or `product`.
    pub sweep: &'static str,
    /// Its length.
    pub slots: u64,
    /// For equal parts of that, the share of the lanes' slots that hold an operation.
    pub busy: Vec<f64>,
}

/// Analyses a pattern for the back end that `options` names.
pub fn new(
    pattern: Arc<Pattern>,
    block_size: usize,
    options: &Options,
) -> Result<Box<dyn Backend>> {
    Ok(match options.backend {
        BackendKind::Reference => {
            Box::new(reference::Reference::new(pattern, block_size, options)?)
        }

        BackendKind::Cpu => Box::new(cpu::Cpu::new(&pattern, block_size, options)?),

        BackendKind::Gpu => Box::new(gpu::Gpu::new(&pattern, block_size, options)?),

        BackendKind::Sim | BackendKind::Fpga => {
            let transport = hardware::connect(options)?;
            Box::new(hardware::Accelerator::new(
                pattern, block_size, options, transport,
            )?)
        }
    })
}

/// Analyses a pattern that lies within `triangle` for the back end that `options` names.
pub fn triangular(
    pattern: Arc<Pattern>,
    block_size: usize,
    triangle: Triangle,
    options: &Options,
) -> Result<Box<dyn TriangularBackend>> {
    Ok(match options.backend {
        BackendKind::Reference => {
            Box::new(reference::Substitution::new(pattern, block_size, triangle)?)
        }

        BackendKind::Cpu => Box::new(cpu::CpuTriangular::new(
            &pattern, block_size, triangle, options,
        )?),

        BackendKind::Gpu => Box::new(gpu::Substitution::new(
            &pattern, block_size, triangle, options,
        )?),

        BackendKind::Sim | BackendKind::Fpga => Box::new(hardware::Substitution::new(
            pattern,
            block_size,
            triangle,
            options,
            hardware::connect(options)?,
        )?),
    })
}
