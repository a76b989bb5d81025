//! The nets of every instance, with what drives and what reads each.
//!
//! Memories count as registers, but for the read of one in LUTs, which is logic.

use std::collections::HashMap;

use super::mapped::{Bit, Cell, Flaw, Mapped, Module, Part, REGISTER};
use super::reach::{Reach, Sites};

/// The one net that may reach every die without a register.
const CLOCK: &str = "ap_clk";

/// What drives a net.
#[derive(Clone, Default)]
pub enum Driver {
    /// A register, a pin of the kernel, or nothing.
    #[default]
    Start,
    /// The same wire in another instance.
    Port(usize),
    Logic(Gate, Vec<usize>),
    /// The inputs that begin a chain, and the carry that goes on with one.
    Carry(Vec<usize>, Option<usize>),
}

#[derive(Clone, Copy)]
pub enum Gate {
    Lut,
    WideMux,
    Dsp,
}

#[derive(Default)]
pub struct Graph<'a> {
    pub drivers: Vec<Driver>,
    /// For each net, the pins that read it within its own instance.
    pub loads: Vec<u32>,
    /// For each net, the dies on which it is driven and read within its own instance.
    pub reaches: Vec<Reach>,
    /// Each placed instance's die and module.
    pub placed: Vec<(usize, &'a str)>,
    /// The inputs of registers, by module and name.
    pub ends: HashMap<String, Vec<usize>>,
    /// Each instance's first net and its module, in the order of those nets.
    instances: Vec<(usize, &'a str, &'a Module)>,
}

fn nets<'a>(bits: impl IntoIterator<Item = &'a Bit>, base: usize) -> Vec<usize> {
    let numbers = bits.into_iter().filter_map(Bit::net);
    numbers.map(|net| base + net).collect()
}

fn pins(cell: &Cell, base: usize, is_wanted: impl Fn(&str) -> bool) -> Vec<usize> {
    let ports = (cell.connections.iter()).filter(|(port, _)| is_wanted(port));
    nets(ports.flat_map(|(_, bits)| bits), base)
}

impl<'a> Graph<'a> {
    /// The kernel `top`, whose pins are on die 0.
    pub fn of(mapped: &'a Mapped, top: &'a str, sites: &Sites) -> Result<Self, Flaw> {
        let mut graph = Self::default();
        if let Part::Module(module) = mapped.part(top)? {
            graph.add_instance(mapped, top, module, sites, ("", 0))?;
            for (_, pin) in module.ports.iter().filter(|it| it.0 != CLOCK) {
                (nets(&pin.bits, 0).into_iter()).for_each(|net| graph.reaches[net].pin());
            }
        }
        Ok(graph)
    }

    /// The net that a cell or a register drives, of which this one may be a port.
    pub fn source(&self, mut net: usize) -> usize {
        while let Driver::Port(outer) = self.drivers[net] {
            net = outer;
        }
        net
    }

    /// A net's module, and a name that the design gave it if it has one.
    pub fn name(&self, net: usize) -> String {
        let index = self.instances.partition_point(|it| it.0 <= net) - 1;
        let (base, name, module) = self.instances[index];
        let mut wires = module.netnames.iter().filter(|it| !it.0.contains('$'));
        match wires.find(|(_, wire)| nets(&wire.bits, base).contains(&net)) {
            Some((wire, _)) => format!("{name}.{wire}"),
            None => name.into(),
        }
    }

    /// Returns where the instance's nets start. `path` leads to it, and ends in a dot.
    fn add_instance(
        &mut self,
        mapped: &'a Mapped,
        name: &'a str,
        module: &'a Module,
        sites: &Sites,
        (path, die): (&str, usize),
    ) -> Result<usize, Flaw> {
        let base = self.drivers.len();
        let all = nets(module.netnames.values().flat_map(|wire| &wire.bits), base);
        let end = all.into_iter().max().unwrap_or(base) + 1;
        self.drivers.resize(end, Driver::Start);
        self.loads.resize(end, 0);
        self.reaches.resize(end, Reach::default());
        self.instances.push((base, name, module));
        let registers: HashMap<_, _> = (module.netnames.iter())
            .filter(|(_, wire)| wire.attributes.contains_key(REGISTER))
            .flat_map(|(name, wire)| nets(&wire.bits, base).into_iter().map(move |n| (n, name)))
            .collect();

        for (instance, cell) in &module.cells {
            let part = mapped.part(&cell.kind)?;
            if let Part::Module(child) = part {
                let site = sites.get(&format!("{path}{instance}")).copied();
                self.placed.extend(site.map(|die| (die, &*cell.kind)));
                let place = (&*format!("{path}{instance}."), site.unwrap_or(die));
                let child_base = self.add_instance(mapped, &cell.kind, child, sites, place)?;
                self.join(cell, base, child, child_base);
                continue;
            }
            let inputs = pins(cell, base, |port| !cell.is_output(port));
            let outputs = pins(cell, base, |port| cell.is_output(port));
            inputs.iter().for_each(|&net| self.loads[net] += 1);
            let is_register = matches!(part, Part::FlipFlop);
            for net in &outputs {
                self.reaches[*net].driven(die, is_register);
            }
            for (port, bits) in cell.connections.iter().filter(|it| !cell.is_output(it.0)) {
                for net in nets(bits, base) {
                    self.reaches[net].read(die, is_register && port == "D");
                }
            }
            let driver = match part {
                Part::Lut => Driver::Logic(Gate::Lut, inputs),
                Part::WideMux => Driver::Logic(Gate::WideMux, inputs),
                Part::Dsp => Driver::Logic(Gate::Dsp, inputs),
                Part::Carry => Driver::Carry(
                    pins(cell, base, |port| !cell.is_output(port) && port != "CI"),
                    pins(cell, base, |port| port == "CI").pop(),
                ),
                _ => {
                    let register = outputs.iter().find_map(|net| registers.get(net));
                    let end = register.map_or(name.into(), |register| format!("{name}.{register}"));
                    self.ends.entry(end).or_default().extend(inputs);
                    if !cell.kind.starts_with("RAM") || !matches!(part, Part::LutMemory(_)) {
                        continue;
                    }
                    let is_address = |port: &str| port.starts_with('A') || port == "DPRA";
                    Driver::Logic(Gate::Lut, pins(cell, base, is_address))
                }
            };
            (outputs.into_iter()).for_each(|net| self.drivers[net] = driver.clone());
        }
        Ok(base)
    }

    /// Wires an instance's ports to its parent's nets.
    fn join(&mut self, cell: &Cell, base: usize, child: &Module, child_base: usize) {
        for (port, wire) in &child.ports {
            let outer = cell.connections.get(port).into_iter().flatten();
            for (outer, inner) in outer.zip(&wire.bits) {
                if let (Some(outer), Some(inner)) = (outer.net(), inner.net()) {
                    let (outer, inner) = (base + outer, child_base + inner);
                    match cell.is_output(port) {
                        true => self.drivers[outer] = Driver::Port(inner),
                        false => self.drivers[inner] = Driver::Port(outer),
                    }
                }
            }
        }
    }
}
