//! A hierarchy and its cycle on the device.

use super::indices::{Indices, Sparse};
use super::program::{Kernels, run};
use crate::device::gpu::engine::Engine;
use crate::device::gpu::slices::NONE;
use crate::device::opencl::{Buffer, Queue};
use crate::error::Result;
use crate::method::multigrid::{Cycle, Hierarchy, Smoothing};

pub struct Levels {
    pub indices: Buffer<u32>,
    /// With room for a second dense matrix at its end.
    pub pool: Buffer<f64>,
    /// Each level's, and then the coarsest.
    pub matrices: Vec<Sparse>,
    levels: Vec<Level>,
    /// Where the coarsest level's inverse begins in the pool, and the second dense matrix.
    dense: [u32; 2],
    /// The cycle's products, with where each writes.
    products: Vec<(Sparse, u32)>,
    /// Their values, and where the positions of those in the pool begin among the indices.
    values: (Buffer<f64>, u32),
    pub work: Buffer<f64>,
    /// Where the cycle's answer begins in the work vector.
    pub answer: u32,
}

/// As [`crate::method::multigrid`] names the parts.
struct Level {
    smoothing: Smoothing,
    prolongation: Sparse,
    restriction: Sparse,
    product: Sparse,
    slots: u32,
    mirrors: u32,
    smoother: u32,
    boost: f64,
    remainder: u32,
}

impl Levels {
    pub fn new(queue: &Queue, hierarchy: &Hierarchy) -> Result<Self> {
        let (mut indices, mut matrices, mut levels) = (Indices::default(), Vec::new(), Vec::new());
        for level in &hierarchy.levels {
            let at = level.places;
            matrices.push(indices.matrix(&level.matrix, at.matrix)?);
            levels.push(Level {
                smoothing: level.smoothing,
                prolongation: indices.matrix(&level.prolongation, at.prolongation)?,
                restriction: indices.matrix(&level.restriction, at.prolongation)?,
                product: indices.matrix(&level.product, at.product)?,
                slots: indices.array(&level.slots)?,
                mirrors: indices.array(&level.mirrors)?,
                boost: level.boost(),
                smoother: at.smoother as u32,
                remainder: at.remainder as u32,
            });
        }
        let [coarsest, inverse, end] = hierarchy.coarsest_places();
        matrices.push(indices.matrix(&hierarchy.coarsest, coarsest)?);

        let (cycle, sources, mut count) = (Cycle::new(hierarchy)?, indices.0.len() as u32, 0);
        for product in &cycle.products {
            indices.array(&product.sources)?;
        }
        let mut products = Vec::new();
        for product in &cycle.products {
            products.push((indices.matrix(&product.links, count)?, product.start as u32));
            count += product.links.len();
        }
        Ok(Self {
            indices: queue.buffer_of(&indices.0)?,
            pool: queue.buffer(end + (end - inverse))?,
            values: (queue.buffer(count)?, sources),
            work: queue.buffer(cycle.length)?,
            answer: cycle.answer().start as u32,
            dense: [inverse as u32, end as u32],
            matrices,
            levels,
            products,
        })
    }

    pub fn free(self, queue: &Queue) {
        queue.free(self.indices);
        ([self.pool, self.values.0, self.work].into_iter()).for_each(|it| queue.free(it));
    }

    /// Queues all values that follow from the finest matrix's. A bad pivot goes into the state.
    pub fn refresh(&self, engine: &Engine, kernels: &Kernels) -> Result<()> {
        for (level, pair) in self.levels.iter().zip(self.matrices.windows(2)) {
            self.refresh_level(engine, kernels, level, [pair[0], pair[1]])?;
        }
        let (indices, pool, a) = (&self.indices, &self.pool, &self.matrices[self.levels.len()]);
        // The steps go back and forth, and the last must end in the inverse's place.
        let after = |steps: u32| self.dense[(a.rows - steps) as usize % 2];
        let (entries, (values, sources)) = (a.rows.pow(2) as usize, &self.values);
        // SAFETY: these are the kernels' parameters. The pool has both dense matrices, and there is
        // a source for each value.
        unsafe {
            run(
                engine,
                &kernels.spread,
                entries,
                &[indices, pool, a, &after(0)],
            )?;
            for step in 0..a.rows {
                let (from, to) = (&after(step), &after(step + 1));
                run(
                    engine,
                    &kernels.eliminate,
                    entries,
                    &[&engine.state, indices, pool, a, &step, from, to],
                )?;
            }
            let count = &(values.len() as u32);
            run(
                engine,
                &kernels.gather,
                values.len(),
                &[indices, pool, sources, count, values],
            )
        }
    }

    fn refresh_level(
        &self,
        engine: &Engine,
        kernels: &Kernels,
        level: &Level,
        [a, coarse]: [Sparse; 2],
    ) -> Result<()> {
        let (indices, pool) = (&self.indices, &self.pool);
        let (p, ap, m) = (&level.prolongation, &level.product, &level.smoother);
        let (restriction, mirrors) = (&level.restriction, &level.mirrors);
        // SAFETY: these are the kernels' parameters, and all was laid out from one hierarchy.
        unsafe {
            run(
                engine,
                &kernels.smooth,
                a.rows as usize,
                &[indices, pool, &a, p, &level.slots, m, &level.boost],
            )?;
            run(
                engine,
                &kernels.galerkin,
                ap.items(),
                &[indices, pool, &a, &NONE, p, ap],
            )?;
            run(
                engine,
                &kernels.galerkin,
                coarse.items(),
                &[indices, pool, restriction, mirrors, ap, &coarse],
            )?;
            if level.smoothing == Smoothing::Both {
                run(
                    engine,
                    &kernels.smooth_after,
                    ap.items(),
                    &[indices, pool, ap, p, m],
                )?;
                run(
                    engine,
                    &kernels.smooth_before,
                    a.items(),
                    &[indices, pool, &a, m, &level.remainder],
                )?;
            }
        }
        Ok(())
    }

    /// Queues the answer to the right-hand side at the start of the work vector.
    pub fn cycle(&self, engine: &Engine, kernels: &Kernels) -> Result<()> {
        let (state, indices, values) = (&engine.state, &self.indices, &self.values.0);
        // SAFETY: these are `cycle`'s parameters, and all was laid out from one cycle.
        self.products.iter().try_for_each(|(matrix, start)| unsafe {
            run(
                engine,
                &kernels.cycle,
                matrix.items(),
                &[state, indices, values, matrix, &self.work, start],
            )
        })
    }
}
