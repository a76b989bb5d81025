//! A block times a vector in SIMD registers, for an instruction set that is chosen at run time.

use std::array::from_fn;

use super::buffer::Real;

/// Four `f64` in the registers of one instruction set.
///
/// A function that is generic over it must be inlined into one that enables that set.
pub trait Quad: Copy {
    fn new(lanes: [f64; 4]) -> Self;
    fn widen(lanes: [f32; 4]) -> Self;
    fn lanes(self) -> [f64; 4];
    fn add(self, other: Self) -> Self;
    fn sub(self, other: Self) -> Self;
    fn mul(self, factor: f64) -> Self;
    fn mul_add(self, factor: f64, addend: Self) -> Self;
    /// Asks for the cache line of `address`, which need not be valid.
    fn prefetch<T>(_address: *const T) {}
}

/// For any processor. The compiler vectorises it with the target's baseline, such as NEON.
#[derive(Clone, Copy)]
pub struct Portable([f64; 4]);

impl Quad for Portable {
    #[inline(always)]
    fn new(lanes: [f64; 4]) -> Self {
        Self(lanes)
    }
    #[inline(always)]
    fn widen(lanes: [f32; 4]) -> Self {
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
    use std::mem::transmute;

    /// AVX2 with fused multiply-add. Code that names this type checks [`Avx2::detected`] first.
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
                // SAFETY: the processor has these instructions (see the type), and a register is
                // transmuted only to or from an array of its lanes.
                unsafe { $body }
            }
        )+};
    }

    impl super::Quad for Avx2 {
        intrinsics! {
            fn new(lanes: [f64; 4]) -> Self = Self(transmute::<[f64; 4], __m256d>(lanes));
            fn widen(lanes: [f32; 4]) -> Self = Self(_mm256_cvtps_pd(transmute::<[f32; 4], __m128>(lanes)));
            fn lanes(self) -> [f64; 4] = transmute::<__m256d, [f64; 4]>(self.0);
            fn add(self, other: Self) -> Self = Self(_mm256_add_pd(self.0, other.0));
            fn sub(self, other: Self) -> Self = Self(_mm256_sub_pd(self.0, other.0));
            fn mul(self, factor: f64) -> Self = Self(_mm256_mul_pd(self.0, _mm256_set1_pd(factor)));
            fn mul_add(self, factor: f64, addend: Self) -> Self =
                Self(_mm256_fmadd_pd(self.0, _mm256_set1_pd(factor), addend.0));
        }

        #[inline(always)]
        fn prefetch<T>(address: *const T) {
            // SAFETY: a prefetch never faults.
            unsafe { _mm_prefetch::<_MM_HINT_T0>(address.cast()) }
        }
    }
}

/// Runs plain loops with the widest registers in use here. The bits do not depend on which.
///
/// `work` and all that it calls must be `#[inline(always)]`.
#[inline(always)]
pub fn vectorised<R>(work: impl FnOnce() -> R) -> R {
    #[cfg(target_arch = "x86_64")]
    if Avx2::detected() {
        #[target_feature(enable = "avx2")]
        fn with_avx2<R>(work: impl FnOnce() -> R) -> R {
            work()
        }
        // SAFETY: the processor has AVX2.
        return unsafe { with_avx2(work) };
    }
    work()
}

/// A type in which blocks are stored.
pub trait Stored: Real {
    fn quad<Q: Quad>(lanes: [Self; 4]) -> Q;
}

impl Stored for f64 {
    #[inline(always)]
    fn quad<Q: Quad>(lanes: [f64; 4]) -> Q {
        Q::new(lanes)
    }
}

impl Stored for f32 {
    #[inline(always)]
    fn quad<Q: Quad>(lanes: [f32; 4]) -> Q {
        Q::widen(lanes)
    }
}

/// `B` values in one or two registers. The lanes after them hold rubbish, which is never stored.
#[derive(Clone, Copy)]
pub struct Column<Q, const B: usize>(Q, Q);

impl<Q: Quad, const B: usize> Column<Q, B> {
    #[inline(always)]
    pub fn new(values: [f64; B]) -> Self {
        let mut lanes = [[0.0; 4]; 2];
        lanes.as_flattened_mut()[..B].copy_from_slice(&values);
        Self(Q::new(lanes[0]), Q::new(lanes[1]))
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

    /// The columns of a block.
    ///
    /// # Safety
    /// The block and the three values after it are readable.
    #[inline(always)]
    pub unsafe fn block<T: Stored>(block: *const T) -> [Self; B] {
        let mut columns = [Self::new([0.0; B]); B];
        for (j, column) in columns.iter_mut().enumerate() {
            let quads = block.wrapping_add(j * B).cast::<[T; 4]>();
            // SAFETY: this reads at most three values beyond the column.
            *column = unsafe { Self(T::quad(*quads), T::quad(*quads.add(usize::from(B > 4)))) };
        }
        columns
    }

    /// `block x`, for a block that is stored by columns.
    ///
    /// # Safety
    /// As for [`Self::block`].
    #[inline(always)]
    pub unsafe fn product<T: Stored>(block: *const T, x: &[f64; B]) -> Self {
        // SAFETY: the caller promises it.
        Self::combine(&unsafe { Self::block(block) }, x)
    }
}
