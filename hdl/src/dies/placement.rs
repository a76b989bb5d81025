//! Which instances lie on which die, by the names of their fields.

use ilufab_rdf::floorplan::Floorplan;

use crate::netlist::{Child, Kind};

/// An instance that is held to a die, with all that is in it. The rest of the kernel is on die 0.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Placed {
    /// The instances that lead to it from the top module, by their names in Verilog.
    pub path: Vec<String>,
    /// The die, from the one that touches HBM up.
    pub die: usize,
}

/// The fields whose instances are held to a die.
enum Site {
    Station(usize),
    Inverter,
    Die(usize),
    /// A part of a bridge, at its station's end.
    FarEnd,
    NearEnd,
}

fn field(child: &Child) -> (&str, usize) {
    let (name, index) = child.name.split_once('.').unwrap_or((&child.name, ""));
    (name, index.parse().unwrap_or_default())
}

fn site(child: &Child, kinds: &[Kind]) -> Option<Site> {
    match field(child) {
        _ if kinds[child.kind].children.is_empty() => None,
        ("stations", station) => Some(Site::Station(station)),
        ("inverter", _) => Some(Site::Inverter),
        ("dies", die) => Some(Site::Die(die)),
        (name, _) if name.starts_with("far_") => Some(Site::FarEnd),
        (name, _) if name.starts_with("near_") => Some(Site::NearEnd),
        _ => None,
    }
}

/// Whether synthesis must keep a kind's modules whole: those that are placed, and crossings' hops.
pub fn is_kept(kinds: &[Kind], kind: usize) -> bool {
    let mut children = kinds.iter().flat_map(|parent| &parent.children);
    children.any(|it| it.kind == kind && (site(it, kinds).is_some() || field(it).0 == "hops"))
}

/// The placed instances of a kernel, which is the last of `kinds` and has the instance `name`.
pub fn placement(kinds: &[Kind], name: &str, plan: &Floorplan) -> Vec<Placed> {
    let mut placed = vec![];
    let mut open = vec![(kinds.len() - 1, vec![name.to_owned()], 0)];
    while let Some((kind, path, far_die)) = open.pop() {
        for child in &kinds[kind].children {
            let path = [&path[..], &[child.name.replace('.', "_")]].concat();
            let die = match (site(child, kinds), field(child)) {
                (Some(Site::Station(station)), _) => plan.stations[station],
                (Some(Site::Inverter), _) => plan.inverter,
                (Some(Site::Die(die)), _) => die,
                (Some(Site::FarEnd), _) => far_die,
                (Some(Site::NearEnd), _) => 0,
                (None, ("bridges", bridge)) => {
                    open.push((child.kind, path, plan.stations[plan.unbridged() + bridge]));
                    continue;
                }
                (None, _) => {
                    open.push((child.kind, path, far_die));
                    continue;
                }
            };
            placed.push(Placed { path, die });
        }
    }
    placed.sort_by(|a, b| (a.die, &a.path).cmp(&(b.die, &b.path)));
    placed
}
