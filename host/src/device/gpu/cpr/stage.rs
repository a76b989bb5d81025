//! The weights and the pressure's columns on the device, and the passes between cells and pressure.

use std::sync::Arc;

use super::indices::{Indices, Sparse};
use super::levels::Levels;
use super::program::{Kernels, run};
use crate::device::gpu::engine::{Engine, Vector};
use crate::device::opencl::{Buffer, Queue};
use crate::error::Result;
use crate::method::cpr::{Cells, Weighted, WellTerms};
use crate::method::multigrid::Hierarchy;
use crate::sparse::pages::Pages;

pub struct GpuStage {
    pub on_host: Arc<Cells>,
    kernels: Kernels,
    indices: Buffer<u32>,
    cells: Sparse,
    /// For each column, the positions of its blocks.
    by_column: Sparse,
    index: u32,
    /// Made when the caller first gives weights.
    given: Option<Buffer<f64>>,
    weights: Buffer<f64>,
    columns: Buffer<f64>,
    wells: Option<WellBuffers>,
    levels: Option<Levels>,
    /// What the fused loop's second stage takes.
    pub rest: Vector,
}

/// [`WellTerms`], with the links' rows and then their columns.
struct WellBuffers {
    links: Buffer<u32>,
    columns: Option<Buffer<f64>>,
    scalars: Buffer<f64>,
}

impl GpuStage {
    pub fn new(engine: &Engine, cells: &Arc<Cells>) -> Result<Self> {
        let mut indices = Indices::default();
        Ok(Self {
            on_host: cells.clone(),
            kernels: Kernels::new(engine)?,
            cells: indices.matrix(&cells.links, 0)?,
            by_column: indices.rows(&cells.column_starts, &cells.by_column, 0)?,
            indices: engine.queue.buffer_of(&indices.0)?,
            index: 0,
            given: None,
            weights: engine.queue.buffer(engine.length())?,
            columns: engine.queue.buffer(cells.links.len() * cells.block_size)?,
            wells: None,
            levels: None,
            rest: engine.vector()?,
        })
    }

    /// Queues the weights and the columns of a matrix on the cells' pattern.
    pub fn weigh(
        &mut self,
        engine: &mut Engine,
        values: &Buffer<f64>,
        index: usize,
        weights: Option<&[f64]>,
    ) -> Result<()> {
        assert!(
            values.len() == self.columns.len() * engine.block_size && index < engine.block_size
        );
        self.index = index as u32;
        if let Some(weights) = weights {
            let given = match &mut self.given {
                Some(given) => given,
                none => none.insert(engine.queue.buffer(weights.len())?),
            };
            engine.staging.upload(weights, given)?;
        }
        let given = &weights.and(self.given.as_ref());
        // SAFETY: these are `weigh`'s parameters, and all have the size of the cells' pattern.
        unsafe {
            run(
                engine,
                &self.kernels.weigh,
                engine.rows as usize,
                &[
                    &self.indices,
                    &self.cells,
                    &self.by_column,
                    values,
                    &self.index,
                    given,
                    &self.weights,
                    &self.columns,
                ],
            )
        }
    }

    pub fn fetch(&self, engine: &mut Engine) -> Result<Weighted> {
        let mut fetch = |buffer: &Buffer<f64>| {
            let mut values = Pages::new(buffer.len())?;
            (engine.staging.download(buffer, &mut values)).map(|()| values)
        };
        Ok(Weighted {
            weights: fetch(&self.weights)?,
            columns: fetch(&self.columns)?,
        })
    }

    pub fn adopt(&mut self, queue: &Queue, hierarchy: &Hierarchy) -> Result<()> {
        if let Some(earlier) = self.levels.take() {
            earlier.free(queue);
        }
        Levels::new(queue, hierarchy).map(|levels| self.levels = Some(levels))
    }

