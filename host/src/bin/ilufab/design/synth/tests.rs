use serde_json::{Value, json};

use super::dies::{boundaries, shares};
use super::fan_out::widest;
use super::graph::Graph;
use super::mapped::{Flaw, Mapped, REGISTER};
use super::paths::{Stage, stages};
use super::reach::Sites;

fn deepest(mapped: &Mapped) -> Result<Vec<Stage>, Flaw> {
    stages(&Graph::of(mapped, "top", &Sites::new())?)
}

/// A top module of these cells, whose last net goes into a register.
fn flat(mut cells: Vec<Value>, last: usize) -> Mapped {
    cells.push(cell("FDRE", last, last + 1));
    let cells: serde_json::Map<_, _> = (cells.into_iter().enumerate())
        .map(|(index, cell)| (index.to_string(), cell))
        .collect();
    let names = json!({ "all": { "bits": Vec::from_iter(2..last + 2) } });
    let top = json!({ "ports": {}, "cells": cells, "netnames": names });
    serde_json::from_value(json!({ "creator": "Yosys", "modules": { "top": top } })).unwrap()
}

fn cell(kind: &str, input: usize, output: usize) -> Value {
    json!({
        "type": kind,
        "port_directions": { "D": "input", "J": "input", "O": "output" },
        "connections": { "D": [input], "J": ["0"], "O": [output] },
    })
}

/// Two instances of a LUT and an `inner` cell in a row, from net `source` into a register.
fn design(inner: &str, source: usize) -> Mapped {
    let child = json!({
        "ports": { "D": { "bits": [2] }, "O": { "bits": [4] } },
        "cells": { "a": cell("LUT3", 2, 3), "b": cell(inner, 3, 4) },
        "netnames": { "all": { "bits": [2, 3, 4] } },
    });
    let top = json!({
        "ports": {},
        "cells": { "a": cell("child", source, 3), "b": cell("child", 3, 4), "c": cell("FDRE", 4, 5) },
        "netnames": {
            "all": { "bits": [2, 3, 4, 5] },
            "sum": { "bits": [5], "attributes": { REGISTER: "1" } },
        },
    });
    let modules = json!({ "top": top, "child": child });
    serde_json::from_value(json!({ "creator": "Yosys", "modules": modules })).unwrap()
}

#[test]
fn cells_are_counted_for_each_instance() {
    let used = design("RAM32M16", 2).resources("top").unwrap();
    assert_eq!((used.lut, used.ff, used.bram), (18, 1, 0));
    assert_eq!(design("RAMB18E2", 2).resources("top").unwrap().bram, 1);
}

#[test]
fn a_path_is_followed_through_instances() {
    let stages = deepest(&design("CARRY4", 5)).unwrap();
    let lines: Vec<_> = stages.iter().map(ToString::to_string).collect();
    assert_eq!(lines, [" 2 LUT  2 carry in 2 chain 0 DSP into top.sum"]);
}

#[test]
fn a_stage_is_short_with_six_luts_or_with_four_and_one_chain() {
    // `+` goes on with the chain before it.
    let is_short = |path: &str| {
        let cells = (2..).zip(path.chars()).map(|(net, kind)| match kind {
            'L' => cell("LUT2", net, net + 1),
            'C' => cell("CARRY4", net, net + 1),
            _ => json!({
                "type": "CARRY4",
                "port_directions": { "CI": "input", "CO": "output" },
                "connections": { "CI": [net], "CO": [net + 1] },
            }),
        });
        let stages = deepest(&flat(cells.collect(), 2 + path.len())).unwrap();
        stages[0].depth.is_short()
    };
    assert_eq!(["LLLLLL", "LLC+++LL"].map(is_short), [true; 2]);
    assert_eq!(
        ["LLLLLLL", "LLLC+LL", "CC", "CL+"].map(is_short),
        [false; 4]
    );
}

