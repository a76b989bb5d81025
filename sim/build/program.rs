//! Collects the functions and tables of several designs into one Rust file.

use std::collections::{BTreeMap, HashMap};
use std::ops::Range;

use ilufab_hdl::netlist::{Kind, Netlist, Role};

use crate::emit::statements;
use crate::flatten::{Flat, Flattener};
use crate::plan::{self, Style};

/// A kind that has code of its own.
#[derive(Clone)]
pub struct Unit {
    style: Style,
    words: usize,
    /// For each port, where its limbs lie.
    pub ports: Vec<Vec<usize>>,
    /// How many words are inputs.
    inputs: usize,
    step: String,
    settle: Option<String>,
    /// The batched instances inside it: their kind, and where their ports lie.
    batched: Vec<(usize, usize)>,
    kind: usize,
}

impl Unit {
    /// A batched instance leaves only its ports in its parent's state.
    pub fn words_in_parent(&self) -> usize {
        match self.style {
            Style::Batched => self.ports.iter().map(Vec::len).sum(),
            _ => self.words,
        }
    }
}

#[derive(Default)]
pub struct Program {
    pub code: String,
    /// Function names by their text, so that designs share what they have in common.
    functions: HashMap<String, String>,
    /// The units of the design in hand, by kind.
    units: HashMap<usize, Unit>,
}

impl Program {
    /// Adds a design's functions, and returns the expression for its `Design`.
    pub fn design(&mut self, netlist: &Netlist) -> String {
        self.units.clear();
        let (kinds, styles) = (&netlist.kinds, plan::styles(netlist));
        let top = self.unit(kinds, &styles, kinds.len() - 1, Style::Inline);

        let mut ports = String::new();
        for (port, slots) in netlist.top().ports().iter().zip(&top.ports) {
            if let Some(offset) = slots.first() {
                let (name, width, is_input) = (&port.name, port.width, port.role == Role::Input);
                ports += &format!(
                    "Port {{ name: {name:?}, width: {width}, offset: {offset}, \
                     is_input: {is_input} }},\n"
                );
            }
        }
        let mut places = BTreeMap::<_, Vec<_>>::new();
        for &(kind, start) in &top.batched {
            places.entry(kind).or_default().push(start);
        }
        let mut batches = String::new();
        for (kind, mut places) in places {
            places.sort_unstable();
            let unit = &self.units[&kind];
            let (inputs, ports) = (unit.inputs, unit.words_in_parent());
            batches += &format!(
                "Batch {{ code: {}, inputs: {inputs}, ports: {ports}, places: &{places:?} }},\n",
                code(unit)
            );
        }
        let code = code(&top);
        format!("Design {{ code: {code}, ports: &[{ports}], batches: &[{batches}] }}")
    }

    pub fn unit(&mut self, kinds: &[Kind], styles: &[Style], kind: usize, style: Style) -> Unit {
        if let Some(unit) = self.units.get(&kind) {
            return unit.clone();
        }
        let flat = Flattener::run(self, kinds, styles, kind, style);
        let (step, settle) = bodies(&flat, style);
        let name = kinds[kind].path.last().map_or("", String::as_str);
        let name = name.replace(|c: char| !c.is_alphanumeric(), "_");
        let mut batched = vec![];
        for (child, start) in &flat.children {
            match child.style {
                Style::Batched => batched.push((child.kind, *start)),
                _ => batched.extend(child.batched.iter().map(|&(kind, at)| (kind, start + at))),
            }
        }
        let ports = kinds[kind].ports().iter().zip(&flat.ports);
        let inputs = ports.filter(|(port, _)| port.role == Role::Input);
        let (inputs, mut words) = (inputs.map(|(_, slots)| slots.len()).sum(), flat.words);
        let mut step = self.function("step", &name, step, words, style);
        let ports_of = |&(kind, at): &(usize, usize)| at..at + self.units[&kind].words_in_parent();
        let watched = std::iter::once(0..inputs).chain(batched.iter().map(ports_of));
        let watched: Vec<_> = watched.collect();
        let seen: usize = watched.iter().map(Range::len).sum();
        if style == Style::Nested && plan::may_rest(kinds, kind, words, seen) {
            let body = format!("step_unless_at_rest(s, {words}, &{watched:?}, {step});\n");
            words += 2 + seen;
            step = self.function("wake", &name, body, words, style);
        }
        let settle = (!settle.is_empty()).then_some(settle);
        let unit = Unit {
            style,
            words,
            inputs,
            step,
            settle: settle.map(|body| self.function("settle", &name, body, flat.words, style)),
            ports: flat.ports,
            batched,
            kind,
        };
        self.units.insert(kind, unit.clone());
        unit
    }

    fn function(
        &mut self,
        verb: &str,
        noun: &str,
        body: String,
        words: usize,
        style: Style,
    ) -> String {
        let fresh = format!("{verb}_{noun}_{}", self.functions.len());
        let (form, arguments) = match style {
            Style::Batched => (
                "vector_function",
                format!("{words}, |s, lane| {{\n{body}}}"),
            ),
            _ => ("scalar_function", format!("{words}, |s| {{\n{body}}}")),
        };
        let entry = self.functions.entry(arguments);
        let name = entry.or_insert_with_key(|arguments| {
            self.code += &format!("{form}!({fresh}, {arguments});\n\n");
            fresh
        });
        name.clone()
    }
}

/// A parent reads its children's outputs before they step, and after they have settled.
fn bodies(flat: &Flat, style: Style) -> (String, String) {
    let lane = match style {
        Style::Batched => ".0[lane]",
        _ => "",
    };
    let (mut step, mut settle) = (statements(&flat.graph, &flat.step, lane), String::new());
    for (child, start) in &flat.children {
        if child.style != Style::Batched {
            step += &format!("{}(&mut s[{start}..]);\n", child.step);
            if let Some(function) = &child.settle {
                settle += &format!("{function}(&mut s[{start}..]);\n");
            }
        }
    }
    (step, settle + &statements(&flat.graph, &flat.settle, lane))
}

fn code(unit: &Unit) -> String {
    let (words, step) = (unit.words, &unit.step);
    let settle = unit.settle.as_deref().unwrap_or("|_| ()");
    format!("Code {{ words: {words}, step: {step}, settle: {settle} }}")
}
