//! Many patterns in one buffer.

use opencl3::error_codes::ClError;

use crate::device::gpu::slices::LANES;
use crate::device::opencl::{Argument, Kernel};
use crate::error::Result;
use crate::method::multigrid::Links;
use crate::sparse::matrix::check_count;
use crate::sparse::memory;

/// About so many of a row's entries go to each of its items.
const ENTRIES_PER_LANE: usize = 3;

/// `Sparse` in `multigrid.cl`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Sparse {
    pub rows: u32,
    lanes: u32,
    starts: u32,
    columns: u32,
    values: u32,
}

impl Sparse {
    /// The items of a kernel that shares out its rows' entries.
    pub fn items(&self) -> usize {
        self.rows as usize * self.lanes as usize
    }
}

impl Argument for Sparse {
    unsafe fn bind(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
        // SAFETY: the caller vouches for the type.
        unsafe { kernel.set_arg(index, self) }
    }
}

#[derive(Default)]
pub struct Indices(pub Vec<u32>);

impl Indices {
    /// Appends an array, and tells where it begins.
    pub fn array(&mut self, array: &[u32]) -> Result<u32> {
        let start = self.0.len();
        check_count("indices of the multigrid levels", start + array.len())?;
        memory::reserve(&mut self.0, array.len())?;
        self.0.extend(array);
        Ok(start as u32)
    }

    /// Appends the pattern of a matrix whose values begin at `values`.
    pub fn matrix(&mut self, links: &Links, values: usize) -> Result<Sparse> {
        self.rows(&links.starts, &links.columns, values)
    }

    /// The same, from compressed rows.
    pub fn rows(&mut self, starts: &[u32], columns: &[u32], values: usize) -> Result<Sparse> {
        let rows = starts.len() - 1;
        let lanes = (columns.len() / rows / ENTRIES_PER_LANE).next_power_of_two();
        Ok(Sparse {
            rows: rows as u32,
            lanes: lanes.min(LANES) as u32,
            starts: self.array(starts)?,
            columns: self.array(columns)?,
            values: values as u32,
        })
    }
}
