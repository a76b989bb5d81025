//! Page-locked host memory, which a GPU reads and writes several times faster than any other.

use std::ptr::{self, NonNull};
use std::sync::Arc;

use bytemuck::Pod;
use opencl3::event::Event;
use opencl3::memory::{CL_MAP_READ, CL_MAP_WRITE, CL_MEM_ALLOC_HOST_PTR, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use super::failure::failed;
use super::queue::{Buffer, Queue};
use crate::error::Result;

/// A pinned array, with at most one transfer under way.
pub struct Pinned<T> {
    queue: Arc<Queue>,
    buffer: Buffer<T>,
    mapped: NonNull<T>,
    transfer: Option<Event>,
}

// SAFETY: the mapping belongs to this value alone, and to no thread.
unsafe impl<T: Send> Send for Pinned<T> {}

impl<T: Pod> Pinned<T> {
    /// An array of `len` elements, which is at least 1.
    pub fn new(queue: &Arc<Queue>, len: usize) -> Result<Self> {
        let buffer = queue.allocate::<T>(len, CL_MEM_ALLOC_HOST_PTR)?;
        let (mut mapped, bytes) = (ptr::null_mut(), len * size_of::<T>());
        let access = CL_MAP_READ | CL_MAP_WRITE;
        // SAFETY: the range is the buffer's own, and the call blocks until `mapped` is set.
        unsafe {
            (queue.raw).enqueue_map_buffer(
                &buffer.raw,
                CL_BLOCKING,
                access,
                0,
                bytes,
                &mut mapped,
                &[],
            )
        }
        .map_err(failed("pinning host memory"))?;
        let mapped = NonNull::new(mapped.cast::<T>()).expect("a mapping that succeeds is not null");
        // SAFETY: the mapping has `len` elements, and zeros are a valid `T`.
        unsafe { mapped.write_bytes(0, len) };
        Ok(Self {
            queue: queue.clone(),
            buffer,
            mapped,
            transfer: None,
        })
    }

    /// The array, once its transfer has ended.
    pub fn wait(&mut self) -> Result<&mut [T]> {
        if let Some(transfer) = self.transfer.take() {
            transfer.wait().map_err(failed("running the kernels"))?;
        }
        // SAFETY: the mapping lives as long as `self`, is initialised, and no transfer uses it.
        Ok(unsafe { std::slice::from_raw_parts_mut(self.mapped.as_ptr(), self.buffer.len) })
    }

    /// Starts copying the first `len` elements into `to`, from its element `at` on.
    pub fn send(&mut self, to: &mut Buffer<T>, at: usize, len: usize) -> Result<()> {
        let (queue, offset) = (self.queue.clone(), at * size_of::<T>());
        let data = &self.wait()?[..len];
        // SAFETY: `wait` and `drop` keep the array untouched and alive until the transfer ends.
        let transfer = unsafe {
            (queue.raw).enqueue_write_buffer(&mut to.raw, CL_NON_BLOCKING, offset, data, &[])
        };
        self.begin(transfer.map_err(failed("writing to the device"))?)
    }

    /// Starts filling the first `len` elements out of `from`, from its element `at` on.
    pub fn fetch(&mut self, from: &Buffer<T>, at: usize, len: usize) -> Result<()> {
        let (queue, offset) = (self.queue.clone(), at * size_of::<T>());
        let data = &mut self.wait()?[..len];
        // SAFETY: as in `send`.
        let transfer = unsafe {
            (queue.raw).enqueue_read_buffer(&from.raw, CL_NON_BLOCKING, offset, data, &[])
        };
        self.begin(transfer.map_err(failed("reading from the device"))?)
    }

    fn begin(&mut self, transfer: Event) -> Result<()> {
        self.transfer = Some(transfer);
        self.queue
            .raw
            .flush()
            .map_err(failed("starting a transfer"))
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        let (handle, mapped) = (self.buffer.raw.get(), self.mapped.as_ptr().cast());
        // SAFETY: this is the buffer's own mapping, and the queue runs any transfer first.
        // A device that has failed has already said so.
        let _ = unsafe { self.queue.raw.enqueue_unmap_mem_object(handle, mapped, &[]) };
        let _ = self.queue.finish();
    }
}
