//! In-order queues and their events. A transfer ends within its call; a launch has its own thread.

use std::ffi::c_void;
use std::sync::{Arc, Mutex, OnceLock};
use std::{ptr, slice, thread};

use opencl_sys::*;

use crate::call::{Handle, Object, Result, Shared, answer, created, handle, lock, share, status};
use crate::card::{Buffer, Kernel};

/// How a command ended, once it has.
pub type Event = OnceLock<Result>;
/// The latest command's event.
pub type Queue = Mutex<Option<Shared<Event>>>;

/// A place in a queue.
struct Command {
    previous: Option<Shared<Event>>,
    awaited: Vec<Shared<Event>>,
    event: Shared<Event>,
}

impl Command {
    /// From the arguments that every `clEnqueue` call has.
    unsafe fn enqueue(
        queue: Handle,
        count: cl_uint,
        list: *const Handle,
        out: *mut Handle,
    ) -> Result<Self> {
        // SAFETY: they are a queue, that many events, and an output.
        unsafe {
            let queue = share::<Queue>(queue, CL_INVALID_COMMAND_QUEUE)?;
            let (awaited, event) = (events(count, list)?, Arc::new(Object::new(Event::new())));
            if !out.is_null() {
                out.write(handle(event.clone()));
            }
            let previous = lock(&queue).replace(event.clone());
            Ok(Self {
                previous,
                awaited,
                event,
            })
        }
    }

    fn run(self, work: impl FnOnce() -> Result) -> Result {
        if let Some(previous) = &self.previous {
            let _ = previous.wait();
        }
        let outcome = wait(&self.awaited).and_then(|()| work());
        *self.event.get_or_init(|| outcome)
    }
}

unsafe fn events(count: cl_uint, list: *const Handle) -> Result<Vec<Shared<Event>>> {
    if (count == 0) != list.is_null() {
        return Err(CL_INVALID_EVENT_WAIT_LIST);
    }
    // SAFETY: the list holds `count` events.
    let event = |index| unsafe { share(*list.add(index), CL_INVALID_EVENT) };
    (0..count as usize).map(event).collect()
}

fn wait(events: &[Shared<Event>]) -> Result {
    match events.iter().filter(|event| event.wait().is_err()).count() {
        0 => Ok(()),
        _ => Err(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST),
    }
}

pub unsafe extern "C" fn create_queue(
    _context: Handle,
    _device: Handle,
    properties: cl_command_queue_properties,
    status: *mut cl_int,
) -> Handle {
    let queue = (properties == 0).then(Queue::default);
    // SAFETY: it is the call's output.
    unsafe { created(queue.ok_or(CL_INVALID_QUEUE_PROPERTIES), status) }
}

pub unsafe extern "C" fn read_buffer(
    queue: Handle,
    buffer: Handle,
    _blocking: cl_bool,
    offset: usize,
    size: usize,
    to: *mut c_void,
    count: cl_uint,
    list: *const Handle,
    event: *mut Handle,
) -> cl_int {
    if to.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the handles are of these kinds, and `to` has room for `size` bytes.
    status(|| unsafe {
        let buffer = share::<Buffer>(buffer, CL_INVALID_MEM_OBJECT)?;
        let copy = |part: &mut [u8]| ptr::copy_nonoverlapping(part.as_ptr(), to.cast(), size);
        Command::enqueue(queue, count, list, event)?.run(|| buffer.access(offset, size, copy))
    })
}

pub unsafe extern "C" fn write_buffer(
    queue: Handle,
    buffer: Handle,
    _blocking: cl_bool,
    offset: usize,
    size: usize,
    from: *const c_void,
    count: cl_uint,
    list: *const Handle,
    event: *mut Handle,
) -> cl_int {
    if from.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the handles are of these kinds, and `from` has `size` bytes.
    status(|| unsafe {
        let buffer = share::<Buffer>(buffer, CL_INVALID_MEM_OBJECT)?;
        let copy = |part: &mut [u8]| part.copy_from_slice(slice::from_raw_parts(from.cast(), size));
        Command::enqueue(queue, count, list, event)?.run(|| buffer.access(offset, size, copy))
    })
}

pub unsafe extern "C" fn task(
    queue: Handle,
    kernel: Handle,
    count: cl_uint,
    list: *const Handle,
    event: *mut Handle,
) -> cl_int {
    // SAFETY: the handles are of these kinds.
    status(|| unsafe {
        let launch = share::<Kernel>(kernel, CL_INVALID_KERNEL)?.launch()?;
        let command = Command::enqueue(queue, count, list, event)?;
        thread::spawn(|| command.run(launch));
        Ok(())
    })
}

/// Every command is under way already.
pub extern "C" fn flush(_queue: Handle) -> cl_int {
    CL_SUCCESS
}

pub unsafe extern "C" fn finish(queue: Handle) -> cl_int {
    // SAFETY: it is a queue.
    status(|| unsafe { Command::enqueue(queue, 0, ptr::null(), ptr::null_mut()) }?.run(|| Ok(())))
}

pub unsafe extern "C" fn wait_for_events(count: cl_uint, list: *const Handle) -> cl_int {
    // SAFETY: the list holds `count` events.
    status(|| wait(&unsafe { events(count, list) }?))
}

pub unsafe extern "C" fn event_info(
    event: Handle,
    name: cl_event_info,
    room: usize,
    value: *mut c_void,
    size: *mut usize,
) -> cl_int {
    // SAFETY: they are an event and the call's outputs.
    unsafe {
        match (share::<Event>(event, CL_INVALID_EVENT), name) {
            (Ok(event), CL_EVENT_COMMAND_EXECUTION_STATUS) => {
                let ended = event.get().map(|end| end.err().unwrap_or(CL_COMPLETE));
                answer(
                    &ended.unwrap_or(CL_RUNNING).to_ne_bytes(),
                    room,
                    value,
                    size,
                )
            }
            (event, _) => event.err().unwrap_or(CL_INVALID_VALUE),
        }
    }
}
