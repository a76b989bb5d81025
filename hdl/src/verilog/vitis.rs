//! The top module, with the port names that Vitis asks for. It holds no state.

use ilufab_rdf::kernel::{CONTROL_PORT, memory_port};

use super::module::{frame, instance, port};
use super::{KERNEL, Pin, Rtl};
use crate::netlist::{Role, Signal};

/// The instance within the top module.
pub(super) const CORE: &str = "core";

/// What AR and AW say of every burst: one ID, 64-byte beats, incrementing, and plain bufferable
/// memory. Each is a name, a width and a value.
const BURST: [(&str, usize, u64); 7] = [
    ("ID", 1, 0),
    ("SIZE", 3, 6),
    ("BURST", 2, 1),
    ("LOCK", 1, 0),
    ("CACHE", 4, 0b0011),
    ("PROT", 3, 0),
    ("QOS", 4, 0),
];

/// The module around `core`, whose ports are `ports`, and its pins.
pub(super) fn top(ports: &[Signal], core: &Rtl) -> (String, Vec<Pin>) {
    let pins: Vec<_> = core.pins.iter().map(rename).collect();
    let (mut declarations, mut constants, mut joints) = (vec![], String::new(), vec![]);
    for ((signal, inner), outer) in ports.iter().zip(&core.pins).zip(&pins) {
        declarations.push(port(signal.role, signal.width, &outer.name));
        let sign = if outer.is_inverted { "~" } else { "" };
        joints.push((&*inner.name, format!("{sign}{}", outer.name)));

        // Each of these follows the signal that only a master has in its AXI channel.
        let Some((bus, name)) = outer.name.rsplit_once('_') else {
            continue;
        };
        let mut constant = |name: &str, width, value: u64| {
            declarations.push(port(Role::Output, width, &format!("{bus}_{name}")));
            constants += &format!("    assign {bus}_{name} = {width}'h{value:x};\n");
        };
        match name {
            "ARLEN" | "AWLEN" => {
                for (field, width, value) in BURST {
                    constant(&format!("{}{field}", &name[..2]), width, value);
                }
            }
            "WLAST" => constant("WSTRB", 64, u64::MAX),
            "RLAST" => {
                let ids = ["RID", "BID"].map(|id| port(Role::Input, 1, &format!("{bus}_{id}")));
                declarations.extend(ids);
            }
            _ => {}
        }
    }
    let paragraphs = [instance(&core.top, CORE, &joints), constants];
    (frame(KERNEL, &declarations, &paragraphs), pins)
}

fn rename(pin: &Pin) -> Pin {
    let name = match pin.port.split('.').collect::<Vec<_>>()[..] {
        ["clock"] => "ap_clk".into(),
        ["reset"] => "ap_rst_n".into(),
        ["control", name] => format!("{CONTROL_PORT}_{}", name.to_uppercase()),
        ["memory", channel, name] => {
            let channel = channel.parse().expect("an index is a number");
            format!("{}_{}", memory_port(channel), name.to_uppercase())
        }
        _ => pin.name.clone(),
    };
    Pin {
        port: pin.port.clone(),
        name,
        is_inverted: pin.port == "reset",
    }
}
