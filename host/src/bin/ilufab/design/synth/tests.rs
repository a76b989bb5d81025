use serde_json::{Value, json};

use super::mapped::{Flaw, Mapped, REGISTER};
use super::paths::deepest;

fn cell(kind: &str, input: usize, output: usize) -> Value {
    json!({
        "type": kind,
        "port_directions": { "I": "input", "J": "input", "O": "output" },
        "connections": { "I": [input], "J": ["0"], "O": [output] },
    })
}

/// Two instances of a LUT and an `inner` cell in a row, from net `source` into a register.
fn design(inner: &str, source: usize) -> Mapped {
    let child = json!({
        "ports": { "I": { "bits": [2] }, "O": { "bits": [4] } },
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
    let stages = deepest(&design("CARRY4", 5), "top", 3).unwrap();
    let lines: Vec<_> = stages.iter().map(ToString::to_string).collect();
    assert_eq!(lines, [" 2 LUT  2 carry 0 DSP into top.sum"]);
}

#[test]
fn latches_loops_unknown_cells_and_large_memories_in_luts_are_found() {
    let flaw = |inner| design(inner, 2).resources("top").unwrap_err();
    assert_eq!(flaw("LDCE"), Flaw::Latch("child".into()));
    assert_eq!(flaw("$mul"), Flaw::UnknownCell("$mul".into()));
    let looped = deepest(&design("CARRY4", 4), "top", 1);
    assert_eq!(looped.unwrap_err(), Flaw::Loop("top.sum".into()));
    let check = |inner| design(inner, 2).check_block_rams(&["child".into()]);
    assert_eq!(check("RAMB36E2"), Ok(()));
    assert_eq!(check("RAM64M8"), Err(Flaw::LargeMemory("child".into())));
}
