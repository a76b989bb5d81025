//! Prints one block's Verilog between registers, for `bitstreams/ecp5/route`.

use std::error::Error;
use std::process::ExitCode;

use ilufab_hdl::engine::Crossbar;
use ilufab_hdl::float::{Adder, Divider, Multiplier, Widener};
use ilufab_hdl::lane::Lane;
use ilufab_hdl::netlist::{Netlist, Role};
use ilufab_hdl::prelude::*;
use ilufab_hdl::verilog::Rtl;
use ilufab_rdf::Config;

const KEPT: &str = "\n(* keep_hierarchy *) module ";
const ROW: usize = 64 * Config::U280.block;

/// A lane of `u280` that takes its operands from its own bank.
#[derive(LogicBlock, SmartDefault)]
struct LoneLane {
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

fn blocks() -> Vec<(&'static str, Box<dyn Block>)> {
    vec![
        ("adder", Box::new(Adder::default())),
        ("multiplier", Box::new(Multiplier::default())),
        ("widener", Box::new(Widener::default())),
        ("divider", Box::new(Divider::default())),
        ("lane", Box::new(LoneLane::default())),
    ]
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (wanted, blocks) = (std::env::args().nth(1).unwrap_or_default(), blocks());
    let Some((name, block)) = blocks.iter().find(|(name, _)| *name == wanted) else {
        let names: Vec<_> = blocks.iter().map(|(name, _)| *name).collect();
        eprintln!("no block `{wanted}`; choose from {}", names.join(", "));
        return Ok(ExitCode::from(2));
    };
    let rtl = Rtl::of_block(&**block, name)?;
    for file in &rtl.files {
        // Flattening would merge the registers that each multiplier keeps near its DSPs.
        let is_shared = rtl
            .shared
            .iter()
            .any(|name| file.name == format!("{name}.v"));
        let module = if is_shared { KEPT } else { "\nmodule " };
        print!("{}", file.text.replace("\nmodule ", module));
    }
    print!("{}", proxy(&rtl, &Netlist::of(&**block, name)?));
    Ok(ExitCode::SUCCESS)
}

/// The top module. Its inputs come from a shift register, so that a wide block needs few pins.
/// The enable keeps synthesis from merging that register with the block's own delays.
fn proxy(rtl: &Rtl, netlist: &Netlist) -> String {
    let (mut inputs, mut outputs, mut wiring) = (0, 0, vec![]);
    for (pin, port) in rtl.pins.iter().zip(netlist.top().ports()) {
        let (pin, width) = (&pin.name, port.width);
        if port.is_clock {
            wiring.push(format!(".{pin}(clock)"));
        } else if port.role == Role::Input {
            wiring.push(format!(".{pin}(inputs[{inputs} +: {width}])"));
            inputs += width;
        } else {
            wiring.push(format!(".{pin}(outputs[{outputs} +: {width}])"));
            outputs += width;
        }
    }
    let (block, wiring) = (&rtl.top, wiring.join(", "));
    format!(
        "module proxy(input clock, input shift, input serial, output reg [{outputs}-1:0] result);
    reg [{inputs}-1:0] inputs;
    wire [{outputs}-1:0] outputs;
    {block} block({wiring});
    always @(posedge clock) begin
        if (shift) inputs <= {{inputs, serial}};
        result <= outputs;
    end
endmodule
"
    )
}
