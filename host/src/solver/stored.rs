//! An RDF file on a back end: its preconditioner, or its order and schedule for new values.

use std::sync::Arc;
use std::time::Instant;

use ilufab_rdf::file::{Layout, Native};

use super::analysis::Analysis;
use super::target::{Target, connect};
use crate::device::accelerator::Accelerator;
use crate::device::fpga::{StoredPlan, Transport};
use crate::device::shape::Shape;
use crate::error::{Error, Result};
use crate::options::{BackendKind, Options};
use crate::rdf::{Applied, RdfFile, Schedule, check_config};
use crate::sparse::arrangement::Arrangement;
use crate::sparse::matrix::Pattern;

impl RdfFile {
    /// Applies the file's preconditioner to `r` on the `sim`, `fpga` or `reference` back end.
    /// A native file runs only on its own configuration: see [`Self::options`].
    pub fn apply(&self, r: &[f64], options: &Options) -> Result<Applied> {
        match options.backend == BackendKind::Reference {
            true => self.apply_on_host(r, options),
            false => self.apply_with_transport(r, options, connect(options)?),
        }
    }

    /// [`Analysis::new`], with a native file's order and, on the hardware, its schedule.
    /// Another pattern, ordering or configuration than [the file's](Self::options) is refused.
    pub fn analysis(
        &self,
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
    ) -> Result<(Analysis, Schedule)> {
        self.analysis_on(Target::new(options)?, pattern, block_size, options)
    }

    /// [`Self::analysis`], on the hardware that `transport` reaches.
    pub fn analysis_with_transport(
        &self,
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
        transport: Box<dyn Transport>,
    ) -> Result<(Analysis, Schedule)> {
        self.analysis_on(Target::Hardware(transport), pattern, block_size, options)
    }

    /// [`Self::analysis`], on a target that is already open.
    #[doc(hidden)]
    pub fn analysis_on(
        &self,
        target: Target,
        pattern: &Arc<Pattern>,
        block_size: usize,
        options: &Options,
    ) -> Result<(Analysis, Schedule)> {
        let start = Instant::now();
        let native = self.as_plan(options)?;
        let Target::Hardware(transport) = target else {
            let arrangement = self.arrange(native, pattern, block_size)?;
            let analysis = Analysis::arranged(target, arrangement, None, options)?;
            return Ok((analysis.begun_at(start), Schedule::Unused));
        };
        check_config(native, &options.config)?;
        let arrangement = self.arrange(native, pattern, block_size)?;
        let (shape, plan) = (
            Shape::new(arrangement.pattern().clone(), block_size),
            native.plan(),
        );
        let stored = plan.as_ref().map(|plan| StoredPlan {
            plan,
            is_required: false,
        });
        let backend = Accelerator::open(&shape, options, transport, stored)?;
        let schedule = match backend.runs_stored_plan() {
            true => Schedule::Stored,
            false => Schedule::Renewed,
        };
        let analysis = Analysis::from_parts(arrangement, Box::new(backend), options)?;
        Ok((analysis.begun_at(start), schedule))
    }

    fn as_plan(&self, options: &Options) -> Result<&Native> {
        options.check()?;
        let Layout::Native(native) = &self.file.layout else {
            return Err(Error::Unsupported(
                "OPM's layout keeps neither a schedule nor the whole pattern, so it is no plan; \
                 encode the matrix in the native layout"
                    .into(),
            ));
        };
        if native.ordering != options.ordering.to_string() {
            return Err(Error::Unsupported(format!(
                "the plan has the ordering {:?}, not \"{}\"",
                native.ordering, options.ordering
            )));
        }
        Ok(native)
    }

    fn arrange(&self, native: &Native, pattern: &Arc<Pattern>, side: usize) -> Result<Arrangement> {
        let refuse = |difference: String| {
            let message = format!("the plan is for another pattern: {difference}");
            Err(Error::Unsupported(message))
        };
        let from_order = self.permutation().old_of_new();
        let (rows, own_side) = (from_order.len(), self.file.block_size());
        if (rows, own_side) != (pattern.rows(), side) {
            return refuse(format!(
                "it has {rows} block rows at block size {own_side}, and the matrix {} at block \
                 size {side}",
                pattern.rows()
            ));
        }
        let permutation = (!from_order.is_sorted()).then(|| self.permutation().clone());
        let arrangement = Arrangement::with_permutation(pattern, side, permutation)?;
        let found = arrangement.pattern();
        let places = native.blocks.places[2].iter().map(|&place| place.into());
        let planned = Pattern::from_entries(rows, places)?;
        match (0..rows).find(|&row| planned.row_columns(row) != found.row_columns(row)) {
            Some(row) => refuse(format!(
                "block row {} of the matrix has other blocks",
                from_order[row] + 1
            )),
            None => Ok(arrangement),
        }
    }
}
