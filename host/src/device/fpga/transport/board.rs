//! A board, through OpenCL 1.2.

use std::ops::{ControlFlow, Range};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{mem, thread};

use ilufab_rdf::{Config, kernel, registers};
use memmap2::MmapMut;
use opencl3::command_queue::CommandQueue;
use opencl3::kernel::Kernel;
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, CL_MEM_USE_HOST_PTR, ClMem};
use opencl3::types::{CL_BLOCKING, CL_NON_BLOCKING};

use super::bitstream::Bitstream;
use super::card::Card;
use super::interface::{Fill, Transport, Watch, unusable};
use super::xrt::{BINDING, failed};
use crate::error::{Error, Result};
use crate::options::Options;
use crate::sparse::memory;

/// An OpenCL accelerator that holds the kernel.
///
/// OpenCL shows nothing of a running kernel, so progress is told, and a solve can be cancelled,
/// only when a launch has ended.
pub struct Fpga {
    /// None before the first allocation, and after a launch that did not end.
    session: Option<Session>,
    /// The host's copies, in whole pages, which the runtime can transfer without copying them.
    /// They are dropped after the buffers that use them.
    copies: Vec<MmapMut>,
    card: Arc<Card>,
    config: Config,
    bank_bytes: usize,
    timeout: Duration,
    /// Whether a launch did not end, so that the kernel may still be running.
    is_abandoned: bool,
}

struct Session {
    kernel: Kernel,
    buffers: Vec<Buffer<u64>>,
    queue: CommandQueue,
}

impl Fpga {
    /// How long a launch may take, unless [`Self::with_timeout`] says otherwise. The kernel's own
    /// watchdog ends a stalled run far sooner; this is for a card that has stopped answering.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

    /// Programs the device that `options` names, or else the first that takes the bitstream.
    pub fn open(bitstream: &Bitstream, options: &Options) -> Result<Self> {
        let (found, wanted) = (bitstream.config(), options.config);
        if found != wanted {
            return Err(Error::Device(format!(
                "{} holds the configuration {found}, not {wanted}; use that one, or build an \
                 xclbin with `ilufab package --config {wanted}`",
                bitstream.path.display(),
                found = found.name,
                wanted = wanted.name,
            )));
        }
        Ok(Self {
            session: None,
            copies: Vec::new(),
            card: Card::find(bitstream, options.device)?,
            config: found,
            bank_bytes: bitstream.bank_bytes(),
            timeout: Self::DEFAULT_TIMEOUT,
            is_abandoned: false,
        })
    }

    /// With another limit on the time of one launch.
    pub fn with_timeout(mut self, timeout: Duration) -> Self {
        self.timeout = timeout;
        self
    }

    /// Leaves to a running kernel all that it may use, for good. Releasing the session could wait
    /// for it, and a runtime may let it write straight into the host's copies.
    fn abandon(&mut self) {
        mem::forget((
            self.session.take(),
            mem::take(&mut self.copies),
            self.card.clone(),
        ));
        self.is_abandoned = true;
    }

    /// Sets the argument whose first register is `offset`.
    fn set<T>(&self, kernel: &Kernel, offset: usize, value: &T) -> Result<()> {
        let index = self
            .config
            .arguments()
            .iter()
            .position(|it| it.offset == offset);
        let index = index.expect("the register belongs to an argument") as u32;
        // SAFETY: `Bitstream` has compared the kernel's arguments with this register map.
        unsafe { kernel.set_arg(index, value) }.map_err(failed(BINDING))
    }
}

fn words(copy: &mut MmapMut) -> &mut [u64] {
    bytemuck::cast_slice_mut(copy)
}

