//! The first stage with its values on the host, and in plain loops.

use std::sync::Arc;

use super::device::Weighing;
use super::weights::{Cells, Weighted, dot};
use super::wells::WellTerms;
use crate::error::Result;
use crate::method::device::Device;
use crate::method::multigrid::{Cycle, Hierarchy, Workers};
use crate::sparse::memory;

pub struct HostStage {
    pub cells: Arc<Cells>,
    pub index: usize,
    pub weighted: Weighted,
    pub wells: WellTerms,
    hierarchy: Option<Arc<Hierarchy>>,
    pub pool: Vec<f64>,
}

impl HostStage {
    pub fn new(cells: &Arc<Cells>) -> Result<Self> {
        Ok(Self {
            cells: cells.clone(),
            index: 0,
            weighted: Weighted::new(cells)?,
            wells: WellTerms::default(),
            hierarchy: None,
            pool: Vec::new(),
        })
    }

    pub fn weigh<D: Device>(&mut self, it: Weighing<D>, workers: &mut impl Workers) {
        self.index = it.index;
        (self.weighted).take(&self.cells, (it.values, it.index, it.weights), workers);
    }

    /// Makes room for a hierarchy's values, and gives its cycle.
    pub fn adopt(&mut self, hierarchy: &Arc<Hierarchy>) -> Result<Cycle> {
        self.pool = memory::zeros(hierarchy.pool_length())?;
        Cycle::new(self.hierarchy.insert(hierarchy.clone()))
    }

    pub fn coarsen(&mut self, wells: WellTerms, workers: &mut impl Workers) -> Result<()> {
        let hierarchy = self.hierarchy.as_ref().expect("one was adopted");
        let pattern = hierarchy.finest();
        let values = &mut self.pool[..pattern.len()];
        (self.weighted).assemble(&self.cells, pattern, values, workers);
        wells.add_to(pattern, &self.weighted.weights, values);
        self.wells = wells;
        hierarchy.refresh(&mut self.pool, workers)
    }

    /// As [`CprDevice::first_stage`](super::CprDevice::first_stage).
    pub fn apply(
        &self,
        cycle: &Cycle,
        r: &[f64],
        x1: &mut [f64],
        rest: Option<&mut [f64]>,
    ) -> Result<()> {
        let (size, links) = (self.cells.block_size, &self.cells.links);
        let mut work = memory::zeros(cycle.length)?;
        let cells = self.weighted.weights.chunks(size).zip(r.chunks(size));
        (work.iter_mut().zip(cells)).for_each(|(b, (weights, r))| *b = dot(weights, r));
        cycle.run(&self.pool, &mut work);
        let pressure = &work[cycle.answer()];
        x1.fill(0.0);
        (x1.chunks_mut(size).zip(pressure)).for_each(|(x, &it)| x[self.index] = it);
        let Some(rest) = rest else {
            return Ok(());
        };
        rest.copy_from_slice(r);
        let column = |at: usize| &self.weighted.columns[at * size..][..size];
        let own = (0..links.rows()).flat_map(|row| {
            (links.row(row)).map(move |at| (row, links.columns[at] as usize, column(at)))
        });
        for (row, cell, column) in own.chain(self.wells.with_columns(size)) {
            let rest = rest[row * size..].iter_mut();
            (rest.zip(column)).for_each(|(rest, entry)| *rest -= entry * pressure[cell]);
        }
        Ok(())
    }
}
