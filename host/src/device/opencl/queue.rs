//! One in-order queue on one device, with its buffers and kernels.

use std::collections::BTreeMap;
use std::ptr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::{CL_SUCCESS, ClError, DLOPEN_FUNCTION_NOT_AVAILABLE};
use opencl3::memory::{CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_mem};

use super::devices::Device;
use super::failure::failed;
use crate::error::{Error, Result};

pub use opencl3::kernel::Kernel;

/// An array in device memory.
pub struct Buffer<T> {
    pub(super) raw: opencl3::memory::Buffer<T>,
    pub(super) len: usize,
}

impl<T> Buffer<T> {
    pub fn len(&self) -> usize {
        self.len
    }
}

/// What a kernel's parameter can be set to.
pub trait Argument {
    /// Sets parameter `index`.
    ///
    /// # Safety
    /// The parameter has the matching type.
    unsafe fn bind(&self, kernel: &Kernel, index: u32) -> Result<(), ClError>;
}

macro_rules! numbers_are_arguments {
    ($($number:ty),+) => {$(
        impl Argument for $number {
            unsafe fn bind(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
                // SAFETY: the caller vouches for the type.
                unsafe { kernel.set_arg(index, self) }
            }
        }
    )+};
}
numbers_are_arguments!(u32, u64, f64, [f64; 4]);

impl<T> Argument for Buffer<T> {
    unsafe fn bind(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
        // SAFETY: the caller vouches for the type.
        unsafe { Some(self).bind(kernel, index) }
    }
}

/// `None` is a null pointer.
impl<T> Argument for Option<&Buffer<T>> {
    unsafe fn bind(&self, kernel: &Kernel, index: u32) -> Result<(), ClError> {
        let handle: cl_mem = self.map_or(ptr::null_mut(), |buffer| buffer.raw.get());
        // SAFETY: the caller vouches for the type.
        unsafe { kernel.set_arg(index, &handle) }
    }
}

/// What all queues of a device share for the life of the process, because it takes seconds to make.
struct Shared {
    context: Context,
    programs: Mutex<BTreeMap<(&'static str, String), Program>>,
    /// Where each of the callers' pinned arrays begins and ends.
    pinned: Mutex<BTreeMap<usize, usize>>,
}

impl Shared {
    fn new(context: Context) -> Arc<Self> {
        Arc::new(Self {
            context,
            programs: Mutex::default(),
            pinned: Mutex::default(),
        })
    }
}

/// An in-order command queue.
pub struct Queue {
    pub(super) raw: CommandQueue,
    shared: Arc<Shared>,
    device: Device,
    allocated: AtomicU64,
}

impl Queue {
    pub fn new(device: &Device) -> Result<Self> {
        static SHARED: Mutex<BTreeMap<usize, Arc<Shared>>> = Mutex::new(BTreeMap::new());
        let mut all = SHARED.lock().unwrap_or_else(PoisonError::into_inner);
        let shared = match all.get(&device.index) {
            Some(shared) => shared.clone(),
            None => Shared::new(
                Context::from_device(&device.raw).map_err(failed("opening the device"))?,
            ),
        };
        all.insert(device.index, shared.clone());
        let raw = CommandQueue::create_default(&shared.context, 0);
        Ok(Self::sharing(
            raw.map_err(failed("making a queue"))?,
            shared,
            device,
        ))
    }

    /// In a context that it shares with no other, and does not keep beyond its own life.
    pub(super) fn in_context(raw: CommandQueue, context: Context, device: &Device) -> Self {
        Self::sharing(raw, Shared::new(context), device)
    }

    fn sharing(raw: CommandQueue, shared: Arc<Shared>, device: &Device) -> Self {
        Self {
            raw,
            shared,
            device: device.clone(),
            allocated: AtomicU64::new(0),
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// A kernel of the program `source`, which is built once for each set of `options`.
    pub fn kernel(&self, source: &'static str, options: &str, name: &str) -> Result<Kernel> {
        let Shared {
            context, programs, ..
        } = &*self.shared;
        let mut programs = programs.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (source, options.to_owned());
        if !programs.contains_key(&key) {
            let built = Program::create_and_build_from_source(context, source, options);
            let name = &self.device.name;
            let refused = |log| Error::Device(format!("{name} cannot build the kernels: {log}"));
            programs.insert(key.clone(), built.map_err(refused)?);
        }
        Kernel::create(&programs[&key], name).map_err(failed("making a kernel"))
    }

    /// An array whose contents are not defined. It counts against the device's memory until it is
    /// [freed](Self::free): drivers allocate lazily, and would refuse late and vaguely.
    pub fn buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        let bytes = (len as u64).saturating_mul(size_of::<T>() as u64);
        self.check_room(bytes)?;
        self.allocated.fetch_add(bytes, Relaxed);
        self.allocate(len, CL_MEM_READ_WRITE)
    }

    /// Drops a [`Self::buffer`], which then no longer counts.
    pub fn free<T>(&self, buffer: Buffer<T>) {
        (self.allocated).fetch_sub((buffer.len * size_of::<T>()) as u64, Relaxed);
    }

    /// A [`Self::buffer`] that is soon dropped, and so does not count.
    pub fn passing_buffer<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        self.check_room((len as u64).saturating_mul(size_of::<T>() as u64))?;
        self.allocate(len, CL_MEM_READ_WRITE)
    }

    /// The bytes of all its buffers.
    pub fn allocated(&self) -> u64 {
        self.allocated.load(Relaxed)
    }

