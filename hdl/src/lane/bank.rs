use ilufab_rdf::Config;

use super::bypass::Bypass;
use super::ring::Ring;
use crate::prelude::*;

/// A lane's part of the operand window: a ring of its results and a ring of its gathered rows.
///
/// `request` is a slot word, whose operand stands at `row` three cycles later. A request sees a
/// result from up to two cycles after it, and a load from two cycles before.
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
    bypass: Bypass<ROW>,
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
        clock!(self, clock, results, bypass, loads, reads_loads);

        self.results.clear.next = self.clear.val();
        self.results.blocks.next = self.blocks.val();
        self.results.push.next = self.finished.val();
        self.results.newest.next = self.result.val();
        self.results.address.next = self.request.val().get_value_row().get_bits::<16>(0);
        self.bypass.push.next = self.finished.val();
        self.bypass.place.next = self.results.place.val();
        self.bypass.next_place.next = self.results.next_place.val();
        self.bypass.newest.next = self.result.val();
        self.bypass.address.next = self.request.val().get_value_row();
        self.bypass.stored.next = self.results.row.val();

        self.loading.d.next = self.load.val();
        self.loaded.d.next = self.gathered.val();
        self.loads.clear.next = self.clear.val();
        self.loads.blocks.next = self.blocks.val();
        self.loads.push.next = self.loading.q.val();
        self.loads.newest.next = self.loaded.q.val();
        self.loads.address.next = self.request.val().get_value_row().get_bits::<16>(0);

        self.reads_loads.d.next = self.request.val().get_value_gathered().any();
        self.chosen.d.next = self.bypass.row.val();
        if self.reads_loads.q.val() {
            self.chosen.d.next = self.loads.row.val();
        }
        self.row.next = self.chosen.q.val();
    }
}
