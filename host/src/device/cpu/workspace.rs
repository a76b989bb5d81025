//! The vectors of BiCGStab's fused steps, and a task's part of them.

use std::array::from_fn;
use std::ops::Range;

use super::buffer::{Buffer, View};
use super::kernels::SweepFn;
use super::layout::Layout;
use super::rows::Rows;
use super::sweep::Operands;
use crate::error::Result;
use crate::sparse::real::Real;

#[derive(Clone, Copy)]
pub enum Vector {
    X,
    /// `r`, or `s` between the half steps.
    R,
    R0,
    /// The latest `M^-1 p` or `M^-1 s`.
    Z,
    /// The latest product: `v` or `t`.
    V,
    RSwept,
    PSwept,
    VSwept,
    TSwept,
}
use Vector::*;

/// Room for every [`Vector`].
pub struct Workspace<T = f64> {
    values: Buffer<T>,
    length: usize,
    stride: usize,
}

impl<T: Real> Workspace<T> {
    pub fn new(length: usize) -> Result<Self> {
        // Vectors start at different places in a page, or they would share their cache sets.
        let stride = ((length * size_of::<T>()).next_multiple_of(4096) + 448) / size_of::<T>();
        Ok(Self {
            values: Buffer::new(stride * (TSwept as usize + 1))?,
            length,
            stride,
        })
    }

    /// The input and the result of a half step's product, which are free between runs.
    pub fn scratch(&mut self) -> [&mut [T]; 2] {
        self.whole([Z, V])
    }

    pub fn whole<const N: usize>(&mut self, vectors: [Vector; N]) -> [&mut [T]; N] {
        let parts = vectors.map(|vector| vector as usize * self.stride);
        let parts = parts.map(|start| start..start + self.length);
        (self.values.values_mut().get_disjoint_mut(parts)).expect("the vectors lie apart")
    }

    #[inline(always)]
    pub fn view(&self, vector: Vector) -> View<'_, T> {
        let start = vector as usize * self.stride;
        self.values.view().part(start..start + self.length)
    }
}

/// One task of a pass, which owns its rows of every vector.
pub struct Task<'a, T> {
    pub layout: &'a Layout,
    pub order: &'a Rows,
    pub workspace: &'a Workspace<T>,
    pub rows: Range<usize>,
}

impl<T: Real> Task<'_, T> {
    #[inline(always)]
    pub fn parts<const N: usize>(&mut self, vectors: [Vector; N]) -> [&mut [T]; N] {
        let named = vectors
            .iter()
            .fold(0, |set, &name| set | 1_u32 << name as u32);
        assert_eq!(named.count_ones() as usize, N);
        let span = self.order.span(&self.rows);
        // SAFETY: the vectors differ, and the task owns these rows. Other tasks read them only
        // in a sweep: of its solution after this task, and of its input, which no task changes.
        from_fn(|i| unsafe { self.workspace.view(vectors[i]).slice(span.clone()) })
    }

    /// # Safety
    /// The pass flows the kernel's way.
    #[inline(always)]
    pub unsafe fn sweep(&mut self, kernel: SweepFn<T>, solved: Vector) {
        let operands = Operands {
            solved: self.workspace.view(solved),
            input: self.workspace.view(Z),
            product: self.workspace.view(V),
        };
        // SAFETY: the engine chose the kernel for this layout, and the flow makes final what it reads.
        unsafe { kernel(self.layout, self.rows.clone(), operands) }
    }
}
