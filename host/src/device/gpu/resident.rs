//! A system whose values and vectors never leave the device.

use super::engine::{Engine, Vector};
use super::factors::GpuFactors;
use super::fused::FusedLoop;
use super::matrix::GpuMatrix;
use super::state::State;
use super::vectors::{Dots, combine};
use crate::device::opencl::{Buffer, Queue};
use crate::error::Result;
use crate::method::device::FactorKind;
use crate::method::run::{Progress, Run, Stop};
use crate::options::Options;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

/// 2^600. It brings the squares of any vector that is too small or too large into range.
const RESCALE: f64 = f64::from_bits((1023 + 600) << 52);

/// One of the vectors that a solve works on.
#[derive(Clone, Copy)]
pub enum Slot {
    B,
    X,
    /// What a run solves for.
    Residual,
    /// What it leaves.
    Correction,
}

pub struct Resident {
    engine: Engine,
    matrix: GpuMatrix,
    factors: GpuFactors,
    dots: Dots,
    vectors: Slots,
}

struct Slots {
    b: Vector,
    x: Vector,
    /// Between runs, all but its `r0` and its `x` are spare.
    fused: FusedLoop,
}

impl Slots {
    fn get(&self, slot: Slot) -> &Vector {
        match slot {
            Slot::B => &self.b,
            Slot::X => &self.x,
            Slot::Residual => &self.fused.r0,
            Slot::Correction => &self.fused.x,
        }
    }
}

impl Resident {
    /// For a pattern that stores its whole diagonal.
    pub fn new(
        queue: Queue,
        (pattern, block_size): (&Pattern, usize),
        kind: FactorKind,
        options: &Options,
    ) -> Result<Self> {
        let (mut engine, order) = Engine::on(queue, pattern, block_size, options)?;
        Ok(Self {
            factors: engine.in_parallel(|it| GpuFactors::new(it, pattern, &order, kind))?,
            matrix: engine.in_parallel(|it| GpuMatrix::new(it, pattern, &order))?,
            dots: Dots::new(&engine)?,
            vectors: Slots {
                b: engine.vector()?,
                x: engine.vector()?,
                fused: FusedLoop::new(&engine)?,
            },
            engine,
        })
    }

    pub fn queue(&self) -> &Queue {
        &self.engine.queue
    }

    pub fn describe(&self) -> String {
        self.engine.describe()
    }

    /// Copies the matrix's values, and fails on any that is not finite.
    pub fn load(&mut self, values: &Buffer<f64>) -> Result<()> {
        self.matrix.values.copy(&mut self.engine, values)
    }

    /// Factorises those.
    pub fn factorise(&mut self) -> Result<()> {
        let values = Some(&self.matrix.values);
        (self.engine).checked(|engine| self.factors.factorise(engine, values))
    }

    /// Those values on the host, so that an error can name a place.
    pub fn fetch_values(&mut self) -> Result<Vec<f64>> {
        let held = &self.matrix.values.buffer;
        let mut values = memory::zeros(held.len())?;
        self.engine.staging.download(held, &mut values)?;
        Ok(values)
    }

    /// A vector on the host, likewise.
    pub fn fetch(&mut self, slot: Slot) -> Result<Vec<f64>> {
        let mut vector = memory::zeros(self.engine.length())?;
        self.engine.export(self.vectors.get(slot), &mut vector)?;
        Ok(vector)
    }

    /// From a buffer of a vector's length, in the caller's order.
    pub fn import(&mut self, from: &Buffer<f64>, to: Slot) -> Result<()> {
        self.engine.import_buffer(from, self.vectors.get(to))
    }

    /// The reverse, and waits for it.
    pub fn export(&self, from: Slot, to: &mut Buffer<f64>) -> Result<()> {
        self.engine.export_buffer(self.vectors.get(from), to)
    }

    /// `y = keep y + factor x`. If `keep` is 0, `y` is not read.
    pub fn combine(&self, y: Slot, keep: f64, term: Option<(f64, Slot)>) -> Result<()> {
        let term = term.map(|(factor, x)| (factor, self.vectors.get(x)));
        combine(&self.engine, self.vectors.get(y), keep, term.as_slice())
    }

    /// The 2-norm. It is zero only if the vector is, and finite only if the vector is.
    pub fn norm(&mut self, slot: Slot) -> Result<f64> {
        let (engine, vector) = (&self.engine, self.vectors.get(slot));
        let factor = match self.dots.compute(engine, vector, &[vector])?[0] {
            ..1e-200 => RESCALE,
            1e200.. => RESCALE.recip(),
            squares => return Ok(squares.sqrt()),
        };
        let scaled = &self.vectors.fused.t;
        combine(engine, scaled, 0.0, &[(factor, vector)])?;
        Ok(self.dots.compute(engine, scaled, &[scaled])?[0].sqrt() / factor)
    }

    /// Sets the residual to `lift (b - A x)`, summed in twice the precision.
    pub fn residual(&self, x: Slot, lift: f64) -> Result<()> {
        let FusedLoop { r0, p, v, .. } = &self.vectors.fused;
        combine(&self.engine, p, 0.0, &[(lift, self.vectors.get(x))])?;
        combine(&self.engine, v, 0.0, &[(lift, &self.vectors.b)])?;
        self.matrix.residual(&self.engine, [p, r0, v])
    }

    /// One run of BiCGStab on `A correction = residual`, from zero.
    pub fn run(&mut self, stop: Stop, progress: &mut Progress) -> Result<Run> {
        (self.vectors.fused).solve(
            &mut self.engine,
            &self.matrix,
            &self.factors,
            stop,
            progress,
        )
    }

    /// `x = relaxation M^-1 b`
    pub fn apply(&mut self, relaxation: f64) -> Result<()> {
        let Slots { b, x, fused } = &self.vectors;
        let apply = |engine: &mut Engine| {
            let z = self.factors.apply(engine, b, &fused.z)?;
            combine(engine, x, 0.0, &[(relaxation, z)])
        };
        self.engine.attempt(State::new(), apply).map(drop)
    }
}
