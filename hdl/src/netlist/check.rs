//! Follows every output and every child's input back to its sources.

use std::collections::BTreeSet;

use super::{Fault, Kind, NodeId, Op, Role};

/// Indices of a kind's inputs.
type Inputs = BTreeSet<usize>;

/// Rejects undriven signals, latches, loops and derived clocks, records which inputs each output
/// follows, and drops the drivers of locals that are only read back on the way.
pub(super) fn trace(kind: &mut Kind, kinds: &[Kind]) -> Result<(), Fault> {
    let mut tracer = Tracer {
        kind,
        kinds,
        signals: vec![None; kind.signals.len()],
        nodes: vec![None; kind.nodes.len()],
        trail: vec![],
    };
    for (index, signal) in kind.signals.iter().enumerate() {
        if matches!(signal.role, Role::Output | Role::ChildInput) {
            tracer.signal(index)?;
        }
        let source = signal.driver.map(|driver| kind.nodes[driver].op);
        let is_clock = |op| matches!(op, Op::Signal(from) if kind.signals[from].is_clock);
        if signal.is_clock && !source.is_none_or(is_clock) {
            return Err(Fault::DerivedClock(signal.name.clone()));
        }
    }
    let Tracer { signals, nodes, .. } = tracer;
    for (signal, inputs) in kind.signals.iter_mut().zip(signals) {
        signal.driver = signal.driver.filter(|&driver| nodes[driver].is_some());
        if signal.role == Role::Output {
            signal.follows = inputs.unwrap_or_default();
        }
    }
    Ok(())
}

struct Tracer<'a> {
    kind: &'a Kind,
    kinds: &'a [Kind],
    signals: Vec<Option<Inputs>>,
    nodes: Vec<Option<Inputs>>,
    /// The signals being followed.
    trail: Vec<usize>,
}

impl Tracer<'_> {
    fn signal(&mut self, index: usize) -> Result<Inputs, Fault> {
        if let Some(inputs) = &self.signals[index] {
            return Ok(inputs.clone());
        }
        let kind = self.kind;
        let name = |&signal: &usize| kind.signals[signal].name.clone();
        match self.trail.iter().position(|&open| open == index) {
            Some(at) if at + 1 == self.trail.len() => return Err(Fault::Latch(name(&index))),
            Some(at) => return Err(Fault::Loop(self.trail[at..].iter().map(name).collect())),
            None => self.trail.push(index),
        }
        let mut inputs = Inputs::new();
        match (kind.signals[index].role, kind.signals[index].driver) {
            (Role::Input, _) => inputs = [index].into(),
            (Role::ChildOutput(child), _) => {
                let child = &kind.children[child];
                let port = &self.kinds[child.kind].signals[index - child.ports.start];
                for input in &port.follows {
                    inputs.extend(self.signal(child.ports.start + input)?);
                }
            }
            (_, Some(driver)) => inputs = self.node(driver)?,
            (_, None) => return Err(Fault::Undriven(name(&index))),
        }
        self.trail.pop();
        Ok(self.signals[index].insert(inputs).clone())
    }

    fn node(&mut self, node: NodeId) -> Result<Inputs, Fault> {
        if let Some(inputs) = &self.nodes[node] {
            return Ok(inputs.clone());
        }
        let op = self.kind.nodes[node].op;
        let mut inputs = match op {
            Op::Signal(signal) => self.signal(signal)?,
            _ => Inputs::new(),
        };
        for operand in op.operands() {
            inputs.extend(self.node(operand)?);
        }
        Ok(self.nodes[node].insert(inputs).clone())
    }
}
