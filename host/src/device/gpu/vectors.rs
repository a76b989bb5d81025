//! Linear combinations and dot products of vectors on the device.

use std::array::from_fn;

use super::engine::{Engine, Vector};
use crate::device::opencl::{Buffer, Pinned};
use crate::error::Result;

/// The other vectors that one launch takes.
const WIDTH: usize = 4;
/// The most dot products that come back together.
const BATCH: usize = 16 * WIDTH;

/// `y = keep y + sum of factor x`. If `keep` is 0, `y` is not read.
pub fn combine(
    engine: &Engine,
    y: &Vector,
    mut keep: f64,
    mut terms: &[(f64, &Vector)],
) -> Result<()> {
    loop {
        let factors: [f64; WIDTH] = from_fn(|at| terms.get(at).map_or(0.0, |term| term.0));
        let [a, b, c, d] = from_fn(|at| terms.get(at).map(|term| term.1));
        let length = engine.length() as u64;
        // SAFETY: these are `combine`'s parameters, and each vector has that length.
        unsafe {
            engine.run(
                &engine.kernels.combine,
                engine.vector_groups(),
                &[y, &keep, &factors, &a, &b, &c, &d, &length],
            )
        }?;
        match terms.get(WIDTH..) {
            Some(rest @ [_, ..]) => (keep, terms) = (1.0, rest),
            _ => return Ok(()),
        }
    }
}

/// Room for a batch of dot products.
pub struct Dots {
    partials: Buffer<f64>,
    totals: Totals,
}

impl Dots {
    pub fn new(engine: &Engine) -> Result<Self> {
        Ok(Self {
            partials: engine.queue.buffer(BATCH * engine.vector_groups())?,
            totals: Totals::new(engine)?,
        })
    }

    /// The dot product of `x` with each of `others`.
    pub fn compute(&mut self, engine: &Engine, x: &Vector, others: &[&Vector]) -> Result<Vec<f64>> {
        let (length, groups) = (engine.length() as u64, engine.vector_groups());
        let mut products = Vec::with_capacity(others.len());
        for batch in others.chunks(BATCH) {
            for (pair, vectors) in (0_u32..).step_by(WIDTH / 2).zip(batch.chunks(WIDTH)) {
                let [a, b, c, d] = from_fn(|at| vectors.get(at).copied());
                // SAFETY: these are `dots`'s parameters, each vector has that length, and
                // `partials` has a row of `groups` pairs for each pair of a batch.
                unsafe {
                    engine.run(
                        &engine.kernels.dots,
                        groups,
                        &[x, &a, &b, &c, &d, &length, &self.partials, &pair],
                    )
                }?;
            }
            products.extend(
                self.totals
                    .of(engine, &self.partials, groups, batch.len())?,
            );
        }
        Ok(products)
    }
}

/// Room for sums on their way to the host.
pub struct Totals {
    sums: Buffer<f64>,
    fetched: Pinned<f64>,
}

impl Totals {
    pub fn new(engine: &Engine) -> Result<Self> {
        Ok(Self {
            sums: engine.queue.buffer(BATCH)?,
            fetched: Pinned::new(&engine.queue, BATCH)?,
        })
    }

    /// The first `count` sums, of which `partials` has a row of `groups` pairs for each pair.
    pub fn of(
        &mut self,
        engine: &Engine,
        partials: &Buffer<f64>,
        groups: usize,
        count: usize,
    ) -> Result<&[f64]> {
        let pairs = count.div_ceil(2);
        assert!(count <= BATCH && 2 * pairs * groups <= partials.len());
        // SAFETY: these are `totals`'s parameters, with a group for each row.
        unsafe {
            engine.run(
                &engine.kernels.totals,
                pairs,
                &[partials, &(groups as u32), &self.sums],
            )
        }?;
        self.fetched.fetch(&self.sums, 0, count)?;
        Ok(&self.fetched.wait()?[..count])
    }
}
