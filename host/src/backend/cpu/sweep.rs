//! The one kernel: a walk over a triangle that substitutes, multiplies, or does both at once.

use std::ops::Range;

use super::buffer::{Buffer, View};
use super::layout::{Layout, Row, Stream};
#[cfg(target_arch = "x86_64")]
use super::simd::Avx2;
use super::simd::{Column, Portable, Quad, Stored};
use crate::Precision;
use crate::matrix::block::with_block_size;

/// How far ahead of the blocks in use their stream is fetched, in bytes.
const PREFETCH: usize = 2048;

/// The vectors of a sweep, each of [`Layout::scalars`] values.
#[derive(Clone, Copy)]
pub struct Operands<'a> {
    /// Holds a substitution's right-hand side, and then its solution.
    pub solved: View<'a>,
    /// What the matrix multiplies.
    pub input: View<'a>,
    /// Takes the product: an upward sweep sets it, and a downward sweep adds to it.
    pub product: View<'a>,
}

impl<'a> Operands<'a> {
    /// For a substitution alone.
    pub fn in_place(vector: View<'a>) -> Self {
        Self {
            solved: vector,
            input: vector,
            product: vector,
        }
    }
}

/// Does a task's rows.
///
/// # Safety
/// The layout has the block size and precision that the kernel was chosen for. The caller owns the
/// rows in the vectors that are written, and the rows that they read are final.
pub type Kernel = unsafe fn(&Layout, Range<usize>, Operands);

/// The kernels for one block size, precision and processor.
pub struct Kernels {
    pub instruction_set: &'static str,
    /// The first half of `M^-1`.
    pub solve_lower: Kernel,
    /// The second half of `M^-1`.
    pub solve_upper: Kernel,
    /// `solved = (D + U)^-1 solved` with `f64` blocks, as `solve_lower` is `(D + L)^-1` with them.
    pub substitute_upper: Kernel,
    /// `product = (diagonal + upper) input`.
    pub multiply_upper: Kernel,
    /// `product += lower input`.
    pub multiply_lower: Kernel,
    /// `solve_upper`, and `multiply_upper` of its result.
    pub solve_multiply_upper: Kernel,
    /// `multiply_lower`, and `solve_lower` from its result into `solved`.
    pub multiply_solve_lower: Kernel,
}

// How a substitution forms a row from its right-hand side `y` and the sum `s` over solved rows.
/// It does not.
const SKIP: u8 = 0;
/// `D^-1 (y - s)`
const DIVIDE: u8 = 1;
/// `y - D^-1 s`
const CORRECT: u8 = 2;

const DOWN: bool = false;
const UP: bool = true;

