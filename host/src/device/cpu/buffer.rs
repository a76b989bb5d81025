//! Arrays that the tasks of a pass write side by side.

use std::marker::PhantomData;
use std::ops::Range;
use std::slice;

use memmap2::{MmapMut, MmapRaw};

use crate::error::Result;
use crate::sparse::memory;
use crate::sparse::real::Real;

/// Readable bytes after the end, because a sweep's load of a block's last column overshoots it.
const SLACK: usize = 64;

/// A zeroed array on huge pages, where the system has them.
pub struct Buffer<T> {
    pages: MmapRaw,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Real> Buffer<T> {
    /// Takes no memory until it is written.
    pub fn new(len: usize) -> Result<Self> {
        let bytes = len * size_of::<T>() + SLACK;
        let pages = MmapMut::map_anon(bytes).map_err(|_| memory::refused::<T>(len))?;
        // Only a hint: without it the sweeps are slower, and as right.
        #[cfg(target_os = "linux")]
        let _ = pages.advise(memmap2::Advice::HugePage);
        Ok(Self {
            pages: pages.into(),
            len,
            element: PhantomData,
        })
    }

    /// All the values.
    ///
    /// # Safety
    /// Nothing writes them while the result lives.
    pub unsafe fn whole(&self) -> &[T] {
        // SAFETY: the pages hold `len` values, and the caller promises the rest.
        unsafe { slice::from_raw_parts(self.pages.as_ptr().cast(), self.len) }
    }

    /// All the values, to be changed.
    pub fn values_mut(&mut self) -> &mut [T] {
        // SAFETY: every view borrows `self`, so there is none.
        unsafe { self.view().slice(0..self.len) }
    }

    /// The whole array.
    #[inline(always)]
    pub fn view(&self) -> View<'_, T> {
        View {
            start: self.pages.as_mut_ptr().cast(),
            len: self.len,
            owner: PhantomData,
        }
    }
}

/// An array that threads share. The schedule, not the borrow checker, keeps them apart.
#[derive(Clone, Copy)]
pub struct View<'a, T = f64> {
    start: *mut T,
    len: usize,
    owner: PhantomData<&'a [T]>,
}

// SAFETY: every access is `unsafe`, and its caller rules out a race.
unsafe impl<T: Real> Sync for View<'_, T> {}

impl<'a, T: Real> View<'a, T> {
    /// Shares a caller's slice.
    pub fn of(values: &'a mut [T]) -> Self {
        Self {
            start: values.as_mut_ptr(),
            len: values.len(),
            owner: PhantomData,
        }
    }

    /// Shares a slice that nothing may write through the result.
    pub fn of_shared(values: &'a [T]) -> Self {
        Self {
            start: values.as_ptr().cast_mut(),
            len: values.len(),
            owner: PhantomData,
        }
    }

    /// Narrows the view.
    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len);
        Self {
            start: self.start.wrapping_add(range.start),
            len: range.len(),
            owner: PhantomData,
        }
    }

    /// The address of group `index`, where the array is groups of `width` values.
    #[inline(always)]
    pub fn at(self, index: usize, width: usize) -> *mut T {
        debug_assert!((index + 1) * width <= self.len);
        self.start.wrapping_add(index * width)
    }

    /// The address of a value that may lie outside, for a prefetch.
    #[inline(always)]
    pub fn near(self, index: usize) -> *const T {
        self.start.wrapping_add(index)
    }

    /// The values in `range`, which other tasks may read too.
    ///
    /// # Safety
    /// Nothing writes them while the result lives.
    #[inline(always)]
    pub unsafe fn shared(self, range: Range<usize>) -> &'a [T] {
        let part = self.part(range);
        // SAFETY: `part` checked the bounds, and the caller promises the rest.
        unsafe { slice::from_raw_parts(part.start, part.len) }
    }

    /// The values in `range`, to be changed.
    ///
    /// # Safety
    /// Nothing else touches them while the result lives.
    #[inline(always)]
    pub unsafe fn slice(self, range: Range<usize>) -> &'a mut [T] {
        let part = self.part(range);
        // SAFETY: `part` checked the bounds, and the caller promises the rest.
        unsafe { slice::from_raw_parts_mut(part.start, part.len) }
    }
}
