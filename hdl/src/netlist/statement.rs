//! Runs a kind's statements on symbols, so that each signal ends with one driver.

use std::collections::BTreeMap;

use ruint::aliases::U512;
use rust_hdl_core::ast::{
    VerilogBlockOrConditional as Otherwise, VerilogCase, VerilogExpression as Expression,
    VerilogLink, VerilogStatement as Statement,
};

use super::expression::Value;
use super::graph::Graph;
use super::names::{Meaning, Names};
use super::{Binary, Fault, Kind, NodeId, Op, Role, Signal};

/// The signals assigned in one branch, with their latest values.
type Assigned = BTreeMap<usize, NodeId>;

pub(super) struct Lowering<'a> {
    pub graph: Graph,
    names: Names,
    signals: &'a [Signal],
    /// The branches that are open, the innermost last.
    branches: Vec<Assigned>,
}

impl Lowering<'_> {
    /// Fills in the nodes and drivers of `kind`.
    pub fn run(kind: &mut Kind, names: Names, statements: &[Statement]) -> Result<(), Fault> {
        let mut lowering = Lowering {
            graph: Graph::default(),
            names,
            signals: &kind.signals,
            branches: vec![],
        };
        let assigned = lowering.branch(|lowering| lowering.block(statements))?;
        kind.nodes = lowering.graph.nodes;
        for (signal, node) in assigned {
            kind.signals[signal].driver = Some(node);
        }
        Ok(())
    }

    /// What `.val()` gives: the latest assignment for a local or an output, else the settled value.
    pub fn read(&mut self, name: &str) -> Result<Value, Fault> {
        Ok(match self.names.resolve(name)? {
            Meaning::Integer(value) => Value::Integer(value),
            Meaning::Constant(value, width) => Value::Word(self.graph.constant(value, width)),
            Meaning::Signal(signal) => Value::Word(match self.signals[signal].role {
                Role::Local | Role::Output => self.latest(signal),
                _ => self.settled(signal),
            }),
        })
    }

    fn settled(&mut self, signal: usize) -> NodeId {
        let width = self.signals[signal].width;
        self.graph.add(Op::Signal(signal), width)
    }

    fn latest(&mut self, signal: usize) -> NodeId {
        let mut branches = self.branches.iter().rev();
        let assigned = branches.find_map(|branch| branch.get(&signal).copied());
        assigned.unwrap_or_else(|| self.settled(signal))
    }

    fn assign(&mut self, name: &str, value: Value) -> Result<(), Fault> {
        use Role::{ChildInput, Local, Output};
        match self.names.resolve(name)? {
            Meaning::Signal(to) if matches!(self.signals[to].role, Output | Local | ChildInput) => {
                let node = self.resize(value, self.signals[to].width);
                self.record(to, node);
                Ok(())
            }
            _ => Err(Fault::NotAssignable(name.replace('$', "."))),
        }
    }

    fn record(&mut self, signal: usize, node: NodeId) {
        let branch = self.branches.last_mut().expect("a branch is open");
        branch.insert(signal, node);
    }

    fn branch(
        &mut self,
        body: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<Assigned, Fault> {
        self.branches.push(Assigned::new());
        body(self)?;
        Ok(self.branches.pop().expect("the branch is still open"))
    }

    fn choose(
        &mut self,
        condition: NodeId,
        then: &[Statement],
        otherwise: impl FnOnce(&mut Self) -> Result<(), Fault>,
    ) -> Result<(), Fault> {
        // A branch that is never taken may name an element that does not exist.
        match self.graph.value(condition) {
            Some(value) if value.is_zero() => return otherwise(self),
            Some(_) => return self.block(then),
            None => {}
        }
        let then = self.branch(|lowering| lowering.block(then))?;
        let otherwise = self.branch(otherwise)?;
        let only_otherwise = otherwise.keys().filter(|key| !then.contains_key(key));
        for &signal in then.keys().chain(only_otherwise) {
            let before = self.latest(signal);
            let [a, b] = [&then, &otherwise].map(|side| *side.get(&signal).unwrap_or(&before));
            let node = self.graph.mux(condition, a, b);
            self.record(signal, node);
        }
        Ok(())
    }

    fn block(&mut self, statements: &[Statement]) -> Result<(), Fault> {
        statements.iter().try_for_each(|each| self.statement(each))
    }

    fn statement(&mut self, statement: &Statement) -> Result<(), Fault> {
        match statement {
            Statement::Assignment(Expression::Signal(name), value) => {
                let value = self.expression(value)?;
                self.assign(name, value)
            }
            Statement::If(branch) => {
                let test = self.expression(&branch.test)?;
                let test = self.resize(test, 1);
                self.choose(test, &branch.then, |lowering| match &branch.otherwise {
                    Otherwise::Block(block) => lowering.block(block),
                    Otherwise::Conditional(next) => lowering.statement(next),
                    Otherwise::None => Ok(()),
                })
            }
            Statement::Match(choice) => {
                let test = self.expression(&choice.test)?;
                self.cases(test, &choice.cases)
            }
            Statement::Loop(repeat) => {
                for value in repeat.from.as_usize()..repeat.to.as_usize() {
                    self.names.loops.push((repeat.index.clone(), value));
                    self.block(&repeat.block)?;
                    self.names.loops.pop();
                }
                Ok(())
            }
            Statement::Link(links) => links.iter().try_for_each(|link| self.link(link)),
            Statement::Macro(block) => self.block(block),
            Statement::Comment(_) => Ok(()),
            _ => Err(Fault::Unsupported("an assignment to part of a word".into())),
        }
    }

    fn cases(&mut self, test: Value, cases: &[VerilogCase]) -> Result<(), Fault> {
        match cases {
            [] => Ok(()),
            // Rust has proved that the arms are exhaustive.
            [last] => self.block(&last.block),
            [first, rest @ ..] => {
                let pattern = self.pattern(&first.condition)?;
                let matches = self.compare(Binary::Equal, test, pattern);
                self.choose(matches, &first.block, |lowering| lowering.cases(test, rest))
            }
        }
    }

    fn pattern(&mut self, text: &str) -> Result<Value, Fault> {
        let number = text.parse::<bool>().map(U512::from).or(text.parse());
        number.map(Value::Integer).or_else(|_| self.read(text))
    }

    fn link(&mut self, link: &VerilogLink) -> Result<(), Fault> {
        let (to, from, field) = match link {
            VerilogLink::Forward(ends) => (&ends.other_name, &ends.owner_name, &ends.my_name),
            VerilogLink::Backward(ends) => (&ends.owner_name, &ends.other_name, &ends.my_name),
            VerilogLink::Bidirectional(_) => return Err(Fault::Unsupported("InOut".into())),
        };
        let value = self.read(&format!("{from}{field}"))?;
        self.assign(&format!("{to}{field}"), value)
    }
}
