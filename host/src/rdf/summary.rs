//! What a file's arrays take, and how much of that is padding.

use ilufab_rdf::file::Layout;
use ilufab_rdf::native::{LaneSchedule, Plan, Values};
use ilufab_rdf::opm::{BLOCK, ENTRY, HEADER};
use ilufab_rdf::slot::Slot;
use serde::Serialize;

use super::file::{RdfFile, Schedule};
use crate::error::Result;
use crate::rdf::opm::{Buffers, Part};

/// The sizes of a file's buffers.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// `native` or `opm`.
    pub layout: &'static str,
    /// Scalar rows.
    pub rows: usize,
    /// The side of a block.
    pub block_size: usize,
    /// The block rows of each colour.
    #[serde(rename = "rowsPerColor")]
    pub rows_per_color: Vec<usize>,
    /// Each array.
    pub arrays: Vec<ArraySize>,
    /// Of a native file: whether the schedule described is its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schedule: Option<Schedule>,
    /// Of a native file: the slots of the lower, upper and product sweeps.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub slots: Option<[u32; 3]>,
}

/// The size of one array.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ArraySize {
    /// Its name, behind that of its matrix if it has one: `L.nnzValues`.
    pub name: String,
    /// All its bytes.
    pub bytes: usize,
    /// Those of them that are padding, or stand for idle slots.
    pub padding: usize,
}

impl ArraySize {
    /// Of `length` elements of type `T`, of which `used` are not padding.
    fn of<T>(part: Option<Part>, name: &str, length: usize, used: usize) -> Self {
        Self {
            name: part.map_or(name.into(), |part| format!("{part:?}.{name}")),
            bytes: length * size_of::<T>(),
            padding: (length - used) * size_of::<T>(),
        }
    }
}

impl RdfFile {
    /// Sizes the buffers.
    pub fn summary(&self) -> Result<Summary> {
        let (rows, block_size) = (self.scalar_rows(), self.file.block_size());
        Ok(match &self.file.layout {
            Layout::Native(native) => {
                let options = self.options()?;
                let (plan, values, schedule) = self.scheduled(&options)?;
                let colors = plan.placement.color_sizes.chunks(options.config.lanes);
                let sum = |sizes: &[u32]| sizes.iter().map(|&size| size as usize).sum();
                let off_diagonal = |sweep: usize| {
                    let places = native.blocks.places[sweep].iter();
                    places
                        .filter(|[row, column]| sweep == 2 || row != column)
                        .count()
                };
                Summary {
                    layout: "native",
                    rows,
                    block_size,
                    rows_per_color: colors.map(sum).collect(),
                    arrays: native_arrays(&plan, &values, [0, 1, 2].map(off_diagonal)),
                    schedule: Some(schedule),
                    slots: Some(plan.sweeps().map(|sweep| sweep.slots)),
                }
            }
            Layout::Opm { limits, buffers } => {
                let rows_per_color = buffers.validate(limits)?;
                Summary {
                    layout: "opm",
                    rows,
                    block_size,
                    arrays: opm_arrays(buffers, rows, rows_per_color.len()),
                    rows_per_color,
                    schedule: None,
                    slots: None,
                }
            }
        })
    }
}

fn native_arrays(plan: &Plan, values: &Values, blocks: [usize; 3]) -> Vec<ArraySize> {
    let (colors, pivots) = (plan.placement.color_sizes.len(), values.block_diag.len());
    let mut arrays = vec![ArraySize::of::<u32>(None, "colorSizes", colors, colors)];
    let parts = [Part::L, Part::U, Part::A].map(Some);
    for ((part, sweep), blocks) in parts.into_iter().zip(plan.sweeps()).zip(blocks) {
        let sum = |each: fn(&LaneSchedule) -> usize| sweep.lanes.iter().map(each).sum::<usize>();
        let gathers = sum(|lane| lane.p_indices_addr.len());
        let words = sum(|lane| lane.nr_offsets.len());
        let busy = sum(|lane| {
            let words = lane.slot_stream().take(lane.nr_offsets.len());
            words
                .filter(|&word| Slot::decode(word, 0) != Slot::default())
                .count()
        });
        let scalars = blocks * (values.block as usize).pow(2);
        arrays.extend([
            ArraySize::of::<u32>(part, "PIndicesAddr", gathers, gathers),
            ArraySize::of::<f64>(part, "nnzValues", scalars, scalars),
            ArraySize::of::<u32>(part, "colIndices", words, busy),
            ArraySize::of::<u32>(part, "NROffsets", words, busy),
        ]);
    }
    arrays.push(ArraySize::of::<f64>(None, "blockDiag", pivots, pivots));
    arrays
}

fn opm_arrays(buffers: &Buffers, rows: usize, colors: usize) -> Vec<ArraySize> {
    let mut arrays = Vec::new();
    for part in Part::ALL {
        let (stream, part) = (buffers.stream(part), Some(part));
        let table = HEADER + ENTRY * colors;
        let entries = stream.color_sizes[HEADER..table].as_chunks::<ENTRY>().0;
        let columns = entries
            .iter()
            .map(|&[_, _, columns, _]| columns as usize)
            .sum();
        let kept = stream
            .nnz_values
            .iter()
            .filter(|&&value| value != 0.0)
            .count();
        arrays.extend([
            ArraySize::of::<i32>(part, "colorSizes", stream.color_sizes.len(), table),
            ArraySize::of::<i32>(part, "PIndicesAddr", stream.p_indices_addr.len(), columns),
            ArraySize::of::<f64>(part, "nnzValues", stream.nnz_values.len(), kept),
            ArraySize::of::<i16>(part, "colIndices", stream.col_indices.len(), kept),
            ArraySize::of::<u8>(part, "NROffsets", stream.nr_offsets.len(), kept),
        ]);
    }
    let pivots = buffers.block_diag.len();
    arrays.push(ArraySize::of::<f64>(
        None,
        "blockDiag",
        pivots,
        rows * BLOCK,
    ));
    arrays
}
