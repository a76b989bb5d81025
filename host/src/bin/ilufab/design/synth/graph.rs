//! The nets of every instance, with what drives and what reads each. Memories count as registers.

use std::collections::HashMap;

use super::mapped::{Bit, Cell, Flaw, Mapped, Module, Part, REGISTER};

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
    pub fn of(mapped: &'a Mapped, top: &'a str) -> Result<Self, Flaw> {
        let mut graph = Self::default();
        if let Part::Module(module) = mapped.part(top)? {
            graph.add_instance(mapped, top, module)?;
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

    /// Returns where the instance's nets start.
    fn add_instance(
        &mut self,
        mapped: &'a Mapped,
        name: &'a str,
        module: &'a Module,
    ) -> Result<usize, Flaw> {
        let base = self.drivers.len();
        let all = nets(module.netnames.values().flat_map(|wire| &wire.bits), base);
        let end = all.into_iter().max().unwrap_or(base) + 1;
        self.drivers.resize(end, Driver::Start);
        self.loads.resize(end, 0);
        self.instances.push((base, name, module));
        let registers: HashMap<_, _> = (module.netnames.iter())
            .filter(|(_, wire)| wire.attributes.contains_key(REGISTER))
            .flat_map(|(name, wire)| nets(&wire.bits, base).into_iter().map(move |n| (n, name)))
            .collect();

        for cell in module.cells.values() {
            let part = mapped.part(&cell.kind)?;
            if let Part::Module(child) = part {
                let child_base = self.add_instance(mapped, &cell.kind, child)?;
                self.join(cell, base, child, child_base);
                continue;
            }
            let inputs = pins(cell, base, |port| !cell.is_output(port));
            let outputs = pins(cell, base, |port| cell.is_output(port));
            inputs.iter().for_each(|&net| self.loads[net] += 1);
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
                    continue;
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
