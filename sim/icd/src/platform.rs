//! The one platform, its one device, and contexts, which hold nothing.

use std::ffi::{c_char, c_void};

use ilufab_rdf::card::Card;
use ilufab_rdf::kernel::VENDOR;
use ilufab_sim::MemoryModel;
use opencl_sys::*;

use crate::call::{Handle, Object, answer, created, put, text};

const VERSION: &str = concat!("OpenCL 1.2 ilufab ", env!("CARGO_PKG_VERSION"));
const PROFILE: &str = "EMBEDDED_PROFILE";

static PLATFORM: Object<()> = Object::new(());
static DEVICE: Object<()> = Object::new(());

/// Answers a request for a list with its only member.
unsafe fn only(
    member: &Object<()>,
    room: cl_uint,
    list: *mut Handle,
    count: *mut cl_uint,
) -> cl_int {
    if room == 0 && !list.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: both are the call's outputs, and `list` has room.
    unsafe {
        put(list, std::ptr::from_ref(member) as Handle);
        put(count, 1);
    }
    CL_SUCCESS
}

pub unsafe extern "C" fn platform_ids(
    room: cl_uint,
    list: *mut Handle,
    count: *mut cl_uint,
) -> cl_int {
    // SAFETY: they are the call's outputs.
    unsafe { only(&PLATFORM, room, list, count) }
}

pub unsafe extern "C" fn platform_info(
    _platform: Handle,
    name: cl_platform_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let found = match name {
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR | CL_PLATFORM_ICD_SUFFIX_KHR => VENDOR,
        CL_PLATFORM_VERSION => VERSION,
        CL_PLATFORM_PROFILE => PROFILE,
        CL_PLATFORM_EXTENSIONS => "cl_khr_icd",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: they are the call's outputs.
    unsafe { answer(&text(found), room, value, size) }
}

pub unsafe extern "C" fn device_ids(
    _platform: Handle,
    kind: cl_device_type,
    room: cl_uint,
    list: *mut Handle,
    count: *mut cl_uint,
) -> cl_int {
    if kind & (CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_DEFAULT) == 0 {
        return CL_DEVICE_NOT_FOUND;
    }
    // SAFETY: they are the call's outputs.
    unsafe { only(&DEVICE, room, list, count) }
}

pub unsafe extern "C" fn device_info(
    _device: Handle,
    name: cl_device_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    let bank = Card::U280.bank_bytes as u64;
    let banks = MemoryModel::default().channels as u64;
    let found = match name {
        CL_DEVICE_NAME => text("simulated card"),
        CL_DEVICE_VENDOR => text(VENDOR),
        CL_DEVICE_VERSION => text(VERSION),
        CL_DEVICE_PROFILE => text(PROFILE),
        CL_DEVICE_EXTENSIONS => text(""),
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_ACCELERATOR.to_ne_bytes().into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => (banks * bank).to_ne_bytes().into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => bank.to_ne_bytes().into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3_u32.to_ne_bytes().into(),
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: they are the call's outputs.
    unsafe { answer(&found, room, value, size) }
}

type Notify = unsafe extern "C" fn(*const c_char, *const c_void, usize, *mut c_void);

pub unsafe extern "C" fn create_context(
    _properties: *const cl_context_properties,
    _count: cl_uint,
    _devices: *const Handle,
    _notify: Option<Notify>,
    _data: *mut c_void,
    status: *mut cl_int,
) -> Handle {
    // SAFETY: it is the call's output.
    unsafe { created(Ok(()), status) }
}
