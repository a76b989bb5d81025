//! The kernels, compiled for each block size, precision and instruction set.

use std::ops::Range;

use super::factor::factorise;
use super::job::LoadJob;
use super::layout::Layout;
use super::schedule::Flow;
#[cfg(target_arch = "x86_64")]
use super::simd::{Avx2, NarrowAvx2};
use super::simd::{Portable, Quad};
use super::sweep::{CORRECT, DIVIDE, DIVIDE_GIVEN, DOWN, FactorValue, Operands, SKIP, UP, sweep};
use crate::options::Precision;
use crate::sparse::matrix::block::with_block_size;

/// Does a task's rows.
///
/// # Safety
/// The layout has the block size and precision that the kernel was chosen for, and nothing writes it.
/// The caller owns the
/// rows in the vectors that are written, and the rows that they read are final.
pub type SweepFn<T = f64> = unsafe fn(&Layout, Range<usize>, Operands<T>);

/// The kernels for one block size, precision and processor.
pub struct Kernels {
    pub instruction_set: &'static str,
    /// Loads and factorises; its safety is that of [`factorise`].
    pub factorise: unsafe fn(&LoadJob, Range<usize>),
    /// The first half of `M^-1`, in the factors' precision.
    pub apply_lower: SweepFn,
    /// The same from `input`, in the caller's order.
    pub apply_lower_to_given: SweepFn,
    /// `apply_lower` with the matrix's blocks as they were given.
    pub solve_lower: SweepFn,
    /// The second half of `M^-1`.
    pub solve_upper: SweepFn,
    /// `solved = (D + U)^-1 solved` with `f64` blocks, as `solve_lower` is `(D + L)^-1` with them.
    pub substitute_upper: SweepFn,
    /// `product = upper input`.
    pub multiply_upper: SweepFn,
    /// `product += (lower + diagonal) input`.
    pub multiply_lower: SweepFn,
    /// `solve_upper`, and `multiply_upper` of its result.
    pub solve_multiply_upper: SweepFn,
    /// `multiply_lower`, and `solve_lower` from its result into `solved`.
    pub multiply_solve_lower: SweepFn,
    /// Those in which all is `f32`, for a layout that has it.
    pub rounded: HalfStep<f32>,
}

/// The kernels of BiCGStab's half steps, which all read the same blocks.
#[derive(Clone, Copy)]
pub struct HalfStep<T> {
    pub solve_lower: SweepFn<T>,
    /// As [`Kernels::solve_multiply_upper`].
    pub upper: SweepFn<T>,
    /// As [`Kernels::multiply_solve_lower`].
    pub lower: SweepFn<T>,
}

/// Defines `$table`, whose kernels are compiled with the given attributes.
macro_rules! instruction_set {
    ($table:ident, $name:literal, $quad:ty, $narrow:ty $(, #[$enable:meta])?) => {
        fn $table<const B: usize, F: FactorValue>() -> Kernels {
            $(#[$enable])?
            unsafe fn kernel<Q: Quad, const B: usize, M: FactorValue, F: FactorValue, const WAY: bool, const SOLVE: u8, const MULTIPLY: bool>(
                layout: &Layout,
                rows: Range<usize>,
                vectors: Operands<Q::Lane>,
            ) {
                // SAFETY: this is a `SweepFn`, from a table for this processor.
                unsafe { sweep::<Q, B, M, F, WAY, SOLVE, MULTIPLY>(layout, rows, vectors) }
            }
            $(#[$enable])?
            unsafe fn factor_kernel<const B: usize>(job: &LoadJob, rows: Range<usize>) {
                // SAFETY: the caller promises the same, and the table is for this processor.
                unsafe { factorise::<$quad, B>(job, rows) }
            }
            Kernels {
                factorise: factor_kernel::<B>,
                instruction_set: $name,
                apply_lower: kernel::<$quad, B, F, F, DOWN, DIVIDE, false>,
                solve_lower: kernel::<$quad, B, f64, F, DOWN, DIVIDE, false>,
                apply_lower_to_given: kernel::<$quad, B, F, F, DOWN, DIVIDE_GIVEN, false>,
                solve_upper: kernel::<$quad, B, F, F, UP, CORRECT, false>,
                substitute_upper: kernel::<$quad, B, f64, f64, UP, DIVIDE, false>,
                multiply_upper: kernel::<$quad, B, f64, f64, UP, SKIP, true>,
                multiply_lower: kernel::<$quad, B, f64, f64, DOWN, SKIP, true>,
                solve_multiply_upper: kernel::<$quad, B, f64, F, UP, CORRECT, true>,
                multiply_solve_lower: kernel::<$quad, B, f64, F, DOWN, DIVIDE, true>,
                rounded: HalfStep {
                    solve_lower: kernel::<$narrow, B, f32, f32, DOWN, DIVIDE, false>,
                    upper: kernel::<$narrow, B, f32, f32, UP, CORRECT, true>,
                    lower: kernel::<$narrow, B, f32, f32, DOWN, DIVIDE, true>,
                },
            }
        }
    };
}

instruction_set!(portable, "portable kernels", Portable<f64>, Portable<f32>);
#[cfg(target_arch = "x86_64")]
instruction_set!(avx2, "AVX2", Avx2, NarrowAvx2, #[target_feature(enable = "avx2,fma")]);

macro_rules! choose {
    ($table:ident, $block_size:expr, $precision:expr) => {
        with_block_size!($block_size, B => match $precision {
            Precision::F64 => $table::<B, f64>(),
            Precision::F32 => $table::<B, f32>(),
        })
    };
}

impl Kernels {
    /// The fastest for this processor.
    pub fn fastest(block_size: usize, precision: Precision) -> Self {
        #[cfg(target_arch = "x86_64")]
        if Avx2::detected() {
            return choose!(avx2, block_size, precision);
        }
        Self::portable(block_size, precision)
    }

    /// The two sweeps of `M^-1`, with their flows.
    pub fn preconditioner(&self) -> [(SweepFn, Flow); 2] {
        [(self.apply_lower, Flow::Down), (self.solve_upper, Flow::Up)]
    }

    /// Those that read the matrix as it was given.
    pub fn exact(&self) -> HalfStep<f64> {
        HalfStep {
            solve_lower: self.solve_lower,
            upper: self.solve_multiply_upper,
            lower: self.multiply_solve_lower,
        }
    }

    /// Those that run on any processor.
    pub fn portable(block_size: usize, precision: Precision) -> Self {
        choose!(portable, block_size, precision)
    }
}
