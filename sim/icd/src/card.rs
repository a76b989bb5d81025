//! A simulated board with an xclbin loaded. All that it knows of the kernel comes from that file.

use std::sync::Mutex;

use ilufab_rdf::memory::CHANNEL_BYTES;
use ilufab_rdf::registers::{CONTROL, DONE, START};
use ilufab_rdf::xclbin::{LinkedArgument, Xclbin};
use ilufab_sim::{Board, MemoryModel};
use opencl_sys::*;

use crate::call::{Result, Shared, lock, refusal};

/// Cycles between two looks at the control register.
const POLL_CYCLES: u64 = 256;
/// What memory holds before it is written: a NaN, so that relying on it shows.
const UNWRITTEN: u8 = 0xff;

/// What OpenCL calls a program.
pub struct Card {
    arguments: Vec<LinkedArgument>,
    board: Mutex<Board>,
}

impl Card {
    pub fn load(binary: &[u8]) -> Result<Self> {
        let invalid = |reason: &dyn std::fmt::Display| refusal(CL_INVALID_BINARY, reason);
        let xclbin = Xclbin::read(binary).map_err(|error| invalid(&error))?;
        if xclbin.has_bitstream {
            return Err(invalid(&"it cannot run a bitstream, which is for a card"));
        }
        let config = xclbin.config;
        let config = config.ok_or_else(|| invalid(&"the xclbin's configuration is unknown"))?;
        let banks = xclbin.arguments.iter().filter_map(|argument| argument.bank);
        let smallest = banks.map(|bank| bank.bytes.min(u32::MAX.into())).min();
        let mut memory = MemoryModel::default();
        memory.channel_bytes = smallest.unwrap_or(CHANNEL_BYTES as u64);
        let board = Board::new(&config, memory).map_err(|error| invalid(&error))?;
        Ok(Self {
            arguments: xclbin.arguments,
            board: Mutex::new(board),
        })
    }
}

/// A buffer lies nowhere until it becomes an argument, which decides its bank.
pub struct Buffer {
    bytes: usize,
    place: Mutex<Place>,
}

enum Place {
    Nowhere(Option<Vec<u8>>),
    Bank {
        card: Shared<Card>,
        bank: usize,
        address: u64,
    },
}

impl Buffer {
    pub fn new(bytes: usize, contents: Option<Vec<u8>>) -> Self {
        let place = Mutex::new(Place::Nowhere(contents));
        Self { bytes, place }
    }

    /// Lets `transfer` at some of its bytes on the board.
    pub fn access(&self, offset: usize, size: usize, transfer: impl FnOnce(&mut [u8])) -> Result {
        let Place::Bank { card, address, .. } = &*lock(&self.place) else {
            let reason = "a buffer has no bank until it is a kernel's argument";
            return Err(refusal(CL_INVALID_MEM_OBJECT, reason));
        };
        let mut board = lock(&card.board);
        let all = &mut bytes(&mut board, *address)[..self.bytes];
        let part = all.get_mut(offset..).and_then(|rest| rest.get_mut(..size));
        part.map(transfer).ok_or(CL_INVALID_VALUE)
    }

    /// Its address in that bank.
    fn bind(&self, to: &Shared<Card>, wanted: usize) -> Result<u64> {
        let mut place = lock(&self.place);
        let contents = match &*place {
            Place::Nowhere(contents) => contents,
            Place::Bank {
                card,
                bank,
                address,
            } if Shared::ptr_eq(card, to) && *bank == wanted => {
                return Ok(*address);
            }
            Place::Bank { .. } => {
                let reason = "the buffer already lies in another bank";
                return Err(refusal(CL_INVALID_ARG_VALUE, reason));
            }
        };
        let mut board = lock(&to.board);
        let address = board.allocate(wanted, self.bytes);
        let address = address.map_err(|error| refusal(CL_MEM_OBJECT_ALLOCATION_FAILURE, error))?;
        let memory = &mut bytes(&mut board, address)[..self.bytes];
        match contents {
            Some(contents) => memory.copy_from_slice(contents),
            None => memory.fill(UNWRITTEN),
        }
        *place = Place::Bank {
            card: to.clone(),
            bank: wanted,
            address,
        };
        Ok(address)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        if let Self::Bank { card, address, .. } = self {
            let freed = lock(&card.board).free(*address);
            freed.expect("only its owner frees a buffer");
        }
    }
}

fn bytes(board: &mut Board, address: u64) -> &mut [u8] {
    let words = board.buffer_mut(address).expect("the buffer is alive");
    // SAFETY: any bytes are a valid word, and the other way round.
    unsafe { std::slice::from_raw_parts_mut(words.as_mut_ptr().cast(), size_of_val(words)) }
}

/// An argument's bytes, as they go into its registers.
#[derive(Clone)]
struct Value {
    bytes: Vec<u8>,
    /// Keeps the buffer that they point to.
    _buffer: Option<Shared<Buffer>>,
}

/// The arguments that have been set so far.
pub struct Kernel {
    card: Shared<Card>,
    values: Mutex<Vec<Option<Value>>>,
}

impl Kernel {
    pub fn new(card: Shared<Card>) -> Self {
        let values = Mutex::new(vec![None; card.arguments.len()]);
        Self { card, values }
    }

    /// Sets an argument from the bytes given. If it is a pointer, they are `buffer`'s handle.
    pub fn set(
        &self,
        index: usize,
        given: &[u8],
        buffer: impl FnOnce() -> Result<Shared<Buffer>>,
    ) -> Result {
        let argument = self.card.arguments.get(index).ok_or(CL_INVALID_ARG_INDEX)?;
        let (bytes, buffer) = match argument.bank {
            None if given.len() == argument.bytes => (given.to_vec(), None),
            Some(bank) if given.len() == size_of::<cl_mem>() => {
                let buffer = buffer()?;
                let address = buffer.bind(&self.card, bank.index)?;
                (address.to_le_bytes().to_vec(), Some(buffer))
            }
            _ => return Err(CL_INVALID_ARG_SIZE),
        };
        lock(&self.values)[index] = Some(Value {
            bytes,
            _buffer: buffer,
        });
        Ok(())
    }

    /// A run with the present arguments, to be carried out later.
    pub fn launch(&self) -> Result<impl FnOnce() -> Result + use<>> {
        let values: Option<Vec<_>> = lock(&self.values).iter().cloned().collect();
        let (card, values) = (self.card.clone(), values.ok_or(CL_INVALID_KERNEL_ARGS)?);
        Ok(move || run(&card, &values).map_err(|error| refusal(CL_OUT_OF_RESOURCES, error)))
    }
}

/// The `ap_ctrl_hs` protocol.
fn run(card: &Card, values: &[Value]) -> std::result::Result<(), ilufab_sim::Error> {
    let mut board = lock(&card.board);
    for (argument, value) in card.arguments.iter().zip(values) {
        for (index, &word) in value.bytes.as_chunks().0.iter().enumerate() {
            let offset = argument.offset.saturating_add(4 * index);
            let offset = offset.try_into().unwrap_or(u32::MAX);
            board.write_register(offset, u32::from_le_bytes(word))?;
        }
    }
    board.write_register(CONTROL as u32, START)?;
    while board.read_register(CONTROL as u32)? & DONE == 0 {
        board.run(POLL_CYCLES)?;
    }
    Ok(())
}
