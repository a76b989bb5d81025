//! The buffers of one channel.

use std::ops::Range;

use super::{BEAT_BYTES, PAGE_BYTES};

struct Buffer {
    address: u64,
    words: Vec<u64>,
}

impl Buffer {
    fn end(&self) -> u64 {
        self.address + 8 * self.words.len() as u64
    }
}

pub(crate) struct Storage {
    addresses: Range<u64>,
    /// In order of address.
    buffers: Vec<Buffer>,
}

impl Storage {
    pub fn new(addresses: Range<u64>) -> Self {
        let buffers = vec![];
        Self { addresses, buffers }
    }

    /// Takes the first gap that holds `bytes`, rounded up to whole beats.
    pub fn allocate(&mut self, bytes: u64, fill: u64) -> Option<u64> {
        let bytes = bytes.max(1).checked_next_multiple_of(BEAT_BYTES)?;
        let starts = [self.addresses.start].into_iter();
        let starts = starts.chain(self.buffers.iter().map(Buffer::end));
        let ends = self.buffers.iter().map(|buffer| buffer.address);
        let (index, (address, _)) = starts
            .map(|start| start.next_multiple_of(PAGE_BYTES))
            .zip(ends.chain([self.addresses.end]))
            .enumerate()
            .find(|(_, (start, end))| end.saturating_sub(*start) >= bytes)?;
        let words = vec![fill; bytes as usize / 8];
        self.buffers.insert(index, Buffer { address, words });
        Some(address)
    }

    pub fn free(&mut self, address: u64) -> Option<()> {
        self.buffers.remove(self.starting_at(address)?);
        Some(())
    }

    pub fn buffer_mut(&mut self, address: u64) -> Option<&mut [u64]> {
        let index = self.starting_at(address)?;
        Some(&mut self.buffers[index].words)
    }

    pub fn words(&self, address: u64, count: usize) -> Option<&[u64]> {
        let (index, first) = self.locate(address)?;
        self.buffers[index].words.get(first..)?.get(..count)
    }

    pub fn words_mut(&mut self, address: u64, count: usize) -> Option<&mut [u64]> {
        let (index, first) = self.locate(address)?;
        self.buffers[index].words.get_mut(first..)?.get_mut(..count)
    }

    fn starting_at(&self, address: u64) -> Option<usize> {
        let (index, first) = self.locate(address)?;
        (first == 0).then_some(index)
    }

    /// The last buffer that starts at or below `address`, and the word of it that is meant.
    fn locate(&self, address: u64) -> Option<(usize, usize)> {
        let after = self.buffers.partition_point(|b| b.address <= address);
        let index = after.checked_sub(1).filter(|_| address.is_multiple_of(8))?;
        Some((index, (address - self.buffers[index].address) as usize / 8))
    }
}
