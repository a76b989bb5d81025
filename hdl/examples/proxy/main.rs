//! Prints one block's Verilog between registers, for `bitstreams/ecp5/route`.

mod lone_lane;
mod stand_ins;

use std::error::Error;
use std::process::ExitCode;

use ilufab_hdl::float::{Adder, Divider, Multiplier, Widener};
use ilufab_hdl::netlist::{Body, Netlist, Role};
use ilufab_hdl::prelude::*;
use ilufab_hdl::verilog::Rtl;
use ilufab_rdf::Config;
use lone_lane::LoneLane;

const KEPT: &str = "\n(* keep_hierarchy *) module ";
/// The most outputs that the package has pins for.
const PINS: usize = 256;
const ONE_LANE: Config = Config {
    lanes: 1,
    ..Config::U280
};

fn blocks() -> Vec<(&'static str, Box<dyn Block>)> {
    vec![
        ("adder", Box::new(Adder::default())),
        ("multiplier", Box::new(Multiplier::default())),
        ("widener", Box::new(Widener::default())),
        ("divider", Box::new(Divider::default())),
        ("lane", Box::new(LoneLane::default())),
        ("kernel", ilufab_hdl::kernel(&ONE_LANE)),
        ("narrow-kernel", ilufab_hdl::kernel(&ONE_LANE)),
    ]
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let (wanted, blocks) = (std::env::args().nth(1).unwrap_or_default(), blocks());
    let Some((name, block)) = blocks.iter().find(|(name, _)| *name == wanted) else {
        let names: Vec<_> = blocks.iter().map(|(name, _)| *name).collect();
        eprintln!("no block `{wanted}`; choose from {}", names.join(", "));
        return Ok(ExitCode::from(2));
    };
    let (is_narrow, name) = (
        name.starts_with("narrow-"),
        name.trim_start_matches("narrow-"),
    );
    let (rtl, netlist) = (Rtl::of_block(&**block, name)?, Netlist::of(&**block, name)?);
    let modules = netlist.kinds.iter().filter(|it| it.body != Body::Register);
    for (file, kind) in rtl.files.iter().zip(modules) {
        let stand_in = stand_ins::of(kind, &file.text, is_narrow).filter(|_| name == "kernel");
        let text = stand_in.as_ref().unwrap_or(&file.text);
        // Flattening would merge the registers that each multiplier keeps near its DSPs.
        let is_shared = (rtl.shared.iter()).any(|name| file.name == format!("{name}.v"));
        let is_kept = is_shared && name != "kernel";
        let module = if is_kept { KEPT } else { "\nmodule " };
        print!("{}", text.replace("\nmodule ", module));
    }
    print!("{}", proxy(&rtl, &netlist));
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
    // Too many outputs are folded, four bits into one in each further register.
    let (mut folds, mut last, mut width) = (String::new(), "held".to_owned(), outputs);
    while width > PINS {
        let (fold, quarter) = (format!("fold_{width}"), width.div_ceil(4));
        folds += &format!(
            "    reg [{quarter}-1:0] {fold};
    wire [4*{quarter}-1:0] into_{fold} = {last};
    for (i = 0; i < {quarter}; i = i + 1) always @(posedge clock) {fold}[i] <= ^into_{fold}[4*i +: 4];
"
        );
        (last, width) = (fold, quarter);
    }
    format!(
        "module proxy(input clock, input shift, input serial, output [{width}-1:0] result);
    reg [{inputs}-1:0] inputs;
    wire [{outputs}-1:0] outputs;
    reg [{outputs}-1:0] held;
    genvar i;
    {block} block({wiring});
    always @(posedge clock) begin
        if (shift) inputs <= {{inputs, serial}};
        held <= outputs;
    end
{folds}    assign result = {last};
endmodule
"
    )
}
