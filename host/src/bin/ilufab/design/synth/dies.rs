//! What lies on each die, and the wires between them.

use ilufab_rdf::card::Resources;
use serde::Serialize;

use super::graph::Graph;
use super::mapped::{Flaw, Mapped};
use super::reach::Reach;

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
    for (net, &own) in graph.reaches.iter().enumerate() {
        whole[graph.source(net)].join(own, graph.source(net) == net);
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