    pub fn set_wells(&mut self, queue: &Queue, terms: &WellTerms) -> Result<()> {
        if let Some(earlier) = self.wells.take() {
            queue.free(earlier.links);
            (earlier.columns.into_iter().chain([earlier.scalars])).for_each(|it| queue.free(it));
        }
        if !terms.links.is_empty() {
            let (rows, columns): (Vec<_>, Vec<_>) = terms.links.iter().copied().unzip();
            let has_columns = !terms.columns.is_empty();
            self.wells = Some(WellBuffers {
                links: queue.buffer_of(&[rows, columns].concat())?,
                columns: has_columns
                    .then(|| queue.buffer_of(&terms.columns))
                    .transpose()?,
                scalars: queue.buffer_of(&terms.scalars)?,
            });
        }
        Ok(())
    }

    fn levels(&self) -> &Levels {
        self.levels.as_ref().expect("a hierarchy was adopted")
    }

    /// The kernels' `WELL_PARAMETERS`.
    fn wells(&self) -> (u32, Option<&Buffer<u32>>, Option<&Buffer<f64>>) {
        self.wells.as_ref().map_or((0, None, None), |it| {
            (
                it.scalars.len() as u32,
                Some(&it.links),
                it.columns.as_ref(),
            )
        })
    }

    /// Queues the pressure matrix, and all the hierarchy's values.
    pub fn coarsen(&self, engine: &Engine) -> Result<()> {
        let (levels, (count, links, columns)) = (self.levels(), &self.wells());
        let scalars = &self.wells.as_ref().map(|it| &it.scalars);
        // SAFETY: these are `assemble`'s parameters, and the finest pattern has the links of the
        // cells and of the wells.
        unsafe {
            run(
                engine,
                &self.kernels.assemble,
                engine.rows as usize,
                &[
                    &self.indices,
                    &self.cells,
                    &self.weights,
                    &self.columns,
                    count,
                    links,
                    columns,
                    scalars,
                    &levels.indices,
                    &levels.pool,
                    &levels.matrices[0],
                ],
            )
        }?;
        levels.refresh(engine, &self.kernels)
    }

    /// Queues the cycle on `W r`, and `rest = r - A x1`.
    pub fn solve_pressure(&self, engine: &Engine, r: &Vector, rest: Option<&Vector>) -> Result<()> {
        let (levels, (count, links, columns)) = (self.levels(), &self.wells());
        let (state, order, rows) = (&engine.state, &engine.old_of_new, engine.rows as usize);
        // SAFETY: these are the kernels' parameters. The work vector begins with a value for each
        // cell, and so does its answer.
        unsafe {
            run(
                engine,
                &self.kernels.to_pressure,
                rows,
                &[state, order, &engine.rows, &self.weights, r, &levels.work],
            )?;
            levels.cycle(engine, &self.kernels)?;
            rest.map_or(Ok(()), |rest| {
                run(
                    engine,
                    &self.kernels.subtract_pressure,
                    rows,
                    &[
                        state,
                        order,
                        &self.indices,
                        &self.cells,
                        &self.columns,
                        count,
                        links,
                        columns,
                        &levels.work,
                        &levels.answer,
                        r,
                        rest,
                    ],
                )
            })
        }
    }

    /// Queues `z += x1` for the latest pressure, or without `keep`, `z = x1`.
    pub fn add_pressure(&self, engine: &Engine, z: &Vector, keep: bool) -> Result<()> {
        let (levels, keep) = (self.levels(), &u32::from(keep));
        // SAFETY: these are `add_pressure`'s parameters, as large as in `solve_pressure`.
        unsafe {
            run(
                engine,
                &self.kernels.add_pressure,
                engine.rows as usize,
                &[
                    &engine.state,
                    &engine.old_of_new,
                    &engine.rows,
                    &self.index,
                    &levels.work,
                    &levels.answer,
                    keep,
                    z,
                ],
            )
        }
    }
}
