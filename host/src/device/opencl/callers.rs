//! A caller's own queue and buffers, checked before they are used.

use opencl3::command_queue::{
    CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, CommandQueue, retain_command_queue,
};
use opencl3::context::Context;
use opencl3::context::context::retain_context;
use opencl3::memory::{CL_MEM_OBJECT_BUFFER, ClMem, retain_mem_object};
use opencl3::types::{cl_command_queue, cl_mem};

use super::devices::{choose, described};
use super::failure::{check_process, failed};
use super::queue::{Buffer, Queue};
use crate::error::{HandleError, Result};

impl Queue {
    /// Shares the caller's queue, and with it its context and its device.
    ///
    /// # Safety
    /// The handle is null or valid.
    pub unsafe fn adopt(handle: cl_command_queue) -> Result<Self> {
        check_process()?;
        if handle.is_null() {
            let what = "the OpenCL queue";
            return Err(HandleError::Null { what }.into());
        }
        let refused = failed("taking the caller's queue");
        // SAFETY: the caller's promise. The wrapper gives this reference back.
        unsafe { retain_command_queue(handle) }.map_err(|code| refused(code.into()))?;
        let raw = CommandQueue::new(handle, 1);
        if raw.properties().map_err(&refused)? & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0 {
            return Err(HandleError::OutOfOrder.into());
        }
        let device = [described(raw.device().map_err(&refused)?)?];
        let (device, context) = (choose(&device, None)?, raw.context().map_err(&refused)?);
        // SAFETY: the queue keeps its context alive. The wrapper gives this reference back.
        unsafe { retain_context(context) }.map_err(|code| refused(code.into()))?;
        // The kernels are built for this device alone, whatever others the context has.
        let context = Context::new(context, &[device.raw.id()]);
        Ok(Self::in_context(raw, context, device))
    }

    /// Shares the caller's buffer of `len` values. Its flags may forbid kernels to read or write
    /// it, so it is only for copies.
    ///
    /// # Safety
    /// The handle is null or valid.
    pub unsafe fn share(
        &self,
        what: &'static str,
        handle: cl_mem,
        len: usize,
    ) -> Result<Buffer<f64>> {
        if handle.is_null() {
            return Err(HandleError::Null { what }.into());
        }
        let refused = failed("taking the caller's buffer");
        // SAFETY: the caller's promise. The wrapper gives this reference back.
        unsafe { retain_mem_object(handle) }.map_err(|code| refused(code.into()))?;
        let raw = opencl3::memory::Buffer::new(handle);
        if raw.mem_type().map_err(&refused)? != CL_MEM_OBJECT_BUFFER {
            return Err(HandleError::NotBuffer { what }.into());
        }
        if raw.context().map_err(&refused)? != self.context().get() {
            return Err(HandleError::Foreign { what }.into());
        }
        let (expected, found) = (len * size_of::<f64>(), raw.size().map_err(&refused)?);
        if found != expected {
            return Err(HandleError::Size {
                what,
                expected,
                found,
            }
            .into());
        }
        Ok(Buffer { raw, len })
    }
}
