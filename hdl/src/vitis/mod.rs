//! The files that, beside the Verilog in `rtl/`, make a Vitis project.

use ilufab_rdf::card::{CLOCK_MHZ, Card, Resources};
use ilufab_rdf::floorplan::Floorplan;
use ilufab_rdf::kernel::{Argument, CONTROL_PORT, INSTANCE, NAME, VENDOR, memory_port};
use ilufab_rdf::memory::{BURST_BEATS, OUTSTANDING_BURSTS};
use ilufab_rdf::{Config, registers};

use crate::cells::{is_block_ram, is_ultra_ram};
use crate::netlist::{Binary, Error, Netlist, Op};
use crate::verilog::{File, Rtl, heading};

/// `kernel.xml`, the packaging script, the link configuration and the Makefile.
pub fn project(config: &Config, card: &Card) -> Vec<File> {
    let heading = subject(config, card);
    let xml = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<!-- {heading} -->\n{}",
        config.kernel_xml()
    );
    let makefile = format!(
        "# {heading}\n\nKERNEL := {NAME}\nXCLBIN := ilufab-{}\nPLATFORM ?= {}\n\n{}",
        config.name,
        card.platform,
        include_str!("rules.mk")
    );
    let files = [
        ("kernel.xml", xml),
        (
            "package.tcl",
            format!("# {heading}\n\n{}", script(config, card)),
        ),
        ("link.cfg", format!("# {heading}\n\n{}", link(config))),
        ("Makefile", makefile),
    ];
    let file = |(name, text): (&str, _)| File {
        name: name.into(),
        text,
    };
    files.map(file).into()
}

/// The script that holds the parts of a kernel's `rtl` to their dies. The Makefile names it.
pub fn floorplan(config: &Config, card: &Card, rtl: &Rtl) -> File {
    let mut text = format!("# {}\n\nset instance {INSTANCE}\n", subject(config, card));
    text += "# A die, and an instance within the kernel.\nset parts {\n";
    for part in &rtl.placed {
        let (die, path) = (card.nearest_die(part.die), part.path.join("/"));
        text += &format!("    {die} {path}\n");
    }
    File {
        name: "floorplan.tcl".into(),
        text: format!("{text}}}\n\n{}", include_str!("floorplan.tcl")),
    }
}

fn subject(config: &Config, card: &Card) -> String {
    heading(&format!(
        "configuration {} on the {}",
        config.name, card.name
    ))
}

fn script(config: &Config, card: &Card) -> String {
    let register = |argument: Argument| {
        let (name, offset, bits) = (argument.name, argument.offset, 8 * argument.bytes);
        let bus = argument.channel.map_or("{}".into(), memory_port);
        format!("    {name} {offset:#05x} {bits} {bus}\n")
    };
    let arguments: String = config.arguments().into_iter().map(register).collect();
    let masters: Vec<_> = (0..config.channels()).map(memory_port).collect();
    format!(
        "set kernel {NAME}\nset vendor {VENDOR}\nset library {library}\nset part {part}\n\
         set control {CONTROL_PORT}\nset masters {{{masters}}}\n\
         # Without these the interconnect would hold too few bursts to hide memory's latency.\n\
         set master_parameters {{\n    NUM_READ_OUTSTANDING {OUTSTANDING_BURSTS}\n    \
         NUM_WRITE_OUTSTANDING {OUTSTANDING_BURSTS}\n    MAX_BURST_LENGTH {BURST_BEATS}\n    \
         SUPPORTS_NARROW_BURST 0\n}}\n\
         # Name, offset, bits, and the bus of a pointer.\n\
         set registers {{\n    CTRL {control:#05x} 32 {{}}\n{arguments}}}\n\n{steps}",
        library = config.library(),
        part = card.part,
        masters = masters.join(" "),
        control = registers::CONTROL,
        steps = include_str!("steps.tcl"),
    )
}

fn link(config: &Config) -> String {
    let bank = |argument: Argument| {
        let (name, channel) = (argument.name, argument.channel?);
        Some(format!("sp={INSTANCE}.{name}:HBM[{channel}]\n"))
    };
    let banks: String = config.arguments().into_iter().filter_map(bank).collect();
    let dies = match Floorplan::of(config).inverter {
        0 => format!("slr={INSTANCE}:SLR0"),
        _ => {
            "# No slr= line, which would hold it to one die: floorplan.tcl places its parts.".into()
        }
    };
    format!(
        "kernel_frequency={CLOCK_MHZ}\n\n[connectivity]\nnk={NAME}:1:{INSTANCE}\n{dies}\n{banks}"
    )
}

/// The DSPs and memories of a kernel, which unlike its logic can be counted without synthesis.
pub fn hard_blocks(config: &Config) -> Result<Resources, Error> {
    const BRAM_DEPTH: usize = 512;
    const URAM_DEPTH: usize = 4096;
    const WIDTH: usize = 72;
    let netlist = Netlist::of(&*crate::kernel(config), NAME)?;
    let mut needs = Resources::default();
    for (kind, instances) in netlist.kinds.iter().zip(netlist.instances()) {
        let products = (kind.nodes.iter()).filter(|n| matches!(n.op, Op::Binary(Binary::Mul, ..)));
        needs.dsp += instances * products.count();
        match kind.memory() {
            Some((depth, width)) if is_ultra_ram(depth, width) => {
                needs.uram += instances * depth.div_ceil(URAM_DEPTH) * width.div_ceil(WIDTH);
            }
            Some((depth, width)) if is_block_ram(depth, width) => {
                needs.bram += instances * (depth.div_ceil(BRAM_DEPTH) * width).div_ceil(WIDTH);
            }
            _ => {}
        }
    }
    Ok(needs)
}
