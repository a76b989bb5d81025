//! Prints nodes as expressions, and as wires where they are shared, long or sliced.
//!
//! Verilog widens an expression to its context and Rust does not. Here every operand, literal and
//! target has exactly its node's width, and extension is a concatenation, so the two agree.

use std::collections::HashMap;

use super::identifier::Identifiers;
use crate::netlist::{Binary, Kind, NodeId, Op, Role};

/// A longer expression gets a wire of its own.
const LONGEST: usize = 70;

pub(super) struct Wires<'a> {
    kind: &'a Kind,
    pub identifiers: Identifiers,
    /// The names of the signals that have no driver here: inputs, and children's outputs.
    pub sources: HashMap<usize, String>,
    /// The declarations so far.
    pub text: String,
    names: HashMap<NodeId, String>,
    /// The locals and outputs that nodes drive.
    drives: HashMap<NodeId, &'a str>,
    uses: Vec<usize>,
    /// What is being printed, and how many unnamed wires that has needed.
    target: (String, usize),
}

/// The range in a declaration.
pub(super) fn range(width: usize) -> String {
    match width {
        1 => String::new(),
        _ => format!("[{}:0] ", width - 1),
    }
}

impl<'a> Wires<'a> {
    pub fn new(kind: &'a Kind) -> Self {
        let mut wires = Self {
            kind,
            identifiers: Identifiers::default(),
            sources: HashMap::new(),
            text: String::new(),
            names: HashMap::new(),
            drives: HashMap::new(),
            uses: vec![0; kind.nodes.len()],
            target: Default::default(),
        };
        for signal in kind.signals.iter().rev() {
            match (signal.role, signal.driver) {
                (Role::Local, Some(node)) => drop(wires.drives.insert(node, &signal.name)),
                (_, Some(node)) => wires.count(node),
                (_, None) => {}
            }
        }
        wires
    }

    fn count(&mut self, node: NodeId) {
        let node = self.resolve(node);
        self.uses[node] += 1;
        if self.uses[node] == 1 {
            let operands = self.kind.nodes[node].op.operands();
            operands.into_iter().for_each(|each| self.count(each));
        }
    }

    /// Looks through a signal to its driver.
    fn resolve(&self, node: NodeId) -> NodeId {
        match self.kind.nodes[node].op {
            Op::Signal(signal) => self.kind.signals[signal].driver,
            _ => None,
        }
        .map_or(node, |driver| self.resolve(driver))
    }

    /// The expression that drives an output or a child's input.
    pub fn driver(&mut self, signal: usize) -> String {
        let signal = &self.kind.signals[signal];
        self.target = (signal.name.clone(), 0);
        let text = self.operand(signal.driver.expect("the netlist is checked"));
        bare(&text).into()
    }

    /// A name, a literal, a selection, or something in brackets.
    fn operand(&mut self, node: NodeId) -> String {
        let node = self.resolve(node);
        if let Some(name) = self.names.get(&node) {
            return name.clone();
        }
        let (op, text) = (self.kind.nodes[node].op, self.expression(node));
        let is_shared = self.uses[node] > 1 && text.contains(' ');
        let is_named = self.drives.contains_key(&node);
        match op {
            Op::Constant(_) | Op::Signal(_) => text,
            _ if is_shared || is_named || text.len() > LONGEST => self.declare(node, &text),
            _ => text,
        }
    }

    fn name(&mut self, node: NodeId) -> String {
        let (node, text) = (self.resolve(node), self.operand(node));
        match text.contains(['(', '[', '{', '\'']) {
            true => self.declare(node, &text),
            false => text,
        }
    }

    fn declare(&mut self, node: NodeId, expression: &str) -> String {
        let name = match self.drives.get(&node) {
            Some(local) => self.identifiers.claim(local),
            None => {
                self.target.1 += 1;
                let (target, number) = &self.target;
                self.identifiers.claim(&format!("{target}_t{number}"))
            }
        };
        let range = range(self.kind.nodes[node].width);
        self.text += &format!("    wire {range}{name} = {};\n", bare(expression));
        self.names.insert(node, name.clone());
        name
    }

    fn expression(&mut self, node: NodeId) -> String {
        let nodes = &self.kind.nodes;
        let width = nodes[node].width;
        match nodes[node].op {
            Op::Constant(value) if value.bit_len() <= 12 => format!("{width}'d{value}"),
            Op::Constant(value) => format!("{width}'h{value:x}"),
            Op::Signal(signal) => self.sources[&signal].clone(),
            Op::Not(a) => match nodes[a].op {
                Op::Binary(Binary::Equal, a, b) => self.infix(a, "!=", b),
                Op::Binary(Binary::Less, a, b) => self.infix(a, ">=", b),
                _ => format!("(~{})", self.operand(a)),
            },
            Op::Parity(a) => format!("(^{})", self.operand(a)),
            Op::Slice(a, offset) => self.slice(a, offset, width),
            Op::Mux(test, a, b) => {
                let [test, a, b] = [test, a, b].map(|each| self.operand(each));
                format!("({test} ? {a} : {b})")
            }
            Op::Binary(op, a, b) => {
                let symbol = symbol(op);
                match (op, nodes[b].op) {
                    (Binary::Shl | Binary::Shr, Op::Constant(places)) => {
                        let places = places.saturating_to::<usize>().min(width);
                        format!("({} {symbol} {places})", self.operand(a))
                    }
                    _ => self.infix(a, symbol, b),
                }
            }
        }
    }

    fn infix(&mut self, a: NodeId, symbol: &str, b: NodeId) -> String {
        format!("({} {symbol} {})", self.operand(a), self.operand(b))
    }

    fn slice(&mut self, word: NodeId, offset: usize, width: usize) -> String {
        let whole = self.kind.nodes[word].width;
        let kept = width.min(whole - offset);
        let bits = match kept {
            _ if kept == whole => self.operand(word),
            1 => format!("{}[{offset}]", self.name(word)),
            _ => format!("{}[{}:{offset}]", self.name(word), offset + kept - 1),
        };
        match width - kept {
            0 => bits,
            zeros => format!("{{{zeros}'d0, {bits}}}"),
        }
    }
}

/// An operand without its outer parentheses.
fn bare(operand: &str) -> &str {
    let inner = operand.strip_prefix('(').and_then(|s| s.strip_suffix(')'));
    inner.unwrap_or(operand)
}

fn symbol(op: Binary) -> &'static str {
    match op {
        Binary::And => "&",
        Binary::Or => "|",
        Binary::Xor => "^",
        Binary::Add => "+",
        Binary::Sub => "-",
        Binary::Mul => "*",
        Binary::Shl => "<<",
        Binary::Shr => ">>",
        Binary::Equal => "==",
        Binary::Less => "<",
    }
}