    pub(super) fn context(&self) -> &Context {
        &self.shared.context
    }

    pub(super) fn pinned(&self) -> MutexGuard<'_, BTreeMap<usize, usize>> {
        (self.shared.pinned.lock()).unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether the device can read this where it lies.
    pub fn is_pinned<T>(&self, data: &[T]) -> bool {
        let (range, pinned) = (data.as_ptr_range(), self.pinned());
        let array = pinned.range(..=range.start.addr()).next_back();
        !data.is_empty() && array.is_some_and(|(_, &end)| range.end.addr() <= end)
    }

    /// Refuses a further buffer that the device has no room for.
    pub fn check_room(&self, bytes: u64) -> Result<()> {
        let total = self.allocated.load(Relaxed).saturating_add(bytes);
        let (need, limit, what) = match &self.device {
            device if total > device.memory => (total, device.memory, "in all"),
            device if bytes > device.largest_buffer => {
                (bytes, device.largest_buffer, "in one buffer")
            }
            _ => return Ok(()),
        };
        Err(Error::Device(format!(
            "too little device memory: the system needs at least {} MiB {what}, and {} allows {} MiB",
            need.div_ceil(1 << 20),
            self.device.name,
            limit >> 20,
        )))
    }

    pub(super) fn allocate<T: Pod>(&self, len: usize, flags: u64) -> Result<Buffer<T>> {
        // SAFETY: no host pointer is passed. OpenCL has no empty buffers.
        let raw = unsafe {
            let context = &self.shared.context;
            opencl3::memory::Buffer::create(context, flags, len.max(1), ptr::null_mut())
        };
        let raw = raw.map_err(failed("allocating a buffer"))?;
        Ok(Buffer { raw, len })
    }

    /// A new buffer that holds `data`.
    pub fn buffer_of<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let mut buffer = self.buffer(data.len())?;
        self.write(&mut buffer, data)?;
        Ok(buffer)
    }

    /// Overwrites the start of a buffer, and waits.
    pub fn write<T: Pod>(&self, buffer: &mut Buffer<T>, data: &[T]) -> Result<()> {
        if !data.is_empty() {
            // SAFETY: the call blocks, so `data` outlives it; the driver checks the range.
            unsafe { (self.raw).enqueue_write_buffer(&mut buffer.raw, CL_BLOCKING, 0, data, &[]) }
                .map_err(failed("writing to the device"))?;
        }
        Ok(())
    }

    /// Queues setting every element.
    pub fn fill<T: Pod>(&self, buffer: &mut Buffer<T>, value: T) -> Result<()> {
        let bytes = buffer.len * size_of::<T>();
        // SAFETY: the driver copies the pattern at once, and the range is the buffer's own.
        unsafe { (self.raw).enqueue_fill_buffer(&mut buffer.raw, &[value], 0, bytes, &[]) }
            .map_err(failed("filling a buffer"))?;
        Ok(())
    }

    /// Queues copying all of `from` to the start of `to`.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &mut Buffer<T>) -> Result<()> {
        let bytes = from.len * size_of::<T>();
        // SAFETY: no host memory is involved, and the driver checks the ranges.
        unsafe { (self.raw).enqueue_copy_buffer(&from.raw, &mut to.raw, 0, 0, bytes, &[]) }
            .map_err(failed("copying a buffer"))?;
        Ok(())
    }

    /// Queues `groups` work-groups of `group_size` items.
    ///
    /// # Safety
    /// The arguments match the kernel's parameters, and with them it stays inside its buffers.
    pub unsafe fn launch(
        &self,
        kernel: &Kernel,
        groups: usize,
        group_size: usize,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        for (index, argument) in (0..).zip(arguments) {
            // SAFETY: the caller vouches for the types.
            unsafe { argument.bind(kernel, index) }.map_err(failed("setting an argument"))?;
        }
        let items = groups * group_size;
        // `opencl3` would ask for an event, which costs about 2 us a launch.
        let status = cl3::load_library().as_ref().ok().and_then(|library| {
            let (queue, no_events) = (self.raw.get(), ptr::null());
            library.clEnqueueNDRangeKernel(
                queue,
                kernel.get(),
                1,
                ptr::null(),
                &items,
                &group_size,
                0,
                no_events,
                ptr::null_mut(),
            )
        });
        match status.unwrap_or(DLOPEN_FUNCTION_NOT_AVAILABLE) {
            CL_SUCCESS => Ok(()),
            code => Err(failed("launching a kernel")(ClError(code))),
        }
    }

    /// Waits for all that is queued.
    pub fn finish(&self) -> Result<()> {
        self.raw.finish().map_err(failed("running the kernels"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::ErrorKind;

    #[test]
    #[ignore = "needs an OpenCL device"]
    fn buffers_that_do_not_fit_are_refused_at_once() {
        let mut device = crate::device::opencl::devices().unwrap().remove(0);
        (device.memory, device.largest_buffer) = (3 << 20, 2 << 20);
        let queue = Queue::new(&device).unwrap();
        let refusal = |bytes| queue.buffer::<u8>(bytes).err().expect("it does not fit");
        assert!(refusal(3 << 20).to_string().contains("3 MiB in one buffer"));
        let _first = queue.buffer::<u8>(2 << 20).unwrap();
        assert!(refusal(2 << 20).to_string().contains("4 MiB in all"));
        assert_eq!(refusal(2 << 20).kind(), ErrorKind::Device);
    }
}
