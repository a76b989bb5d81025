//! A block times a vector in SIMD registers, for an instruction set that is chosen at run time.

use std::array::from_fn;

use bytemuck::Zeroable;

use crate::sparse::real::Real;

/// Four values in the registers of one instruction set.
///
/// Only `unsafe` makes one, so having one proves that the processor has the set. A function that
/// is generic over it is fast only if it is inlined into one that enables the set.
pub trait Quad: Copy {
    type Lane: Real;
    /// # Safety
    /// The processor has this type's instructions.
    unsafe fn new(lanes: [Self::Lane; 4]) -> Self;
    /// # Safety
    /// As for [`Self::new`].
    unsafe fn widen(lanes: [f32; 4]) -> Self;
    /// The `count` values at `from`, at most four, and nothing after them.
    ///
    /// # Safety
    /// As for [`Self::new`]; and they are readable.
    #[inline(always)]
    unsafe fn read(from: *const Self::Lane, count: usize) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            Self::new(from_fn(|i| {
                if i < count {
                    *from.add(i)
                } else {
                    Zeroable::zeroed()
                }
            }))
        }
    }
    fn lanes(self) -> [Self::Lane; 4];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, factor: Self::Lane) -> Self;
    fn mul_add(self, factor: Self::Lane, addend: Self) -> Self;
}

/// For any processor. The compiler vectorises it with the target's baseline, such as NEON.
#[derive(Clone, Copy)]
pub struct Portable<T>([T; 4]);

impl<T: Real> Quad for Portable<T> {
    type Lane = T;
    #[inline(always)]
    unsafe fn new(lanes: [T; 4]) -> Self {
        Self(lanes)
    }
    #[inline(always)]
    unsafe fn widen(lanes: [f32; 4]) -> Self {
        Self(from_fn(|i| lanes[i].into()))
    }
    #[inline(always)]
    fn lanes(self) -> [T; 4] {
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
    fn mul(self, factor: T) -> Self {
        Self(from_fn(|i| self.0[i] * factor))
    }
    #[inline(always)]
    fn mul_add(self, factor: T, addend: Self) -> Self {
        self.mul(factor).add(addend)
    }
}

#[cfg(target_arch = "x86_64")]
pub use x86::{Avx2, NarrowAvx2};

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    /// AVX2 with fused multiply-add.
    #[derive(Clone, Copy)]
    pub struct Avx2(__m256d);

    /// The same for `f32`.
    #[derive(Clone, Copy)]
    pub struct NarrowAvx2(__m128);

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
        type Lane = f64;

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
        unsafe fn read(from: *const f64, count: usize) -> Self {
            let mask: [i64; 4] = std::array::from_fn(|i| -i64::from(i < count));
            // SAFETY: the caller's promise.
            Self(unsafe {
                match count {
                    4.. => _mm256_loadu_pd(from),
                    _ => _mm256_maskload_pd(from, bytemuck::cast(mask)),
                }
            })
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

    impl super::Quad for NarrowAvx2 {
        type Lane = f32;

        #[inline(always)]
        unsafe fn new(lanes: [f32; 4]) -> Self {
            Self(bytemuck::cast(lanes))
        }

        #[inline(always)]
        unsafe fn widen(lanes: [f32; 4]) -> Self {
            Self(bytemuck::cast(lanes))
        }

        #[inline(always)]
        fn lanes(self) -> [f32; 4] {
            bytemuck::cast(self.0)
        }

        intrinsics! {
            fn add(self, other: Self) -> Self = Self(_mm_add_ps(self.0, other.0));
            fn sub(self, other: Self) -> Self = Self(_mm_sub_ps(self.0, other.0));
            fn mul(self, factor: f32) -> Self = Self(_mm_mul_ps(self.0, _mm_set1_ps(factor)));
            fn mul_add(self, factor: f32, addend: Self) -> Self =
                Self(_mm_fmadd_ps(self.0, _mm_set1_ps(factor), addend.0));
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
        unsafe { Q::new(from_fn(|i| Q::Lane::nearest(lanes[i]))) }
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
    pub unsafe fn new(values: [Q::Lane; B]) -> Self {
        let mut lanes = [[Q::Lane::zeroed(); 4]; 2];
        lanes.as_flattened_mut()[..B].copy_from_slice(&values);
        // SAFETY: the caller's promise.
        unsafe { Self(Q::new(lanes[0]), Q::new(lanes[1])) }
    }

    #[inline(always)]
    pub fn values(self) -> [Q::Lane; B] {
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
    pub fn combine(block: &[Self; B], x: &[Q::Lane; B]) -> Self {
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
    pub unsafe fn block(block: *const Q::Lane) -> [Self; B] {
        // SAFETY: the caller's promise.
        unsafe {
            let mut columns = [Self::new([Q::Lane::zeroed(); B]); B];
            for (j, column) in columns.iter_mut().enumerate() {
                let (start, left) = (block.add(j * B), (B - j) * B);
                let first = Q::read(start, left);
                *column = Self(
                    first,
                    if B > 4 {
                        Q::read(start.add(4), left - 4)
                    } else {
                        first
                    },
                );
            }
            columns
        }
    }

    /// The reverse of [`Self::block`]. Each column overwrites the rubbish after the one before.
    ///
    /// # Safety
    /// The block is writable.
    #[inline(always)]
    pub unsafe fn store(columns: &[Self; B], block: *mut Q::Lane) {
        for (j, column) in columns.iter().enumerate() {
            let lanes = [column.0.lanes(), column.1.lanes()];
            let count = ((B - j) * B).min(B.next_multiple_of(4));
            // SAFETY: the caller's promise.
            unsafe {
                block
                    .add(j * B)
                    .copy_from_nonoverlapping(lanes.as_ptr().cast(), count)
            };
        }
    }

    /// `block x`, for a block that is stored by columns. Whole loads make a sweep a few percent
    /// faster than [`Self::block`] would.
    ///
    /// # Safety
    /// As for [`Quad::new`]; and the block and the three values after it are readable, and
    /// nothing writes them meanwhile.
    #[inline(always)]
    pub unsafe fn product<T: Stored>(block: *const T, x: &[Q::Lane; B]) -> Self {
        // SAFETY: the caller's promise; this reads at most three values beyond a column.
        unsafe {
            let mut columns = [Self::new([Q::Lane::zeroed(); B]); B];
            for (j, column) in columns.iter_mut().enumerate() {
                let quads = block.add(j * B).cast::<[T; 4]>();
                *column = Self(T::quad(*quads), T::quad(*quads.add(usize::from(B > 4))));
            }
            Self::combine(&columns, x)
        }
    }
}