/// Defines `$table`, whose kernels are compiled with the given attributes.
macro_rules! instruction_set {
    ($table:ident, $name:literal, $quad:ty $(, #[$enable:meta])?) => {
        fn $table<const B: usize, F: Factors>() -> Kernels {
            $(#[$enable])?
            unsafe fn kernel<const B: usize, F: Factors, const WAY: bool, const SOLVE: u8, const MULTIPLY: bool>(
                layout: &Layout,
                rows: Range<usize>,
                vectors: Operands,
            ) {
                // SAFETY: this is a `Kernel`, from a table for this processor.
                unsafe { sweep::<$quad, B, F, WAY, SOLVE, MULTIPLY>(layout, rows, vectors) }
            }
            Kernels {
                instruction_set: $name,
                solve_lower: kernel::<B, F, DOWN, DIVIDE, false>,
                solve_upper: kernel::<B, F, UP, CORRECT, false>,
                substitute_upper: kernel::<B, f64, UP, DIVIDE, false>,
                multiply_upper: kernel::<B, f64, UP, SKIP, true>,
                multiply_lower: kernel::<B, f64, DOWN, SKIP, true>,
                solve_multiply_upper: kernel::<B, F, UP, CORRECT, true>,
                multiply_solve_lower: kernel::<B, F, DOWN, DIVIDE, true>,
            }
        }
    };
}

instruction_set!(portable, "portable kernels", Portable);
#[cfg(target_arch = "x86_64")]
instruction_set!(avx2, "AVX2", Avx2, #[target_feature(enable = "avx2,fma")]);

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

    /// Those that run on any processor.
    pub fn portable(block_size: usize, precision: Precision) -> Self {
        choose!(portable, block_size, precision)
    }
}

/// Where the factors of a precision are.
trait Factors: Stored {
    /// The blocks that are not the matrix's.
    fn blocks(stream: &Stream) -> &Buffer<Self>;
    fn inverse(layout: &Layout) -> &Buffer<Self>;
}

impl Factors for f64 {
    fn blocks(stream: &Stream) -> &Buffer<f64> {
        &stream.updated
    }
    fn inverse(layout: &Layout) -> &Buffer<f64> {
        &layout.inverse
    }
}

impl Factors for f32 {
    fn blocks(stream: &Stream) -> &Buffer<f32> {
        &stream.narrow_updated
    }
    fn inverse(layout: &Layout) -> &Buffer<f32> {
        &layout.narrow_inverse
    }
}

#[inline(always)]
unsafe fn sweep<
    Q: Quad,
    const B: usize,
    F: Factors,
    const WAY: bool,
    const SOLVE: u8,
    const MULTIPLY: bool,
>(
    layout: &Layout,
    rows: Range<usize>,
    vectors: Operands,
) {
    let count = layout.order.len();
    let (stream, steps) = match WAY {
        DOWN => (&layout.lower, rows),
        UP => (&layout.upper, count - rows.end..count - rows.start),
    };
    let (matrix, factors) = (stream.matrix.view(), F::blocks(stream).view());
    let (diagonal, inverse) = (layout.diagonal.view(), F::inverse(layout).view());
    let columns = stream.columns.as_ptr();
    let Operands {
        solved, product, ..
    } = vectors;
    // Going up, the matrix multiplies the very solution that the sweep is finding.
    let same_input = WAY == UP && SOLVE != SKIP;
    let input = if same_input { solved } else { vectors.input };
    let at = |vector: View, row: usize| vector.at(row, B).cast::<[f64; B]>();
    let starts = &stream.starts[steps.start..=steps.end];

    for (step, ends) in steps.zip(starts.windows(2)) {
        let row = if WAY == UP { count - 1 - step } else { step };
        let own = Row::between(ends[0], ends[1]);
        let split = if SOLVE == SKIP { own.end } else { own.split };
        let mut known = Column::<Q, B>::new([0.0; B]);
        let mut sum = known;
        // SAFETY: the layout's positions lie in its buffers, which end in slack, and its columns
        // lie in the vectors. The caller rules out races.
        unsafe {
            for position in own.start..split {
                let column = *columns.add(position) as usize;
                let block = fetch::<Q, B, _, DOWN>(matrix, position);
                if SOLVE != SKIP {
                    known = known.add(Column::product(block, *at(solved, column)));
                }
                if MULTIPLY && !same_input {
                    sum = sum.add(Column::product(block, *at(input, column)));
                }
            }
            if same_input {
                sum = known;
            }
            for (position, factor) in (split..own.end).zip(own.updated..) {
                let column = *columns.add(position) as usize;
                let block = fetch::<Q, B, _, DOWN>(factors, factor);
                known = known.add(Column::product(block, *at(solved, column)));
                if MULTIPLY {
                    let block = fetch::<Q, B, _, DOWN>(matrix, position);
                    sum = sum.add(Column::product(block, *at(input, column)));
                }
            }

            let y = if MULTIPLY && WAY == DOWN {
                let total = sum.add(Column::new(*at(product, row)));
                *at(product, row) = total.values();
                total
            } else {
                Column::new(*at(solved, row))
            };
            let result = match SOLVE {
                SKIP => *at(input, row),
                DIVIDE => {
                    let pivot = fetch::<Q, B, _, WAY>(inverse, row);
                    Column::<Q, B>::product(pivot, y.sub(known).values()).values()
                }
                _ => {
                    let pivot = fetch::<Q, B, _, WAY>(inverse, row);
                    y.sub(Column::product(pivot, known.values())).values()
                }
            };
            if SOLVE != SKIP {
                *at(solved, row) = result;
            }
            if MULTIPLY && WAY == UP {
                let block = fetch::<Q, B, _, UP>(diagonal, row);
                *at(product, row) = sum.add(Column::product(block, result)).values();
            }
        }
    }
}

/// The address of a block in an array that is read the given way, whose later blocks it asks for.
#[inline(always)]
fn fetch<Q: Quad, const B: usize, T: Stored, const WAY: bool>(
    blocks: View<T>,
    index: usize,
) -> *const T {
    let block = blocks.at(index, B * B);
    let ahead = match WAY {
        DOWN => block.wrapping_byte_add(PREFETCH),
        UP => block.wrapping_byte_sub(PREFETCH),
    };
    // The processor's own prefetcher fills in a line that is skipped now and then.
    for line in 0..(size_of::<[[T; B]; B]>() / 64).max(1) {
        Q::prefetch(ahead.wrapping_byte_add(64 * line));
    }
    block
}
