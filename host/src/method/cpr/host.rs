//! The first stage with its values on the host, and in plain loops.

use std::sync::Arc;

use super::weights::{Cells, Weighted, dot};
use super::wells::WellTerms;
use crate::error::Result;
use crate::method::multigrid::{Cycle, Hierarchy, Workers};
use crate::sparse::memory;
use crate::sparse::pages::Pages;

pub struct HostStage {
    pub cells: Arc<Cells>,
    pub index: usize,
    pub weighted: Weighted,
    pub wells: WellTerms,
    hierarchy: Option<Arc<Hierarchy>>,
    pub pool: Pages,
}

impl HostStage {
    pub fn new(cells: &Arc<Cells>) -> Result<Self> {
        Ok(Self {
            cells: cells.clone(),
            index: 0,
            weighted: Weighted::new(cells)?,
            wells: WellTerms::default(),
            hierarchy: None,
            pool: Pages::new(0)?,
        })
    }

    /// Takes the values, the pressure's index and the caller's weights.
    pub fn weigh(&mut self, given: (&[f64], usize, Option<&[f64]>), workers: &mut impl Workers) {
        self.index = given.1;
        self.weighted.take(&self.cells, given, workers);
    }

    /// Makes room for a hierarchy's values, and gives its cycle.
    pub fn adopt(&mut self, hierarchy: &Arc<Hierarchy>) -> Result<Cycle> {
        self.pool = Pages::new(hierarchy.pool_length())?;
        Cycle::new(self.hierarchy.insert(hierarchy.clone()))
    }

    pub fn coarsen(&mut self, wells: WellTerms, workers: &mut impl Workers) -> Result<()> {
        let hierarchy = self.hierarchy().clone();
        let pattern = hierarchy.finest();
        let values = &mut self.pool[..pattern.len()];
        (self.weighted).assemble(&self.cells, pattern, values, workers);
        wells.add_to(pattern, &self.weighted.weights, values);
        self.wells = wells;
        hierarchy.refresh(&mut self.pool, workers)
    }

    pub fn hierarchy(&self) -> &Arc<Hierarchy> {
        self.hierarchy.as_ref().expect("one was adopted")
    }

    /// The terms of `A E` with the wells: a row, a cell, and the column that links them.
    pub fn columns(&self) -> impl Iterator<Item = (usize, usize, &[f64])> {
        let (size, links) = (self.cells.block_size, &self.cells.links);
        let column = move |at: usize| &self.weighted.columns[at * size..][..size];
        let own = (0..links.rows()).flat_map(move |row| {
            (links.row(row)).map(move |at| (row, links.columns[at] as usize, column(at)))
        });
        own.chain(self.wells.with_columns(size))
    }

    /// As `CprDevice::first_stage`.
    pub fn apply(
        &self,
        cycle: &Cycle,
        r: &[f64],
        x1: &mut [f64],
        rest: Option<&mut [f64]>,
    ) -> Result<()> {
        let size = self.cells.block_size;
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
        for (row, cell, column) in self.columns() {
            let rest = rest[row * size..].iter_mut();
            (rest.zip(column)).for_each(|(rest, entry)| *rest -= entry * pressure[cell]);
        }
        Ok(())
    }
}
