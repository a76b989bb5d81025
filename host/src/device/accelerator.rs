//! The back end of `sim` and `fpga`: the hardware, with the `cpu` device's factorisation.

use std::sync::Arc;

use ilufab_rdf::native::{Plan, Values};

use super::backend::{Triangle, TriangularBackend};
use super::composed::Composed;
use super::cpu::factorisers;
use super::fpga::{self, Hardware, HardwarePlanner, StoredPlan, Substitution, Transport};
use super::shape::Shape;
use super::threads::Threads;
use crate::error::Result;
use crate::options::{Options, Precision};
use crate::sparse::matrix::Pattern;

/// A solver on the hardware.
///
/// Unlike the other back ends, its BiCGStab also takes an initial guess.
pub type Accelerator = Composed<Hardware>;

impl Accelerator {
    /// Schedules a pattern that stores its whole diagonal.
    pub fn new(
        pattern: Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<Self> {
        Self::open(&Shape::new(pattern, block_size), options, transport, None)
    }

    /// Takes a stored plan instead of scheduling, and refuses one of another pattern.
    pub fn with_plan(
        pattern: Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
        plan: &Plan,
    ) -> Result<Self> {
        let stored = StoredPlan {
            plan,
            is_required: true,
        };
        Self::open(
            &Shape::new(pattern, block_size),
            options,
            transport,
            Some(stored),
        )
    }

    pub(crate) fn open(
        shape: &Shape,
        options: &Options,
        transport: Box<dyn Transport>,
        stored: Option<StoredPlan>,
    ) -> Result<Self> {
        let (size, threads) = (shape.block_size, &Threads::new(options));
        let host = factorisers(size, options, threads);
        let planner = HardwarePlanner::new(
            &shape.whole,
            size,
            options,
            (transport, threads),
            &host,
            stored,
        )?;
        Self::plan(planner, shape.clone(), options)
    }

    pub(crate) fn runs_stored_plan(&self) -> bool {
        self.device.is_stored
    }

    /// The way to the board.
    pub fn transport(&mut self) -> &mut dyn Transport {
        self.device.resident.driver.transport.as_mut()
    }
}

/// Schedules a pattern that lies within `triangle` and stores its whole diagonal.
pub fn triangular(
    pattern: &Arc<Pattern>,
    block_size: usize,
    triangle: Triangle,
    options: &Options,
    transport: Box<dyn Transport>,
) -> Result<Box<dyn TriangularBackend>> {
    // The triangle is the system itself, so it is never rounded.
    let options = &Options {
        factors: Precision::F64,
        ..*options
    };
    let threads = &Threads::new(options);
    let (host, way) = (
        factorisers(block_size, options, threads),
        (transport, threads),
    );
    let backend = Substitution::new(pattern, block_size, triangle, &options.config, way, &host)?;
    Ok(Box::new(backend))
}

/// Schedules and factorises a matrix whose pattern stores its whole diagonal.
pub fn encode(
    pattern: &Arc<Pattern>,
    block_size: usize,
    matrix: &[f64],
    options: &Options,
) -> Result<(Plan, Values)> {
    let threads = &Threads::new(options);
    let host = factorisers(block_size, options, threads);
    fpga::encode(pattern, block_size, matrix, options, threads, &host)
}
