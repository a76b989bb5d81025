//! BiCGStab on the device. The host only queues iterations, and watches for the end.

use super::engine::{Engine, PENDING};
use super::factors::Factors;
use super::packed::Packed;
use super::state::After;
use super::wells::DeviceWells;
use crate::device::opencl::Buffer;
use crate::error::Result;
use crate::method::krylov::{End, Progress, Run};

type Vector = Buffer<f64>;

/// The operator, the preconditioner and the vectors. The names are those of [`crate::krylov`].
pub struct Krylov {
    pub matrix: Packed,
    pub wells: DeviceWells,
    pub factors: Option<Factors<2>>,
    /// The right-hand side.
    pub r0: Vector,
    pub x: Vector,
    pub r: Vector,
    pub p: Vector,
    pub v: Vector,
    pub t: Vector,
    /// Between the two sweeps; pending at all other times.
    y: Vector,
    pub z: Vector,
    /// Two sums for each work-group.
    partials: Buffer<f64>,
}

impl Krylov {
    pub fn new(
        engine: &Engine,
        matrix: Packed,
        wells: DeviceWells,
        factors: Option<Factors<2>>,
    ) -> Result<Self> {
        let groups = engine.vector_groups().max(matrix.schedule.groups());
        let mut y = engine.vector()?;
        engine.queue.fill(&mut y, PENDING)?;
        Ok(Self {
            matrix,
            wells,
            factors,
            r0: engine.vector()?,
            x: engine.vector()?,
            r: engine.vector()?,
            p: engine.vector()?,
            v: engine.vector()?,
            t: engine.vector()?,
            y,
            z: engine.vector()?,
            partials: engine.queue.buffer(2 * groups)?,
        })
    }

    /// Queues `M^-1 r`, and tells where it will be.
    pub fn apply<'a>(&'a self, engine: &Engine, r: &'a Vector) -> Result<&'a Vector> {
        let Some(factors) = &self.factors else {
            return Ok(r);
        };
        factors.sweep(engine, 0, [r, &self.y], Some(&self.z))?;
        factors.sweep(engine, 1, [&self.y, &self.z], Some(&self.y))?;
        Ok(&self.z)
    }

    /// Queues `w = A z`, with the partial sums of `u.w` and `w.w`.
    pub fn product(&self, engine: &Engine, [z, w, u]: [&Vector; 3]) -> Result<()> {
        let Packed {
            schedule,
            columns,
            blocks,
            ..
        } = &self.matrix;
        engine.run(
            &engine.kernels.product,
            schedule.groups(),
            &[
                &engine.state,
                &schedule.slices,
                &schedule.count,
                columns,
                blocks,
                z,
                w,
                u,
                &engine.rows,
                &self.partials,
            ],
        )?;
        (self.wells).subtract(engine, [z, w, u], &self.partials, schedule.groups())
    }

    /// Solves `A x = r0` from zero. It returns early after a time-out, which the state records.
    pub fn run(&self, engine: &mut Engine, progress: &mut Progress) -> Result<Run> {
        let (length, groups) = (engine.length() as u64, engine.vector_groups());
        let Self {
            r0,
            x,
            r,
            p,
            partials,
            ..
        } = self;
        engine.run(
            &engine.kernels.start,
            groups,
            &[r0, x, r, p, &length, partials],
        )?;
        self.decide(engine, 0, After::Start)?;

        // The next iteration is queued before this one's report is awaited, so the device never
        // idles. After the end its kernels do nothing, which is not cheap with a launch per level.
        let ahead = usize::from(engine.is_sync_free());
        let (mut history, mut cancelled) = (Vec::new(), false);
        let (mut queued, mut seen) = (0, 0);
        let end = loop {
            while !cancelled && queued <= seen + ahead {
                self.iteration(engine)?;
                engine.request_report(queued)?;
                queued += 1;
            }
            if seen == queued {
                break End::Cancelled;
            }
            let state = engine.report(seen)?;
            seen += 1;
            if state.timed_out() {
                break End::NotFinite;
            }
            for done in history.len()..state.half_steps as usize {
                history.push(state.norms[done % 2]);
                cancelled = cancelled || progress(done + 1, history[done]).is_break();
            }
            if let Some(end) = state.end() {
                break end;
            }
        };
        Ok(Run {
            end,
            half_steps: history.len(),
            history,
        })
    }

    fn iteration(&self, engine: &Engine) -> Result<()> {
        let (kernels, state, partials) = (&engine.kernels, &engine.state, &self.partials);
        let (length, groups) = (engine.length() as u64, engine.vector_groups());
        let halves = [[&self.p, &self.v, &self.r0], [&self.r, &self.t, &self.r]];
        for (second, [direction, w, u]) in (0u32..).zip(halves) {
            let z = self.apply(engine, direction)?;
            self.product(engine, [z, w, u])?;
            self.decide(engine, second, After::Product)?;
            engine.run(
                &kernels.advance,
                groups,
                &[
                    state, &second, z, w, &self.r0, &self.x, &self.r, &length, partials,
                ],
            )?;
            self.decide(engine, second, After::Advance)?;
        }
        engine.run(
            &kernels.redirect,
            groups,
            &[state, &self.r, &self.v, &self.p, &length],
        )
    }

    fn decide(&self, engine: &Engine, second: u32, after: After) -> Result<()> {
        let count = match after {
            After::Product => self.matrix.schedule.groups(),
            After::Start | After::Advance => engine.vector_groups(),
        };
        engine.run(
            &engine.kernels.decide,
            1,
            &[
                &engine.state,
                &second,
                &(after as u32),
                &self.partials,
                &(count as u32),
            ],
        )
    }
}
