//! Large arrays that are streamed again and again.

use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;

use super::memory;
use crate::error::MatrixError;

/// Zeroed values on huge pages, where the system has them.
pub struct Pages {
    bytes: MmapMut,
    len: usize,
}

impl Pages {
    pub fn new(len: usize) -> Result<Self, MatrixError> {
        let size = len.max(1).saturating_mul(size_of::<f64>());
        let bytes = MmapMut::map_anon(size).map_err(|_| memory::refused::<f64>(len))?;
        // Only a hint.
        #[cfg(target_os = "linux")]
        let _ = bytes.advise(memmap2::Advice::HugePage);
        Ok(Self { bytes, len })
    }
}

impl Deref for Pages {
    type Target = [f64];

    #[inline]
    fn deref(&self) -> &[f64] {
        &bytemuck::cast_slice(&self.bytes)[..self.len]
    }
}

impl DerefMut for Pages {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut bytemuck::cast_slice_mut(&mut self.bytes)[..self.len]
    }
}
