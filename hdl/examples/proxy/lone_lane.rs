use ilufab_hdl::engine::Crossbar;
use ilufab_hdl::lane::Lane;
use ilufab_hdl::prelude::*;
use ilufab_rdf::Config;

const ROW: usize = 64 * Config::U280.block;

/// A lane of `u280` that takes its operands from its own bank.
#[derive(LogicBlock, SmartDefault)]
pub struct LoneLane {
    clock: Signal<In, Clock>,
    clear: Signal<In, bool>,
    run: Signal<In, W<64>>,
    coefficients: Signal<In, W<ROW>>,
    slot: Signal<In, W<64>>,
    columns: [Signal<In, W<ROW>>; ROW / 64],
    gathered: Signal<In, W<ROW>>,
    finished: Signal<Out, bool>,
    result: Signal<Out, W<ROW>>,
    #[default(Lane::new(&Config::U280))]
    lane: Lane<ROW>,
    #[default(Crossbar::new(1))]
    crossbar: Crossbar<ROW>,
}

impl Logic for LoneLane {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, lane, crossbar);
        self.lane.clear.next = self.clear.val();
        self.lane.run.next = self.run.val();
        self.lane.coefficients.next = self.coefficients.val();
        self.lane.slot.next = self.slot.val();
        for column in 0..self.columns.len() {
            self.lane.columns[column].next = self.columns[column].val();
        }
        self.lane.gathered.next = self.gathered.val();
        self.finished.next = self.lane.finished.val();
        self.result.next = self.lane.result.val();

        self.crossbar.slots[0].next = self.slot.val();
        self.lane.bank_request.next = self.crossbar.requests[0].val();
        self.crossbar.rows[0].next = self.lane.bank_row.val();
        self.lane.operand.next = self.crossbar.operands[0].val();
    }
}
