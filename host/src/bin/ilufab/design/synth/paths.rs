//! The logic between registers, followed across modules.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fmt;

use serde::Serialize;

use super::graph::{Driver, Gate, Graph};
use super::mapped::Flaw;

/// The most LUTs in a short stage, and the most beside a carry chain.
const MOST_LUTS: [u16; 2] = [6, 4];

/// The cells on a path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Depth {
    pub luts: u16,
    pub carries: u16,
    /// How many chains those form.
    pub chains: u16,
    pub dsps: u16,
}

impl Depth {
    pub fn is_short(&self) -> bool {
        (MOST_LUTS.get(usize::from(self.chains))).is_some_and(|&most| self.luts <= most)
    }

    /// A rough delay, good only for ranking: a LUT with its wire takes about as long as 16 carry
    /// cells, the way into a chain and out of it as 2 LUTs, and a DSP without its registers as 6.
    fn weight(&self) -> (bool, u16) {
        let luts = self.luts + 2 * self.chains + 6 * self.dsps;
        (!self.is_short(), 16 * luts + self.carries)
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
            chains,
            dsps,
        } = self.depth;
        let register = &self.register;
        write!(
            f,
            "{luts:2} LUT {carries:2} carry in {chains} chain {dsps} DSP into {register}"
        )
    }
}

/// The deepest paths with no chain, with one, and with more. None is the deepest for all that follows.
type Paths = [Option<Depth>; 3];

#[derive(Clone, Copy)]
enum Visit {
    Never,
    UnderWay,
    Done(Paths),
}

/// Every stage, the deepest first. Of registers that differ only in numbers, one is named.
pub fn stages(graph: &Graph) -> Result<Vec<Stage>, Flaw> {
    let mut walk = Walk {
        visits: vec![Visit::Never; graph.drivers.len()],
        graph,
    };
    let mut stages = vec![];
    for (register, nets) in &graph.ends {
        let mut paths = Paths::default();
        (walk.extend(&mut paths, nets, |_| ())).ok_or_else(|| Flaw::Loop(register.clone()))?;
        let deepest = paths.into_iter().flatten().max_by_key(Depth::weight);
        stages.push(Stage {
            register: register.clone(),
            depth: deepest.unwrap_or_default(),
        });
    }
    stages.sort_by_key(|stage| (Reverse(stage.depth.weight()), stage.register.clone()));
    let mut seen = HashSet::new();
    stages.retain(|stage| seen.insert(stage.register.replace(char::is_numeric, "")));
    Ok(stages)
}

struct Walk<'a> {
    graph: &'a Graph<'a>,
    visits: Vec<Visit>,
}

impl Walk<'_> {
    /// Adds the paths to these nets, each after one more `cell`. `None` if a loop lies before them.
    fn extend(
        &mut self,
        paths: &mut Paths,
        nets: &[usize],
        cell: impl Fn(&mut Depth),
    ) -> Option<()> {
        for &net in nets {
            for mut depth in self.paths(net)?.into_iter().flatten() {
                cell(&mut depth);
                let known = &mut paths[usize::from(depth.chains).min(2)];
                *known = known
                    .iter()
                    .copied()
                    .chain([depth])
                    .max_by_key(Depth::weight);
            }
        }
        Some(())
    }

    fn paths(&mut self, net: usize) -> Option<Paths> {
        let (graph, net) = (self.graph, self.graph.source(net));
        match self.visits[net] {
            Visit::Never => self.visits[net] = Visit::UnderWay,
            Visit::UnderWay => return None,
            Visit::Done(paths) => return Some(paths),
        }
        let mut paths = Paths::default();
        match &graph.drivers[net] {
            Driver::Start | Driver::Port(_) => paths[0] = Some(Depth::default()),
            Driver::Logic(Gate::Lut, inputs) => {
                self.extend(&mut paths, inputs, |it| it.luts += 1)?
            }
            Driver::Logic(Gate::Dsp, inputs) => {
                self.extend(&mut paths, inputs, |it| it.dsps += 1)?
            }
            Driver::Logic(Gate::WideMux, inputs) => self.extend(&mut paths, inputs, |_| ())?,
            Driver::Carry(inputs, carry) => {
                let cell = |begins: bool| {
                    move |it: &mut Depth| {
                        (it.carries, it.chains) = (it.carries + 1, it.chains + u16::from(begins))
                    }
                };
                self.extend(&mut paths, inputs, cell(true))?;
                let goes_on =
                    |&net: &usize| matches!(graph.drivers[graph.source(net)], Driver::Carry(..));
                self.extend(
                    &mut paths,
                    carry.as_slice(),
                    cell(!carry.iter().any(goes_on)),
                )?;
            }
        }
        self.visits[net] = Visit::Done(paths);
        Some(paths)
    }
}
