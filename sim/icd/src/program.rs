//! Programs, kernels and buffers.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use ilufab_rdf::kernel::NAME;
use opencl_sys::*;

use crate::call::{Handle, answer, created, put, share, status, text};
use crate::card::{Buffer, Card, Kernel};

pub unsafe extern "C" fn create_program(
    _context: Handle,
    count: cl_uint,
    _devices: *const Handle,
    lengths: *const usize,
    binaries: *mut *const u8,
    loaded: *mut cl_int,
    status: *mut cl_int,
) -> Handle {
    // SAFETY: the lists hold one entry, the binary has that length, and the rest are outputs.
    unsafe {
        if count != 1 || lengths.is_null() || binaries.is_null() || (*binaries).is_null() {
            return created::<Card>(Err(CL_INVALID_VALUE), status);
        }
        let card = Card::load(slice::from_raw_parts(*binaries, *lengths));
        put(loaded, *card.as_ref().err().unwrap_or(&CL_SUCCESS));
        created(card, status)
    }
}

/// A binary is ready as it is.
pub unsafe extern "C" fn build_program(
    program: Handle,
    _count: cl_uint,
    _devices: *const Handle,
    _options: *const c_char,
    notify: Option<unsafe extern "C" fn(Handle, *mut c_void)>,
    data: *mut c_void,
) -> cl_int {
    if let Some(notify) = notify {
        // SAFETY: the caller gave the function for these arguments.
        unsafe { notify(program, data) };
    }
    CL_SUCCESS
}

pub unsafe extern "C" fn program_info(
    _program: Handle,
    name: cl_program_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    match name {
        // SAFETY: they are the call's outputs.
        CL_PROGRAM_KERNEL_NAMES => unsafe { answer(&text(NAME), room, value, size) },
        _ => CL_INVALID_VALUE,
    }
}

pub unsafe extern "C" fn create_kernel(
    program: Handle,
    name: *const c_char,
    status: *mut cl_int,
) -> Handle {
    // SAFETY: they are a program, a C string and an output.
    unsafe {
        let kernel = match !name.is_null() && CStr::from_ptr(name).to_bytes() == NAME.as_bytes() {
            true => share(program, CL_INVALID_PROGRAM).map(Kernel::new),
            false => Err(CL_INVALID_KERNEL_NAME),
        };
        created(kernel, status)
    }
}

pub unsafe extern "C" fn set_argument(
    kernel: Handle,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    if value.is_null() {
        return CL_INVALID_ARG_VALUE;
    }
    // SAFETY: `value` has `size` bytes, and is read as a handle only where `set` has found a
    // pointer argument and a handle's size.
    status(|| unsafe {
        let buffer = || {
            share(
                value.cast::<Handle>().read_unaligned(),
                CL_INVALID_MEM_OBJECT,
            )
        };
        let given = slice::from_raw_parts(value.cast(), size);
        share::<Kernel>(kernel, CL_INVALID_KERNEL)?.set(index as usize, given, buffer)
    })
}

/// The board's memory is not the host's, so a host pointer only gives the first contents.
pub unsafe extern "C" fn create_buffer(
    _context: Handle,
    flags: cl_mem_flags,
    size: usize,
    host: *mut c_void,
    status: *mut cl_int,
) -> Handle {
    let has_contents = flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
    // SAFETY: it is read only if it is not null, and then it has `size` bytes.
    let contents = || unsafe { slice::from_raw_parts(host.cast::<u8>(), size) }.to_vec();
    let buffer = match size {
        0 => Err(CL_INVALID_BUFFER_SIZE),
        _ if has_contents == host.is_null() => Err(CL_INVALID_HOST_PTR),
        _ => Ok(Buffer::new(size, has_contents.then(contents))),
    };
    // SAFETY: it is the call's output.
    unsafe { created(buffer, status) }
}
