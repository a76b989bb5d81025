//! A caller whose system is already on the GPU.

use std::ptr::null_mut;

use ilufab::matrix::BlockCsr;
use ilufab::{BufferSolver, Error, Options, Result, opencl};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device;
use opencl3::error_codes::ClError;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

pub struct Caller {
    solver: BufferSolver,
    queue: CommandQueue,
    /// The values, `b` and `x`.
    buffers: [Buffer<f64>; 3],
    /// The bytes of a vector.
    size: usize,
}

impl Caller {
    /// None if buffers do not go with this matrix and these options.
    pub fn new(matrix: &BlockCsr, b: &[f64], options: &Options) -> Result<Option<Self>> {
        let id = opencl::choose(&opencl::devices()?, options.device)?.id();
        let context = Context::from_device(&Device::new(id)).map_err(failed)?;
        let queue = CommandQueue::create_default(&context, 0).map_err(failed)?;
        let mut options = *options;
        options.device = None;
        // SAFETY: the queue is alive.
        let solver = match unsafe {
            BufferSolver::new(queue.get(), matrix.pattern(), matrix.block_size(), &options)
        } {
            Err(Error::Unsupported(_)) => return Ok(None),
            made => made?,
        };
        // SAFETY: the buffer has the values' length, and the write waits.
        let send = |values: &[f64]| unsafe {
            let made = Buffer::create(&context, CL_MEM_READ_WRITE, values.len(), null_mut());
            let mut buffer = made.map_err(failed)?;
            let written = queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, values, &[]);
            written.map(|_| buffer).map_err(failed)
        };
        Ok(Some(Self {
            buffers: [send(matrix.values())?, send(b)?, send(b)?],
            size: size_of_val(b),
            solver,
            queue,
        }))
    }

    /// Factorises, and solves from zero.
    pub fn step(&mut self) -> Result<()> {
        let [values, b, x] = &mut self.buffers;
        // SAFETY: the buffers are alive, and `x` has that size.
        unsafe {
            (self.queue.enqueue_fill_buffer(x, &[0.0], 0, self.size, &[])).map_err(failed)?;
            self.solver.factorise(values.get())?;
            self.solver.solve(b.get(), x.get()).map(drop)
        }
    }
}

fn failed(error: ClError) -> Error {
    Error::Device(format!(
        "OpenCL failed on the benchmark's own buffers: {error}"
    ))
}