#[test]
fn loads_count_for_a_net_of_logic_and_not_for_a_registers() {
    let readers = |net| (0..3).map(move |it| cell("FDRE", net, 5 + it));
    let cells = [cell("FDRE", 2, 3), cell("LUT1", 3, 4)].into_iter();
    let cells = cells.chain(readers(3)).chain(readers(4).take(2));
    let mapped = flat(cells.collect(), 8);
    let found = widest(&Graph::of(&mapped, "top", &Sites::new()).unwrap(), 5);
    assert_eq!(Vec::from_iter(found.iter().map(|it| it.loads)), [2]);
}

#[test]
fn latches_loops_unknown_cells_and_large_memories_in_luts_are_found() {
    let flaw = |inner| design(inner, 2).resources("top").unwrap_err();
    assert_eq!(flaw("LDCE"), Flaw::Latch("child".into()));
    assert_eq!(flaw("$mul"), Flaw::UnknownCell("$mul".into()));
    let looped = deepest(&design("CARRY4", 4));
    assert_eq!(looped.unwrap_err(), Flaw::Loop("top.sum".into()));
    let check = |inner| design(inner, 2).check_block_rams(&["child".into()]);
    assert_eq!(check("RAMB36E2"), Ok(()));
    assert_eq!(check("RAM64M8"), Err(Flaw::LargeMemory("child".into())));
}

#[test]
fn the_read_of_a_memory_in_luts_is_a_lut_and_a_shift_register_is_not() {
    let luts = |kind| {
        let memory = json!({
            "type": kind,
            "port_directions": { "A": "input", "O": "output" },
            "connections": { "A": [3], "O": [4] },
        });
        let stages = deepest(&flat(vec![cell("LUT1", 2, 3), memory], 4)).unwrap();
        stages[0].depth.luts
    };
    assert_eq!(["RAM64M8", "SRL16E"].map(luts), [2, 1]);
}

#[test]
fn a_wire_counts_at_each_boundary_that_it_crosses_and_needs_a_register_on_both_sides() {
    // Instances `a` and `b` are one cell each, and the top's own register follows them.
    let crossings = |[first, second]: [&str; 2], dies: [usize; 2]| {
        let holding = |kind| {
            json!({
                "ports": { "D": { "bits": [2] }, "O": { "bits": [3] } },
                "cells": { "it": cell(kind, 2, 3) },
                "netnames": { "all": { "bits": [2, 3] } },
            })
        };
        let top = json!({
            "ports": {},
            "cells": { "a": cell("a", 2, 3), "b": cell("b", 3, 4), "c": cell("FDRE", 4, 5) },
            "netnames": { "all": { "bits": [2, 3, 4, 5] } },
        });
        let modules = json!({ "top": top, "a": holding(first), "b": holding(second) });
        let mapped = json!({ "creator": "Yosys", "modules": modules });
        let mapped: Mapped = serde_json::from_value(mapped).unwrap();
        let sites = Sites::from_iter(["a", "b"].map(String::from).into_iter().zip(dies));
        let graph = Graph::of(&mapped, "top", &sites).unwrap();
        let held = shares(&mapped, &graph, mapped.resources("top").unwrap(), 3).unwrap();
        let wires = boundaries(&graph, 3).into_iter();
        (
            Vec::from_iter(held.iter().map(|die| die.ff + die.lut)),
            Vec::from_iter(wires.map(|it| (it.wires, it.unregistered))),
        )
    };
    let registers = ["FDRE"; 2];
    assert_eq!(crossings(registers, [2, 1]), (vec![1; 3], vec![(1, 0); 2]));
    assert_eq!(
        crossings(registers, [2, 2]),
        (vec![1, 0, 2], vec![(1, 1); 2])
    );
    assert_eq!(crossings(["LUT1", "FDRE"], [2, 1]).1, [(1, 0), (1, 1)]);
    assert_eq!(crossings(["FDRE", "LUT1"], [1, 0]).1, [(1, 1), (0, 0)]);
}
