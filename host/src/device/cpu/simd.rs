//! A block times a vector in SIMD registers, for an instruction set that is chosen at run time.

use std::array::from_fn;

use super::buffer::Real;

/// Four `f64` in the registers of one instruction set.
///
/// Only `unsafe` makes one, so having one proves that the processor has the set. A function that
/// is generic over it is fast only if it is inlined into one that enables the set.
pub trait Quad: Copy {
    /// # Safety
    /// The processor has this type's instructions.
    unsafe fn new(lanes: [f64; 4]) -> Self;
    /// # Safety
    /// As for [`Self::new`].
    unsafe fn widen(lanes: [f32; 4]) -> Self;
    fn lanes(self) -> [f64; 4];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, factor: f64) -> Self;
    fn mul_add(self, factor: f64, addend: Self) -> Self;
}

/// For any processor. The compiler vectorises it with the target's baseline, such as NEON.
#[derive(Clone, Copy)]
pub struct Portable([f64; 4]);

impl Quad for Portable {
    #[inline(always)]
    unsafe fn new(lanes: [f64; 4]) -> Self {
        Self(lanes)
    }
    #[inline(always)]
    unsafe fn widen(lanes: [f32; 4]) -> Self {
        Self(from_fn(|i| lanes[i].into()))
    }
    #[inline(always)]
    fn lanes(self) -> [f64; 4] {
        self.0
    }
    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] + other.0[i]))
    }
    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] - other.0[i]))
    }
    #[inline(always)]
    fn mul(self, factor: f64) -> Self {
        Self(from_fn(|i| self.0[i] * factor))
    }
    #[inline(always)]
    fn mul_add(self, factor: f64, addend: Self) -> Self {
        self.mul(factor).add(addend)
    }
}

#[cfg(target_arch = "x86_64")]
pub use x86::Avx2;

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    /// AVX2 with fused multiply-add.
    #[derive(Clone, Copy)]
    pub struct Avx2(__m256d);

    impl Avx2 {
        pub fn detected() -> bool {
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")
        }
    }

    macro_rules! intrinsics {
        ($(fn $name:ident($($parameters:tt)*) -> $result:ty = $body:expr;)+) => {$(
            #[inline(always)]
            fn $name($($parameters)*) -> $result {
                // SAFETY: `self` proves that the processor has these instructions.
                unsafe { $body }
            }
        )+};
    }

    impl super::Quad for Avx2 {
        #[inline(always)]
        unsafe fn new(lanes: [f64; 4]) -> Self {
            Self(bytemuck::cast(lanes))
        }

        #[inline(always)]
        unsafe fn widen(lanes: [f32; 4]) -> Self {
            // SAFETY: the caller's promise.
            Self(unsafe { _mm256_cvtps_pd(bytemuck::cast(lanes)) })
        }

        #[inline(always)]
        fn lanes(self) -> [f64; 4] {
            bytemuck::cast(self.0)
        }

        intrinsics! {
            fn add(self, other: Self) -> Self = Self(_mm256_add_pd(self.0, other.0));
            fn sub(self, other: Self) -> Self = Self(_mm256_sub_pd(self.0, other.0));
            fn mul(self, factor: f64) -> Self = Self(_mm256_mul_pd(self.0, _mm256_set1_pd(factor)));
            fn mul_add(self, factor: f64, addend: Self) -> Self =
                Self(_mm256_fmadd_pd(self.0, _mm256_set1_pd(factor), addend.0));
        }
    }
}

/// A type in which blocks are stored.
pub trait Stored: Real {
    /// # Safety
    /// As for [`Quad::new`].
    unsafe fn quad<Q: Quad>(lanes: [Self; 4]) -> Q;
}

impl Stored for f64 {
    #[inline(always)]
    unsafe fn quad<Q: Quad>(lanes: [f64; 4]) -> Q {
        // SAFETY: the caller's promise.
        unsafe { Q::new(lanes) }
    }
}

impl Stored for f32 {
    #[inline(always)]
    unsafe fn quad<Q: Quad>(lanes: [f32; 4]) -> Q {
        // SAFETY: the caller's promise.
        unsafe { Q::widen(lanes) }
    }
}

/// `B` values in one or two registers. The lanes after them hold rubbish, which is never stored.
#[derive(Clone, Copy)]
pub struct Column<Q, const B: usize>(Q, Q);

impl<Q: Quad, const B: usize> Column<Q, B> {
    /// # Safety
    /// As for [`Quad::new`].
    #[inline(always)]
    pub unsafe fn new(values: [f64; B]) -> Self {
        let mut lanes = [[0.0; 4]; 2];
        lanes.as_flattened_mut()[..B].copy_from_slice(&values);
        // SAFETY: the caller's promise.
        unsafe { Self(Q::new(lanes[0]), Q::new(lanes[1])) }
    }

    #[inline(always)]
    pub fn values(self) -> [f64; B] {
        let lanes = [self.0.lanes(), self.1.lanes()];
        from_fn(|i| lanes[i / 4][i % 4])
    }

    #[inline(always)]
    pub fn add(self, other: Self) -> Self {
        Self(self.0.add(other.0), self.1.add(other.1))
    }

    #[inline(always)]
    pub fn sub(self, other: Self) -> Self {
        Self(self.0.sub(other.0), self.1.sub(other.1))
    }

    /// `block x`, for a block whose columns are in registers.
    #[inline(always)]
    pub fn combine(block: &[Self; B], x: &[f64; B]) -> Self {
        let mut sum = Self(block[0].0.mul(x[0]), block[0].1.mul(x[0]));
        for j in 1..B {
            let (column, x) = (block[j], x[j]);
            sum = Self(column.0.mul_add(x, sum.0), column.1.mul_add(x, sum.1));
        }
        sum
    }

    /// The columns of a block. It reads nothing outside the block, whose neighbours other threads
    /// may be writing.
    ///
    /// # Safety
    /// As for [`Quad::new`]; and the block is readable.
    #[inline(always)]
    pub unsafe fn block<T: Stored>(block: *const T) -> [Self; B] {
        // SAFETY: the caller's promise.
        unsafe {
            let values = (*block.cast::<[[T; B]; B]>()).as_flattened();
            let mut columns = [Self::new([0.0; B]); B];
            for (j, column) in columns.iter_mut().enumerate() {
                let first = T::quad(four(&values[j * B..]));
                let second = match B {
                    ..=4 => first,
                    _ => T::quad(four(&values[j * B + 4..])),
                };
                *column = Self(first, second);
            }
            columns
        }
    }

    /// `block x`, for a block that is stored by columns. Whole loads make a sweep a few percent
    /// faster than [`Self::block`] would.
    ///
    /// # Safety
    /// As for [`Quad::new`]; and the block and the three values after it are readable, and
    /// nothing writes them meanwhile.
    #[inline(always)]
    pub unsafe fn product<T: Stored>(block: *const T, x: &[f64; B]) -> Self {
        // SAFETY: the caller's promise; this reads at most three values beyond a column.
        unsafe {
            let mut columns = [Self::new([0.0; B]); B];
            for (j, column) in columns.iter_mut().enumerate() {
                let quads = block.add(j * B).cast::<[T; 4]>();
                *column = Self(T::quad(*quads), T::quad(*quads.add(usize::from(B > 4))));
            }
            Self::combine(&columns, x)
        }
    }
}

/// The first four values, or as many as there are and then zeros.
#[inline(always)]
fn four<T: Stored>(values: &[T]) -> [T; 4] {
    let mut lanes = [T::zeroed(); 4];
    let count = values.len().min(4);
    lanes[..count].copy_from_slice(&values[..count]);
    lanes
}
