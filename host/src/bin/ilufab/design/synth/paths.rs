//! The logic between registers, followed across modules. Memories count as registers.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::fmt;

use serde::Serialize;

use super::mapped::{Bit, Cell, Flaw, Mapped, Module, Part, REGISTER};

/// The cells on a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Depth {
    pub luts: u16,
    pub carries: u16,
    pub dsps: u16,
}

impl Depth {
    /// A rough delay, good only for ranking: a LUT with its wire takes about as long as 16 carry
    /// cells, and a DSP without its registers as 6 LUTs.
    fn weight(&self) -> u32 {
        16 * u32::from(self.luts) + u32::from(self.carries) + 96 * u32::from(self.dsps)
    }
}

/// The deepest path into a register.
#[derive(Debug, Serialize)]
pub struct Stage {
    pub register: String,
    #[serde(flatten)]
    pub depth: Depth,
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Depth {
            luts,
            carries,
            dsps,
        } = self.depth;
        write!(
            f,
            "{luts:2} LUT {carries:2} carry {dsps} DSP into {}",
            self.register
        )
    }
}

/// The `count` deepest stages under `top`. Of registers that differ only in numbers, one is named.
pub fn deepest(mapped: &Mapped, top: &str, count: usize) -> Result<Vec<Stage>, Flaw> {
    let mut graph = Graph::default();
    if let Part::Module(module) = mapped.part(top)? {
        graph.add_instance(mapped, top, module)?;
    }
    let mut stages = vec![];
    for (register, nets) in std::mem::take(&mut graph.ends) {
        let depth = graph.deepest_of(&nets);
        let depth = depth.ok_or_else(|| Flaw::Loop(register.clone()))?;
        stages.push(Stage { register, depth });
    }
    stages.sort_by_key(|stage| (Reverse(stage.depth.weight()), stage.register.clone()));
    let mut seen = HashSet::new();
    stages.retain(|stage| seen.insert(stage.register.replace(char::is_numeric, "")));
    stages.truncate(count);
    Ok(stages)
}

#[derive(Clone)]
enum Net {
    Known(Depth),
    /// A cell's own depth, and its inputs.
    Driven(Depth, Vec<usize>),
    Visiting,
}

/// The nets of every instance.
#[derive(Default)]
struct Graph {
    nets: Vec<Net>,
    /// The inputs of registers, by module and name.
    ends: HashMap<String, Vec<usize>>,
}

fn nets<'a>(bits: impl IntoIterator<Item = &'a Bit>, base: usize) -> Vec<usize> {
    let numbers = bits.into_iter().filter_map(Bit::net);
    numbers.map(|net| base + net).collect()
}

fn pins(cell: &Cell, outputs: bool, base: usize) -> Vec<usize> {
    let ports = (cell.connections.iter()).filter(|(port, _)| cell.is_output(port) == outputs);
    nets(ports.flat_map(|(_, bits)| bits), base)
}

impl Graph {
    /// Returns where the instance's nets start.
    fn add_instance(
        &mut self,
        mapped: &Mapped,
        name: &str,
        module: &Module,
    ) -> Result<usize, Flaw> {
        let base = self.nets.len();
        let all = nets(module.netnames.values().flat_map(|wire| &wire.bits), base);
        let end = all.into_iter().max().unwrap_or(base) + 1;
        self.nets.resize(end, Net::Known(Depth::default()));
        let registers: HashMap<_, _> = (module.netnames.iter())
            .filter(|(_, wire)| wire.attributes.contains_key(REGISTER))
            .flat_map(|(name, wire)| nets(&wire.bits, base).into_iter().map(move |n| (n, name)))
            .collect();

        for cell in module.cells.values() {
            let (inputs, outputs) = (pins(cell, false, base), pins(cell, true, base));
            let (luts, carries, dsps) = match mapped.part(&cell.kind)? {
                Part::Lut => (1, 0, 0),
                Part::Carry => (0, 1, 0),
                Part::Dsp => (0, 0, 1),
                Part::WideMux => (0, 0, 0),
                Part::Module(child) => {
                    let child_base = self.add_instance(mapped, &cell.kind, child)?;
                    self.join(cell, base, child, child_base);
                    continue;
                }
                _ => {
                    let register = outputs.iter().find_map(|net| registers.get(net));
                    let end = register.map_or(name.into(), |register| format!("{name}.{register}"));
                    self.ends.entry(end).or_default().extend(inputs);
                    continue;
                }
            };
            for output in outputs {
                self.nets[output] = Net::Driven(
                    Depth {
                        luts,
                        carries,
                        dsps,
                    },
                    inputs.clone(),
                );
            }
        }
        Ok(base)
    }

    /// Wires an instance's ports to its parent's nets.
    fn join(&mut self, cell: &Cell, base: usize, child: &Module, child_base: usize) {
        for (port, wire) in &child.ports {
            for (outer, inner) in cell
                .connections
                .get(port)
                .into_iter()
                .flatten()
                .zip(&wire.bits)
            {
                if let (Some(outer), Some(inner)) = (outer.net(), inner.net()) {
                    let (from, to) = match cell.is_output(port) {
                        true => (child_base + inner, base + outer),
                        false => (base + outer, child_base + inner),
                    };
                    self.nets[to] = Net::Driven(Depth::default(), vec![from]);
                }
            }
        }
    }

    /// `None` if a loop lies before any of the nets.
    fn deepest_of(&mut self, nets: &[usize]) -> Option<Depth> {
        nets.iter().try_fold(Depth::default(), |deepest, &net| {
            let depth = self.depth(net)?;
            Some(if depth.weight() > deepest.weight() {
                depth
            } else {
                deepest
            })
        })
    }

    fn depth(&mut self, net: usize) -> Option<Depth> {
        let depth = match std::mem::replace(&mut self.nets[net], Net::Visiting) {
            Net::Visiting => return None,
            Net::Known(depth) => depth,
            Net::Driven(own, inputs) => {
                let before = self.deepest_of(&inputs)?;
                Depth {
                    luts: own.luts + before.luts,
                    carries: own.carries + before.carries,
                    dsps: own.dsps + before.dsps,
                }
            }
        };
        self.nets[net] = Net::Known(depth);
        Some(depth)
    }
}
