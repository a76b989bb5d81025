use crate::prelude::*;

/// A two-port memory, as block RAM has it: one write and one read each cycle. Latency 1.
///
/// A read of the address being written gives the old word. Only the address bits that `depth`
/// needs are decoded, and an address past `depth` is a word like any other.
#[derive(LogicBlock)]
pub struct Ram<const N: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Stores `write_data` at the next edge.
    pub write: Signal<In, bool>,
    /// Where to store it.
    pub write_address: Signal<In, W<16>>,
    /// The word to store.
    pub write_data: Signal<In, W<N>>,
    /// Where to read.
    pub read_address: Signal<In, W<16>>,
    /// The word at the last cycle's `read_address`.
    pub read_data: Signal<Out, W<N>>,
    address_bits: Constant<W<5>>,
    _words: Vec<W<N>>,
}

/// Whether a memory of this shape is large, and so goes into block RAM and not into LUTs.
pub fn is_block_ram(depth: usize, width: usize) -> bool {
    depth > 64 && depth * width >= 4096
}

/// Whether it is so large that it goes into UltraRAM instead.
pub(crate) fn is_ultra_ram(depth: usize, width: usize) -> bool {
    depth * width >= 1 << 22
}

impl<const N: usize> Ram<N> {
    /// A memory of at least `depth` words, all zero.
    pub fn new(depth: usize) -> Self {
        let depth = depth.next_power_of_two().max(2);
        Self {
            clock: Signal::default(),
            write: Signal::default(),
            write_address: Signal::default(),
            write_data: Signal::default(),
            read_address: Signal::default(),
            read_data: Signal::default(),
            address_bits: constant(depth.ilog2() as usize),
            _words: vec![W::default(); depth],
        }
    }
}

impl<const N: usize> Logic for Ram<N> {
    fn update(&mut self) {
        if self.clock.pos_edge() {
            let depth = self._words.len();
            self.read_data.next = self._words[self.read_address.val().index() % depth];
            if self.write.val() {
                self._words[self.write_address.val().index() % depth] = self.write_data.val();
            }
        }
    }

    fn connect(&mut self) {
        self.read_data.connect();
    }

    fn hdl(&self) -> Verilog {
        Verilog::Custom(format!(
            "(* ram_style = \"{style}\" *)
reg [{top}:0] words [0:{last}];

// The device's memories power up as zero; a simulator's must be told to.
`ifndef SYNTHESIS
integer i;
initial begin
    read_data = 0;
    for (i = 0; i <= {last}; i = i + 1) words[i] = 0;
end
`endif

always @(posedge clock) begin
    read_data <= words[read_address[address_bits-1:0]];
    if (write) words[write_address[address_bits-1:0]] <= write_data;
end",
            style = match is_block_ram(self._words.len(), N) {
                true if is_ultra_ram(self._words.len(), N) => "ultra",
                true => "block",
                false => "distributed",
            },
            top = N - 1,
            last = self._words.len() - 1,
        ))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bench::Bench;

    #[test]
    fn a_read_takes_a_cycle_and_gives_the_word_from_before_a_write() {
        let mut ram = Bench::new(Ram::<8>::new(4), |ram| &mut ram.clock);
        (ram.write_address.next, ram.read_address.next) = (1.into(), 5.into());
        let seen = [(true, 7), (true, 8), (false, 9), (false, 9)].map(|(write, word)| {
            (ram.write.next, ram.write_data.next) = (write, word.into());
            ram.tick();
            ram.read_data.val().low()
        });
        assert_eq!(seen, [0, 7, 8, 8]);
    }
}
