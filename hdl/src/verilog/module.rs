//! Prints one kind as a module.

use super::wires::{Wires, range};
use crate::netlist::{Body, Child, Kind, Role};

/// What a parent needs to know of a module.
#[derive(Default)]
pub(super) struct Interface {
    pub module: String,
    pub ports: Vec<String>,
}

/// A line of a module's port list.
pub(super) fn port(role: Role, width: usize, name: &str) -> String {
    let direction = match role {
        Role::Input => "input ",
        _ => "output",
    };
    format!("{direction} wire {}{name}", range(width))
}

/// A module of these ports and these paragraphs.
pub(super) fn frame(name: &str, ports: &[String], paragraphs: &[String]) -> String {
    let paragraphs = paragraphs.iter().filter(|text| !text.is_empty());
    let body = paragraphs.cloned().collect::<Vec<_>>().join("\n");
    let ports = ports.join(",\n    ");
    format!("module {name} (\n    {ports}\n);\n{body}endmodule\n")
}

/// An instance, given each port and what it is joined to.
pub(super) fn instance(module: &str, name: &str, joints: &[(&str, String)]) -> String {
    let joint = |(port, value): &(&str, String)| format!("        .{port}({value})");
    let joints = joints.iter().map(joint).collect::<Vec<_>>().join(",\n");
    format!("    {module} {name} (\n{joints}\n    );\n")
}

pub(super) fn print(
    kind: &Kind,
    module: String,
    kinds: &[Kind],
    interfaces: &[Interface],
) -> (String, Interface) {
    let mut wires = Wires::new(kind);
    let (mut ports, mut declarations) = (vec![], vec![]);
    for (index, signal) in kind.ports().iter().enumerate() {
        let name = wires.identifiers.claim(&signal.name);
        declarations.push(port(signal.role, signal.width, &name));
        wires.sources.insert(index, name.clone());
        ports.push(name);
    }
    let paragraphs = match kind.body {
        Body::Memory { address_bits } => {
            let data = declarations.last_mut().expect("a memory has ports");
            *data = data.replace("wire", "reg ");
            let lines = kind.verilog.lines().map(|line| format!("    {line}"));
            let lines = lines.map(|line| format!("{}\n", line.trim_end()));
            let parameter = format!("    localparam address_bits = {address_bits};\n");
            vec![parameter, lines.collect()]
        }
        _ => logic(kind, wires, kinds, interfaces),
    };
    let text = frame(&module, &declarations, &paragraphs);
    (text, Interface { module, ports })
}

fn logic(kind: &Kind, mut wires: Wires, kinds: &[Kind], interfaces: &[Interface]) -> Vec<String> {
    let (registers, blocks): (Vec<&Child>, Vec<&Child>) =
        (kind.children.iter()).partition(|child| kinds[child.kind].body == Body::Register);
    let mut state = String::new();
    for register in &registers {
        let (q, name) = (
            register.ports.end - 1,
            wires.identifiers.claim(&register.name),
        );
        state += &format!("    reg {}{name} = 0;\n", range(kind.signals[q].width));
        wires.sources.insert(q, name);
    }
    let mut outputs = String::new();
    for index in blocks.iter().flat_map(|block| block.ports.clone()) {
        let signal = &kind.signals[index];
        if signal.role != Role::ChildInput {
            let name = wires.identifiers.claim(&signal.name);
            outputs += &format!("    wire {}{name};\n", range(signal.width));
            wires.sources.insert(index, name);
        }
    }

    let mut clocked = String::new();
    for register in &registers {
        let (d, q) = (register.ports.end - 2, register.ports.end - 1);
        let value = wires.driver(d);
        clocked += &format!("        {} <= {value};\n", wires.sources[&q]);
    }
    if let Some(first) = registers.first() {
        let clock = wires.driver(first.ports.start);
        clocked = format!("    always @(posedge {clock}) begin\n{clocked}    end\n");
    }
    let mut instances = vec![];
    for block in blocks {
        let (interface, mut joints) = (&interfaces[block.kind], vec![]);
        for (port, index) in interface.ports.iter().zip(block.ports.clone()) {
            let output = wires.sources.get(&index).cloned();
            joints.push((&**port, output.unwrap_or_else(|| wires.driver(index))));
        }
        let name = wires.identifiers.claim(&block.name);
        instances.push(instance(&interface.module, &name, &joints));
    }
    let mut assignments = String::new();
    for (index, port) in kind.ports().iter().enumerate() {
        if port.role == Role::Output {
            let value = wires.driver(index);
            assignments += &format!("    assign {} = {value};\n", wires.sources[&index]);
        }
    }
    let declarations = vec![state, outputs, wires.text, clocked];
    [declarations, instances, vec![assignments]].concat()
}
