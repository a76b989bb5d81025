//! Factorisation, sweeps, product and the whole of BiCGStab on an OpenCL device.
//!
//! The host lays a pattern out once, in [`order`], [`slices`] and [`elimination`]. After that only values and
//! vectors travel. `docs/gpu.md` has the design.

mod elimination;
mod engine;
mod factors;
mod krylov;
mod order;
mod packed;
mod program;
mod schedule;
mod slices;
mod state;
#[cfg(test)]
mod tests;
mod wells;

use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Instant;

use self::engine::{Engine, PENDING};
use self::factors::Factors;
use self::krylov::Krylov;
use self::order::RowOrder;
use self::packed::{Packed, Values};
use self::state::State;
use self::wells::DeviceWells;
use super::backend::{Backend, Triangle, TriangularBackend, UpdateSeconds, Work};
use crate::device::opencl::{self, Buffer, failed};
use crate::error::Result;
use crate::method::krylov::{Progress, Run, Stop};
use crate::options::{Options, Precision, Precond};
use crate::sparse::matrix::Pattern;
use crate::sparse::wells::Wells;

pub struct Gpu {
    engine: Engine,
    values: Values,
    krylov: Krylov,
}

impl Gpu {
    pub fn new(pattern: &Pattern, block_size: usize, options: &Options) -> Result<Self> {
        analyse(pattern, block_size, options, |engine, order| {
            let values = Values::new(&engine.queue, pattern.blocks(), block_size)?;
            let sides = [Triangle::Lower, Triangle::Upper];
            let factors = match options.precond {
                Precond::None => None,
                precond => Some(Factors::new(
                    &engine,
                    order,
                    sides,
                    precond,
                    options.factors,
                )?),
            };
            let wells = DeviceWells::new(order.permutation.new_of_old());
            Ok(Self {
                krylov: Krylov::new(&engine, Packed::matrix(&engine, order)?, wells, factors)?,
                engine,
                values,
            })
        })
    }

    /// Factorises the values that are on the device.
    fn factorise(&mut self) -> Result<()> {
        match &mut self.krylov.factors {
            Some(factors) => factorise(&mut self.engine, factors, &self.values),
            None => Ok(()),
        }
    }
}

/// Orders the pattern, opens the device and runs `build`, all on the threads that `options` allows.
fn analyse<T: Send>(
    pattern: &Pattern,
    block_size: usize,
    options: &Options,
    build: impl FnOnce(Engine, &RowOrder) -> Result<T> + Send,
) -> Result<T> {
    let pool = Arc::new(options.pool()?);
    let devices = opencl::devices()?;
    let device = opencl::choose(&devices, options.device)?;
    let groups = device
        .raw
        .max_compute_units()
        .map_err(failed("querying a device"))?;
    pool.install(|| {
        let order = RowOrder::new(pattern, groups as usize);
        build(
            Engine::new(device, &order, block_size, options, pool.clone())?,
            &order,
        )
    })
}

fn factorise<const N: usize>(
    engine: &mut Engine,
    factors: &mut Factors<N>,
    values: &Values,
) -> Result<()> {
    let ((), state) = engine.attempt(State::new(), |engine| factors.factorise(engine, values))?;
    state.fault().map_or(Ok(()), |fault| Err(fault.into()))
}

impl Backend for Gpu {
    fn update(&mut self, values: &[f64]) -> Result<UpdateSeconds> {
        let start = Instant::now();
        self.engine
            .staging
            .upload(values, &mut self.values.buffer)?;
        self.krylov.matrix.pack(&self.engine, &self.values, None)?;
        self.engine.queue.finish()?;
        let pack = start.elapsed().as_secs_f64();
        self.factorise()?;
        let factor = start.elapsed().as_secs_f64() - pack;
        Ok(UpdateSeconds { factor, pack })
    }

    fn apply(&mut self, r: &[f64], z: &mut [f64]) -> Result<()> {
        let Self { engine, krylov, .. } = self;
        engine.import(r, &krylov.r0)?;
        let (result, _) =
            engine.attempt(State::new(), |engine| krylov.apply(engine, &krylov.r0))?;
        engine.export(result, z)
    }

    fn set_wells(&mut self, wells: &Wells) -> Result<()> {
        self.krylov.wells.set(&self.engine, wells)
    }

