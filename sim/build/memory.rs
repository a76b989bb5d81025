//! Turns memories into stores. Most read the same word cycle after cycle, which costs no fetch.

use ilufab_hdl::netlist::Binary::{And, Equal, Mul, Or, Xor};

use crate::flatten::{Flat, Store};
use crate::limb::{Limb, Op};
use crate::word::Word;

/// A memory's ports.
pub struct Memory {
    pub address_bits: usize,
    pub write: Limb,
    pub write_address: Limb,
    pub word: Word,
    pub read_address: Limb,
    /// Where the word that was read lies in the state.
    pub read_data: usize,
}

/// Appends the memories to the state, and their work to the step.
pub fn lay_out(flat: &mut Flat, memories: &[Memory]) {
    let mut banks = Vec::<Vec<&Memory>>::new();
    for memory in memories {
        match banks
            .iter_mut()
            .find(|it| it[0].read_address == memory.read_address)
        {
            Some(bank) => bank.push(memory),
            None => banks.push(vec![memory]),
        }
    }
    let needs: Vec<_> = banks.iter().map(|bank| needs_fetch(flat, bank)).collect();
    for (bank, enable) in banks.iter().zip(needs) {
        bank.iter().for_each(|memory| add(flat, memory, enable));
    }
}

/// Whether memories that share a read address have yet to fetch what is there. A word of the state
/// holds the address that they last read with a mark above it, or 0 if that has been written since.
fn needs_fetch(flat: &mut Flat, bank: &[&Memory]) -> Limb {
    let (graph, address, slot) = (&mut flat.graph, bank[0].read_address, flat.words);
    flat.words += 1;
    let fetched = graph.add(Op::Load(slot), u64::MAX);
    let mark = graph.with(Or, address, 1 << u32::BITS);
    let mut is_written = graph.constant(0);
    for memory in bank {
        let is_same = graph.binary(Equal, memory.write_address, address);
        let hits = graph.binary(And, memory.write, is_same);
        is_written = graph.binary(Or, is_written, hits);
    }
    let zero = graph.constant(0);
    let next = graph.mux(is_written, zero, mark);
    flat.step.push(Store::always(slot, vec![next]));
    graph.binary(Xor, fetched, mark)
}

fn add(flat: &mut Flat, memory: &Memory, needs_fetch: Limb) {
    let (graph, start, limbs) = (&mut flat.graph, flat.words, memory.word.len());
    flat.words += limbs << memory.address_bits;
    let [write_offset, offset] =
        [memory.write_address, memory.read_address].map(|it| graph.with(Mul, it, limbs as u64));
    let fetch = |start| graph.add(Op::Fetch { start, offset }, u64::MAX);
    let fetched = (start..start + limbs).map(fetch).collect();
    flat.step.push(Store {
        enable: Some(needs_fetch),
        ..Store::always(memory.read_data, fetched)
    });
    flat.step.push(Store {
        start,
        offset: Some(write_offset),
        enable: Some(memory.write),
        word: memory.word.clone(),
    });
}
