//! The netlist of UltraScale+ cells that Yosys writes as JSON.

use std::collections::BTreeMap;

use ilufab_rdf::card::Resources;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The attribute that tells a register's own name from its aliases.
pub const REGISTER: &str = "ilufab_register";

/// What no sound design has.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Flaw {
    #[error("a latch in {0}")]
    Latch(String),
    #[error("a combinational loop before {0}")]
    Loop(String),
    #[error("a large memory outside block RAM: {0}")]
    LargeMemory(String),
    #[error("a cell of the unknown type {0}")]
    UnknownCell(String),
    #[error("lost an instance that its floorplan names")]
    Unplaced,
}

#[derive(Deserialize)]
pub struct Mapped {
    creator: String,
    modules: BTreeMap<String, Module>,
}

#[derive(Deserialize)]
pub struct Module {
    pub ports: BTreeMap<String, Wire>,
    pub cells: BTreeMap<String, Cell>,
    pub netnames: BTreeMap<String, Wire>,
}

#[derive(Deserialize)]
pub struct Wire {
    pub bits: Vec<Bit>,
    #[serde(default)]
    pub attributes: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
pub struct Cell {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(default)]
    port_directions: BTreeMap<String, String>,
    pub connections: BTreeMap<String, Vec<Bit>>,
}

impl Cell {
    pub fn is_output(&self, port: &str) -> bool {
        self.port_directions
            .get(port)
            .is_some_and(|d| d == "output")
    }
}

/// A net's number within its module, or a constant.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Bit {
    Net(usize),
    Constant(IgnoredAny),
}

impl Bit {
    pub fn net(&self) -> Option<usize> {
        match *self {
            Self::Net(net) => Some(net),
            Self::Constant(_) => None,
        }
    }
}

/// What a cell is.
pub enum Part<'a> {
    Lut,
    Carry,
    WideMux,
    Dsp,
    FlipFlop,
    Latch,
    /// A memory or shift register in this many LUTs.
    LutMemory(usize),
    /// A block RAM of this many halves.
    BlockRam(usize),
    UltraRam,
    Module(&'a Module),
}

impl Mapped {
    /// Yosys and its version.
    pub fn tool(&self) -> &str {
        self.creator.split(" (").next().unwrap_or_default()
    }

    pub fn part(&self, kind: &str) -> Result<Part<'_>, Flaw> {
        let is = |prefix| kind.starts_with(prefix);
        Ok(match kind {
            _ if is("LUT") || kind == "INV" => Part::Lut,
            _ if is("CARRY") => Part::Carry,
            _ if is("MUXF") => Part::WideMux,
            _ if is("DSP48") => Part::Dsp,
            _ if is("FD") => Part::FlipFlop,
            _ if is("LD") => Part::Latch,
            _ if is("RAMB18") => Part::BlockRam(1),
            _ if is("RAMB36") => Part::BlockRam(2),
            _ if is("URAM") => Part::UltraRam,
            _ if is("SRL") => Part::LutMemory(1),
            "RAM32X1D" | "RAM64X1D" => Part::LutMemory(2),
            "RAM32M" | "RAM64M" | "RAM128X1D" => Part::LutMemory(4),
            "RAM32M16" | "RAM64M8" | "RAM256X1D" | "RAM32X16DR8" => Part::LutMemory(8),
            // The cell library is there too, as modules without cells.
            _ => match self.modules.get(kind).filter(|m| !m.cells.is_empty()) {
                Some(module) => Part::Module(module),
                None => return Err(Flaw::UnknownCell(kind.into())),
            },
        })
    }

    /// All that a module holds, at any depth.
    pub fn resources(&self, module: &str) -> Result<Resources, Flaw> {
        let mut sum = Resources::default();
        self.count(module, "the top", &mut sum)?;
        sum.bram = sum.bram.div_ceil(2);
        Ok(sum)
    }

    /// Adds a cell to `sum`, with block RAM in halves.
    fn count(&self, kind: &str, parent: &str, sum: &mut Resources) -> Result<(), Flaw> {
        match self.part(kind)? {
            Part::Lut => sum.lut += 1,
            Part::LutMemory(luts) => sum.lut += luts,
            Part::Dsp => sum.dsp += 1,
            Part::FlipFlop => sum.ff += 1,
            Part::BlockRam(halves) => sum.bram += halves,
            Part::UltraRam => sum.uram += 1,
            Part::Carry | Part::WideMux => {}
            Part::Latch => return Err(Flaw::Latch(parent.into())),
            Part::Module(module) => {
                for cell in module.cells.values() {
                    self.count(&cell.kind, kind, sum)?;
                }
            }
        }
        Ok(())
    }

    pub fn check_block_rams(&self, memories: &[String]) -> Result<(), Flaw> {
        for memory in memories {
            let Resources { bram, uram, .. } = self.resources(memory)?;
            if bram + uram == 0 {
                return Err(Flaw::LargeMemory(memory.clone()));
            }
        }
        Ok(())
    }
}
