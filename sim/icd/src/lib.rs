//! An OpenCL driver (ICD) whose one accelerator is the simulated hardware.
//!
//! It plays the part of a card's runtime: it takes an xclbin, puts each buffer in the bank of its
//! argument, writes the arguments to the registers that the xclbin declares, and waits for
//! `ap_done`. Name the library in `OCL_ICD_VENDORS` to use it.
//!
//! It has the calls of [`DISPATCH`] and no others, so do not install it for the whole system.
//!
//! # Safety
//! Every entry point relies on OpenCL's rules for its caller: a handle is null or alive and of the
//! right kind, and a pointer is null or valid for the size passed with it.

mod call;
mod card;
mod platform;
mod program;
mod queue;

use std::ffi::{CStr, c_char, c_void};
use std::{mem, ptr};

use opencl_sys::cl_icd::cl_icd_dispatch;

use call::{release, retain};
use card::{Buffer, Card, Kernel};
use queue::{Event, Queue};

/// The table at the start of every handle, through which the loader calls the driver.
pub static DISPATCH: Dispatch = Dispatch(cl_icd_dispatch {
    clGetPlatformInfo: Some(platform::platform_info),
    clGetDeviceIDs: Some(platform::device_ids),
    clGetDeviceInfo: Some(platform::device_info),
    clCreateContext: Some(platform::create_context),
    clRetainContext: Some(retain::<()>),
    clReleaseContext: Some(release::<()>),

    clCreateProgramWithBinary: Some(program::create_program),
    clBuildProgram: Some(program::build_program),
    clGetProgramInfo: Some(program::program_info),
    clRetainProgram: Some(retain::<Card>),
    clReleaseProgram: Some(release::<Card>),
    clCreateKernel: Some(program::create_kernel),
    clSetKernelArg: Some(program::set_argument),
    clRetainKernel: Some(retain::<Kernel>),
    clReleaseKernel: Some(release::<Kernel>),
    clCreateBuffer: Some(program::create_buffer),
    clRetainMemObject: Some(retain::<Buffer>),
    clReleaseMemObject: Some(release::<Buffer>),

    clCreateCommandQueue: Some(queue::create_queue),
    clEnqueueReadBuffer: Some(queue::read_buffer),
    clEnqueueWriteBuffer: Some(queue::write_buffer),
    clEnqueueTask: Some(queue::task),
    clFlush: Some(queue::flush),
    clFinish: Some(queue::finish),
    clRetainCommandQueue: Some(retain::<Queue>),
    clReleaseCommandQueue: Some(release::<Queue>),
    clWaitForEvents: Some(queue::wait_for_events),
    clGetEventInfo: Some(queue::event_info),
    clRetainEvent: Some(retain::<Event>),
    clReleaseEvent: Some(release::<Event>),
    // SAFETY: every entry is a pointer that may be null.
    ..unsafe { mem::zeroed() }
});

/// OpenCL's table of entry points.
#[repr(transparent)]
pub struct Dispatch(cl_icd_dispatch);

// SAFETY: it holds only addresses of functions, and never changes.
unsafe impl Sync for Dispatch {}

/// The one symbol that the loader looks up.
///
/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller vouches for it.
    match unsafe { CStr::from_ptr(name) }.to_bytes() {
        b"clIcdGetPlatformIDsKHR" => platform::platform_ids as *mut c_void,
        b"clGetPlatformInfo" => platform::platform_info as *mut c_void,
        _ => ptr::null_mut(),
    }
}
