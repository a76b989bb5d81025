use ilufab_rdf::Config;

use crate::prelude::*;

/// The latest `rows` rows that were pushed. Latency 2 from `address` to `row`: block RAM is slow
/// to answer, so a register follows it.
#[derive(LogicBlock, SmartDefault)]
struct Ring<const ROW: usize> {
    /// Everything moves on its rising edge.
    clock: Signal<In, Clock>,
    /// The next push goes to address 0.
    clear: Signal<In, bool>,
    /// It wraps after its last whole block.
    blocks: Signal<In, bool>,
    /// Stores `newest` over the oldest row.
    push: Signal<In, bool>,
    /// The row to store.
    newest: Signal<In, W<ROW>>,
    /// Which row to read.
    address: Signal<In, W<16>>,
    /// The row that was read.
    row: Signal<Out, W<ROW>>,
    #[default(Ram::new(0))]
    rows: Ram<ROW>,
    read: Dff<W<ROW>>,
    tail: Dff<W<16>>,
    last: Dff<W<16>>,
    #[default(constant(0))]
    last_row: Constant<W<16>>,
    #[default(constant(0))]
    last_of_blocks: Constant<W<16>>,
}

impl<const ROW: usize> Ring<ROW> {
    fn new(rows: usize) -> Self {
        Self {
            rows: Ram::new(rows),
            last_row: constant(rows - 1),
            last_of_blocks: constant((rows - rows % (ROW / 64)).saturating_sub(1)),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Ring<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, read, tail);
        clock!(self, clock, rows, last);
        self.last.d.next = self.last_row.val();
        if self.blocks.val() {
            self.last.d.next = self.last_of_blocks.val();
        }
        self.rows.write.next = self.push.val();
        self.rows.write_address.next = self.tail.q.val();
        self.rows.write_data.next = self.newest.val();
        self.rows.read_address.next = self.address.val();
        self.read.d.next = self.rows.read_data.val();
        self.row.next = self.read.q.val();
        if self.push.val() {
            self.tail.d.next = self.tail.q.val() + 1;
        }
        if self.clear.val() || (self.push.val() && (self.tail.q.val() == self.last.q.val())) {
            self.tail.d.next = 0.into();
        }
    }
}

/// A lane's part of the operand window: a ring of its results and a ring of its gathered rows.
///
/// `request` is a slot word, whose operand stands at `row` three cycles later. A request sees a
/// result from the cycle before, and a load from two cycles before.
#[derive(LogicBlock, SmartDefault)]
pub struct Bank<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Starts both rings over.
    pub clear: Signal<In, bool>,
    /// The pass is over blocks, which no ring's end may cut.
    pub blocks: Signal<In, bool>,
    /// Stores `result` in the ring of results.
    pub finished: Signal<In, bool>,
    /// A finished row.
    pub result: Signal<In, W<ROW>>,
    /// Stores `gathered` in the ring of gathered rows.
    pub load: Signal<In, bool>,
    /// A row from memory.
    pub gathered: Signal<In, W<ROW>>,
    /// A slot word with the address to read.
    pub request: Signal<In, W<64>>,
    /// The row that was read.
    pub row: Signal<Out, W<ROW>>,
    results: Ring<ROW>,
    loads: Ring<ROW>,
    loading: Dff<bool>,
    loaded: Dff<W<ROW>>,
    #[default(Delay::new(2))]
    reads_loads: Delay<bool>,
    chosen: Dff<W<ROW>>,
}

impl<const ROW: usize> Bank<ROW> {
    /// A bank of `config`.
    pub fn new(config: &Config) -> Self {
        Self {
            results: Ring::new(config.result_rows),
            loads: Ring::new(config.gathered_rows),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Bank<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, loading, loaded, chosen);
        clock!(self, clock, results, loads, reads_loads);

        self.results.clear.next = self.clear.val();
        self.results.blocks.next = self.blocks.val();
        self.results.push.next = self.finished.val();
        self.results.newest.next = self.result.val();
        self.results.address.next = self.request.val().get_value_row().get_bits::<16>(0);

        self.loading.d.next = self.load.val();
        self.loaded.d.next = self.gathered.val();
        self.loads.clear.next = self.clear.val();
        self.loads.blocks.next = self.blocks.val();
        self.loads.push.next = self.loading.q.val();
        self.loads.newest.next = self.loaded.q.val();
        self.loads.address.next = self.request.val().get_value_row().get_bits::<16>(0);

        self.reads_loads.d.next = self.request.val().get_value_gathered().any();
        self.chosen.d.next = self.results.row.val();
        if self.reads_loads.q.val() {
            self.chosen.d.next = self.loads.row.val();
        }
        self.row.next = self.chosen.q.val();
    }
}
