//! A whole kernel outgrows the device in LUTs, DSPs and memory. These take the place of its largest
//! parts, which begin or end with a register. All that controls or feeds them stays as it is.

use ilufab_hdl::cells::is_block_ram;
use ilufab_hdl::netlist::{Kind, Role};
use ilufab_rdf::memory::ON_CHIP_BEATS;

/// The depth of one block RAM.
const BEATS: usize = 512;

/// What stands in for the module `text` of `kind`, if anything does. In a narrow kernel the
/// streams' buffers keep a byte of each word, and synthesis drops the data paths of the others.
pub fn of(kind: &Kind, text: &str, is_narrow: bool) -> Option<String> {
    match &**kind.path.last()? {
        "adder" | "multiplier" | "inverter" => mixer(kind, text),
        "beats" if kind.memory().is_some() => Some(shallower(text)),
        _ if is_narrow && is_stream_buffer(kind) => {
            Some(text.replace("reg [63:0] words", "reg [7:0] words"))
        }
        _ => None,
    }
}

fn is_stream_buffer(kind: &Kind) -> bool {
    let is_large = |(depth, width)| is_block_ram(depth, width) && width == 64;
    kind.memory().is_some_and(is_large) && kind.path.iter().any(|it| it.starts_with("memories."))
}

/// A register that depends on every input, so that synthesis drops nothing before it.
fn mixer(kind: &Kind, text: &str) -> Option<String> {
    let (head, _) = text.split_once(");\n")?;
    let inputs = (kind.ports().iter()).filter(|it| it.role == Role::Input && !it.is_clock);
    let inputs = Vec::from_iter(inputs.map(|it| it.name.replace('.', "_"))).join(" ^ ");
    let output = kind.ports().last()?;
    let (name, width) = (&output.name, output.width);
    Some(format!(
        "{head});
    reg [{width}-1:0] mixed;
    always @(posedge clock) mixed <= {inputs};
    assign {name} = mixed;
endmodule
`default_nettype wire
"
    ))
}

fn shallower(text: &str) -> String {
    let bits = |beats: usize| format!("address_bits = {}", beats.ilog2());
    text.replace(&bits(ON_CHIP_BEATS), &bits(BEATS))
        .replace(&(ON_CHIP_BEATS - 1).to_string(), &(BEATS - 1).to_string())
        .replace("ultra", "block")
}
