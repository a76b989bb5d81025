//! What lies on each die, and the wires between them.

use std::collections::HashMap;

use ilufab_hdl::verilog::Placed;
use ilufab_rdf::card::{Card, Resources};
use serde::Serialize;

use super::graph::Graph;
use super::mapped::{Flaw, Mapped};

/// The die of each placed instance, by its path with dots.
pub type Sites = HashMap<String, usize>;

pub fn sites(placed: &[Placed], card: &Card) -> Sites {
    let site = |it: &Placed| (it.path.join("."), card.nearest_die(it.die));
    placed.iter().map(site).collect()
}

/// Where a net goes, as a bit for each die.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// None for a constant or the clock.
    driver: u8,
    is_from_logic: bool,
    readers: u8,
    /// Of those, the dies on which it does not go straight into a register.
    logic: u8,
}

impl Reach {
    pub fn driven(&mut self, die: usize, by_register: bool) {
        (self.driver, self.is_from_logic) = (1 << die, !by_register);
    }

    pub fn read(&mut self, die: usize, by_register: bool) {
        self.readers |= 1 << die;
        self.logic |= u8::from(!by_register) << die;
    }

    /// A pin of the kernel, in either direction, ends in logic on die 0.
    pub fn pin(&mut self) {
        self.read(0, false);
        if self.driver == 0 {
            self.driven(0, false);
        }
    }

    /// The boundaries that it crosses, each by the die below it.
    fn boundaries(self) -> std::ops::Range<usize> {
        let dies = self.driver | self.readers;
        match self.driver {
            0 => 0..0,
            _ => dies.trailing_zeros() as usize..dies.ilog2() as usize,
        }
    }

    /// Whether it goes from a register straight into registers, and no further than the next die.
    fn is_registered(self) -> bool {
        let near = self.driver << 1 | self.driver | self.driver >> 1;
        !self.is_from_logic && self.logic & !self.driver == 0 && self.readers & !near == 0
    }
}

/// The wires from one die to the next.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Boundary {
    pub wires: usize,
    /// Those that lack a register on one side.
    pub unregistered: usize,
    /// One of these.
    #[serde(skip)]
    pub example: Option<String>,
}

/// The boundaries between so many `dies`, the lowest first.
pub fn boundaries(graph: &Graph, dies: usize) -> Vec<Boundary> {
    let mut whole = vec![Reach::default(); graph.reaches.len()];
    for (net, own) in graph.reaches.iter().enumerate() {
        let (source, is_source) = (&mut whole[graph.source(net)], graph.source(net) == net);
        if is_source {
            (source.driver, source.is_from_logic) = (own.driver, own.is_from_logic);
        }
        source.readers |= own.readers;
        source.logic |= own.logic;
    }
    let mut boundaries = vec![Boundary::default(); dies - 1];
    for (net, reach) in whole.into_iter().enumerate() {
        for boundary in &mut boundaries[reach.boundaries()] {
            boundary.wires += 1;
            if !reach.is_registered() {
                boundary.unregistered += 1;
                boundary.example.get_or_insert_with(|| graph.name(net));
            }
        }
    }
    boundaries
}

/// What each of so many `dies` holds. All of `whole` that is not placed elsewhere is on die 0.
pub fn shares(
    mapped: &Mapped,
    graph: &Graph,
    whole: Resources,
    dies: usize,
) -> Result<Vec<Resources>, Flaw> {
    let mut shares = vec![Resources::default(); dies];
    shares[0] = whole;
    for &(die, module) in graph.placed.iter().filter(|it| it.0 > 0) {
        let part = mapped.resources(module)?;
        shares[die] = combine(shares[die], part, usize::saturating_add);
        shares[0] = combine(shares[0], part, usize::saturating_sub);
    }
    Ok(shares)
}

fn combine(a: Resources, b: Resources, by: fn(usize, usize) -> usize) -> Resources {
    Resources {
        lut: by(a.lut, b.lut),
        ff: by(a.ff, b.ff),
        dsp: by(a.dsp, b.dsp),
        bram: by(a.bram, b.bram),
        uram: by(a.uram, b.uram),
    }
}