    fn product(&mut self, x: &[f64], y: &mut [f64]) -> Result<()> {
        let Self { engine, krylov, .. } = self;
        engine.import(x, &krylov.r0)?;
        let vectors = [&krylov.r0, &krylov.v, &krylov.r0];
        engine.attempt(State::new(), |engine| krylov.product(engine, vectors))?;
        engine.export(&krylov.v, y)
    }

    fn iterate(
        &mut self,
        b: &[f64],
        x: &mut [f64],
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let Self { engine, krylov, .. } = self;
        engine.import(b, &krylov.r0)?;
        let mut first = State::new();
        first.goal = stop.residual;
        first.half_step_limit = stop.half_steps.try_into().unwrap_or(u32::MAX);
        let (run, _) = engine.attempt(first, |engine| krylov.run(engine, progress))?;
        engine.export(&krylov.x, x)?;
        Ok(run)
    }

    fn time_on_device(&mut self, work: Work) -> Result<Option<f64>> {
        // In a batch, the wait at the end hardly counts.
        const BATCH: u32 = 10;
        let Self {
            engine,
            values,
            krylov,
        } = self;
        let mut first = State::new();
        first.half_step_limit = 2 * BATCH;
        let batch = |step: &mut dyn FnMut() -> Result<()>| (0..BATCH).try_for_each(|_| step());
        let start = Instant::now();
        let ((), last) = engine.attempt(first, |engine| match work {
            Work::Factor => batch(&mut || {
                (krylov.factors.iter_mut()).try_for_each(|it| it.factorise(engine, values))
            }),
            Work::Apply => batch(&mut || krylov.apply(engine, &krylov.r0).map(drop)),
            Work::Product => {
                batch(&mut || krylov.product(engine, [&krylov.r0, &krylov.v, &krylov.r0]))
            }
            Work::Iteration => krylov
                .run(engine, &mut |_, _| ControlFlow::Continue(()))
                .map(drop),
            Work::Copy => {
                batch(&mut || engine.queue.copy(&values.buffer, &mut krylov.matrix.blocks))
            }
        })?;
        let seconds = (start.elapsed() / BATCH).as_secs_f64();
        if work == Work::Copy {
            krylov.matrix.pack(engine, values, None)?;
            engine.queue.finish()?;
        }
        let done = match work {
            Work::Factor | Work::Apply => krylov.factors.is_some(),
            Work::Iteration => last.half_steps == first.half_step_limit,
            Work::Product | Work::Copy => true,
        };
        Ok(done.then_some(seconds))
    }

    fn device(&self) -> String {
        self.engine.describe()
    }
}

/// A triangular solve: one sweep, over a triangle that needs no elimination.
pub struct Substitution {
    engine: Engine,
    values: Values,
    factors: Factors<1>,
    b: Buffer<f64>,
    x: Buffer<f64>,
}

impl Substitution {
    pub fn new(
        pattern: &Pattern,
        block_size: usize,
        triangle: Triangle,
        options: &Options,
    ) -> Result<Self> {
        // The triangle is the system itself, so it is never rounded.
        let options = Options {
            factors: Precision::F64,
            ..*options
        };
        analyse(pattern, block_size, &options, |engine, order| {
            Ok(Self {
                values: Values::new(&engine.queue, pattern.blocks(), block_size)?,
                factors: Factors::new(&engine, order, [triangle], Precond::None, options.factors)?,
                b: engine.vector()?,
                x: engine.vector()?,
                engine,
            })
        })
    }
}

impl TriangularBackend for Substitution {
    fn update(&mut self, values: &[f64]) -> Result<()> {
        self.engine
            .staging
            .upload(values, &mut self.values.buffer)?;
        factorise(&mut self.engine, &mut self.factors, &self.values)
    }

    fn solve(&mut self, b: &[f64], x: &mut [f64]) -> Result<()> {
        self.engine.import(b, &self.b)?;
        self.engine.attempt(State::new(), |engine| {
            engine.queue.fill(&mut self.x, PENDING)?;
            self.factors.sweep(engine, 0, [&self.b, &self.x], None)
        })?;
        self.engine.export(&self.x, x)
    }

    fn device(&self) -> String {
        self.engine.describe()
    }
}