impl Transport for Fpga {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        if self.is_abandoned {
            return Err(unusable());
        }
        self.session = None;
        let map = |&words: &usize| {
            MmapMut::map_anon(8 * words.max(1)).map_err(|_| memory::refused::<u64>(words))
        };
        self.copies = words.iter().map(map).collect::<Result<_, _>>()?;
        let Card {
            program, context, ..
        } = &*self.card;
        let buffer = |copy: &mut MmapMut| {
            let (flags, len) = (CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, copy.len() / 8);
            // SAFETY: the copy has that length, and outlives every use of the buffer.
            unsafe { Buffer::<u64>::create(context, flags, len, copy.as_mut_ptr().cast()) }
                .map_err(failed("allocating a buffer"))
        };
        let session = Session {
            buffers: self.copies.iter_mut().map(buffer).collect::<Result<_>>()?,
            kernel: Kernel::create(program, kernel::NAME).map_err(failed("finding the kernel"))?,
            queue: CommandQueue::create_default(context, 0).map_err(failed("making a queue"))?,
        };
        // This puts each buffer in its bank, so it has to come before any transfer.
        for (index, buffer) in session.buffers.iter().enumerate() {
            self.set(&session.kernel, registers::pointer(index), &buffer.get())?;
        }
        self.set(
            &session.kernel,
            registers::WATCHDOG_LIMIT,
            &registers::DEFAULT_WATCHDOG_LIMIT,
        )?;
        self.session = Some(session);
        Ok(())
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        self.copies.iter_mut().map(words).collect()
    }

    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        let Session { buffers, queue, .. } = self.session.as_mut().ok_or_else(unusable)?;
        for (index, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
            let (buffer, data) = (
                &mut buffers[*index],
                &words(&mut self.copies[*index])[part.clone()],
            );
            // SAFETY: the call blocks, and no kernel is running.
            unsafe { queue.enqueue_write_buffer(buffer, CL_BLOCKING, 8 * part.start, data, &[]) }
                .map_err(failed("writing to the card"))?;
        }
        Ok(())
    }

    fn fill_and_upload(&mut self, parts: &[(usize, Range<usize>)], fill: &mut Fill) -> Result<()> {
        let Session { buffers, queue, .. } = self.session.as_mut().ok_or_else(unusable)?;
        let started = (parts.iter().enumerate()).try_for_each(|(number, (index, part))| {
            let (buffer, data) = (
                &mut buffers[*index],
                &mut words(&mut self.copies[*index])[part.clone()],
            );
            fill(number, data);
            // SAFETY: no kernel is running, and nothing touches these words until the queue is done.
            unsafe {
                queue.enqueue_write_buffer(buffer, CL_NON_BLOCKING, 8 * part.start, data, &[])
            }?;
            queue.flush()
        });
        let finished = queue.finish();
        started.and(finished).map_err(failed("writing to the card"))
    }

    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        let Session { buffers, queue, .. } = self.session.as_ref().ok_or_else(unusable)?;
        for (index, part) in parts.iter().filter(|(_, part)| !part.is_empty()) {
            let (buffer, data) = (
                &buffers[*index],
                &mut words(&mut self.copies[*index])[part.clone()],
            );
            // SAFETY: the call blocks, and no kernel is running.
            unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 8 * part.start, data, &[]) }
                .map_err(failed("reading from the card"))?;
        }
        Ok(())
    }

    fn launch(&mut self, program_words: usize, _: &mut Watch) -> Result<ControlFlow<()>> {
        let Session { kernel, queue, .. } = self.session.as_ref().ok_or_else(unusable)?;
        self.set(kernel, registers::PROGRAM_WORDS, &(program_words as u32))?;
        // SAFETY: every argument is set, and the kernel reaches only the card's memory.
        let run = unsafe { queue.enqueue_task(kernel.get(), &[]) };
        let run = run.map_err(failed("launching the kernel"))?;

        // OpenCL cannot wait with a limit, so another thread does the waiting.
        let (sender, receiver) = mpsc::channel();
        if let Err(cause) = thread::Builder::new().spawn(move || sender.send(run.wait())) {
            self.abandon();
            return Err(Error::Device(format!(
                "cannot start a thread to wait for the kernel: {cause}"
            )));
        }
        let Ok(ended) = receiver.recv_timeout(self.timeout) else {
            self.abandon();
            return Err(Error::Device(format!(
                "the kernel did not finish within {:?}; allow more with --timeout, or reset the card",
                self.timeout
            )));
        };
        ended.map_err(failed("running the kernel"))?;
        Ok(ControlFlow::Continue(()))
    }

    fn channel_bytes(&self) -> usize {
        self.bank_bytes
    }

    fn describe(&self) -> String {
        let device = &self.card.device;
        let name = format!("{} {}", device.platform, device.name);
        format!(
            "{} on OpenCL device {}, {}",
            self.config.name,
            device.index,
            name.trim()
        )
    }
}
