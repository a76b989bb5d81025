//! BiCGStab with its scalars on the device. The host only queues iterations, and watches for the end.

use super::engine::{Engine, Vector};
use super::factors::GpuFactors;
use super::matrix::GpuMatrix;
use super::state::{After, State};
use crate::error::Result;
use crate::method::run::{End, Progress, Run, Stop};

/// A preconditioner that needs nothing from the host.
pub trait Queued {
    /// Queues `M^-1 r`, and tells where it will be: in `z`, or in `r`.
    fn queue<'a>(&self, engine: &Engine, r: &'a Vector, z: &'a Vector) -> Result<&'a Vector>;
}

impl Queued for GpuFactors {
    fn queue<'a>(&self, engine: &Engine, r: &'a Vector, z: &'a Vector) -> Result<&'a Vector> {
        self.apply(engine, r, z)
    }
}

/// The loop's vectors, named as in [`crate::method::bicgstab`].
pub struct FusedLoop {
    /// The right-hand side.
    pub r0: Vector,
    pub x: Vector,
    pub r: Vector,
    pub p: Vector,
    pub v: Vector,
    pub t: Vector,
    pub z: Vector,
}

impl FusedLoop {
    pub fn new(engine: &Engine) -> Result<Self> {
        Ok(Self {
            r0: engine.vector()?,
            x: engine.vector()?,
            r: engine.vector()?,
            p: engine.vector()?,
            v: engine.vector()?,
            t: engine.vector()?,
            z: engine.vector()?,
        })
    }

    /// Solves `A x = r0` from zero.
    pub fn solve(
        &self,
        engine: &mut Engine,
        matrix: &GpuMatrix,
        preconditioner: &impl Queued,
        stop: Stop,
        progress: &mut Progress,
    ) -> Result<Run> {
        let mut first = State::new();
        first.goal = stop.residual;
        first.half_step_limit = stop.half_steps.try_into().unwrap_or(u32::MAX);
        let run = |engine: &mut Engine| self.run(engine, matrix, preconditioner, progress);
        Ok(engine.attempt(first, run)?.0)
    }

    /// One attempt at that. It returns early after a time-out, which the state records.
    pub fn run(
        &self,
        engine: &mut Engine,
        matrix: &GpuMatrix,
        preconditioner: &impl Queued,
        progress: &mut Progress,
    ) -> Result<Run> {
        let (length, groups) = (engine.length() as u64, engine.vector_groups());
        let Self { r0, x, r, p, .. } = self;
        // SAFETY: these are `start`'s parameters, each vector has that length, and `partials` has a
        // pair for each group.
        unsafe {
            engine.run(
                &engine.kernels.start,
                groups,
                &[r0, x, r, p, &length, &matrix.partials],
            )
        }?;
        decide(engine, matrix, 0, After::Start)?;

        // The next iteration is queued before this one's report is awaited, so the device never
        // idles. After the end its kernels do nothing, which is not cheap with a launch per level.
        let ahead = usize::from(engine.is_sync_free());
        let (mut history, mut cancelled) = (Vec::new(), false);
        let (mut queued, mut seen) = (0, 0);
        let end = loop {
            while !cancelled && queued <= seen + ahead {
                self.iteration(engine, matrix, preconditioner)?;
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
        Ok(Run::new(end, history))
    }

    fn iteration(
        &self,
        engine: &Engine,
        matrix: &GpuMatrix,
        preconditioner: &impl Queued,
    ) -> Result<()> {
        let (kernels, state, partials) = (&engine.kernels, &engine.state, &matrix.partials);
        let (length, groups) = (engine.length() as u64, engine.vector_groups());
        let Self {
            r0, x, r, p, v, t, ..
        } = self;
        for (second, [direction, w, u]) in (0u32..).zip([[p, v, r0], [r, t, r]]) {
            let z = preconditioner.queue(engine, direction, &self.z)?;
            matrix.product(engine, [z, w, u])?;
            decide(engine, matrix, second, After::Product)?;
            // SAFETY: these are `advance`'s parameters, and as large as `start`'s.
            unsafe {
                engine.run(
                    &kernels.advance,
                    groups,
                    &[state, &second, z, w, r0, x, r, &length, partials],
                )
            }?;
            decide(engine, matrix, second, After::Advance)?;
        }
        // SAFETY: these are `redirect`'s parameters, and each vector has that length.
        unsafe { engine.run(&kernels.redirect, groups, &[state, r, v, p, &length]) }
    }
}

fn decide(engine: &Engine, matrix: &GpuMatrix, second: u32, after: After) -> Result<()> {
    let count = match after {
        After::Product => matrix.schedule.groups(),
        After::Start | After::Advance => engine.vector_groups(),
    };
    let (after, count) = (after as u32, count as u32);
    // SAFETY: these are `decide`'s parameters, and `partials` has a pair for each of `count`.
    unsafe {
        engine.run(
            &engine.kernels.decide,
            1,
            &[&engine.state, &second, &after, &matrix.partials, &count],
        )
    }
}
