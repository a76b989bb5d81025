//! Walks a block's fields and lowers each new kind that it meets.

use std::collections::{BTreeSet, HashMap};

use ruint::aliases::U512;
use rust_hdl_core::ast::VerilogLiteral;
use rust_hdl_core::prelude::{Atom, AtomKind, Block, Probe, TypeKind, Verilog};

use super::names::{Meaning, Names, literal};
use super::statement::Lowering;
use super::{Body, Child, Error, Fault, Kind, Role, Signal, check};

pub(super) fn kinds(block: &dyn Block, name: &str) -> Result<Vec<Kind>, Error> {
    let mut survey = Survey::default();
    block.accept(name, &mut survey);
    survey.error.map_or(Ok(survey.kinds), Err)
}

/// A block whose fields are being visited.
#[derive(Debug, Default)]
struct Scope {
    /// The interfaces that are open.
    prefix: Vec<String>,
    signals: Vec<Signal>,
    constants: Vec<(String, VerilogLiteral)>,
    /// The variants of the enums that its own signals and its children's ports carry.
    states: Vec<(String, usize)>,
    port_states: Vec<(String, usize)>,
    children: Vec<(String, usize)>,
}

impl Scope {
    fn name(&self, field: &str) -> String {
        let prefix: String = self.prefix.iter().map(|name| format!("{name}.")).collect();
        (prefix + field).replace('$', ".")
    }
}

#[derive(Default)]
struct Survey {
    path: Vec<String>,
    open: Vec<Scope>,
    kinds: Vec<Kind>,
    /// Kinds by a description of all that sets them apart.
    known: HashMap<String, usize>,
    error: Option<Error>,
}

impl Survey {
    fn scope(&mut self) -> &mut Scope {
        self.open.last_mut().expect("fields lie inside a block")
    }

    fn kind_of(&mut self, scope: Scope, code: &Verilog) -> Result<usize, Fault> {
        let description = format!("{scope:?}{code:?}");
        if let Some(&kind) = self.known.get(&description) {
            return Ok(kind);
        }
        let kind = self.lower(scope, code)?;
        self.known.insert(description, self.kinds.len());
        self.kinds.push(kind);
        Ok(self.kinds.len() - 1)
    }

    fn lower(&self, scope: Scope, code: &Verilog) -> Result<Kind, Fault> {
        let mut kind = Kind {
            path: self.path.clone(),
            body: body(&scope, code)?,
            verilog: match code {
                Verilog::Custom(text) => text.clone(),
                _ => String::new(),
            },
            signals: scope.signals,
            nodes: vec![],
            children: vec![],
        };
        kind.signals.sort_by_key(|own| own.role == Role::Local);
        for (name, child) in scope.children {
            self.add_child(&mut kind, name, child);
        }
        let Verilog::Combinatorial(statements) = code else {
            return Ok(kind);
        };

        let mut names = Names::default();
        for (name, value) in scope.states {
            let state = Meaning::Integer(U512::from(value));
            let earlier = names.declared.insert(name.clone(), state);
            if earlier.is_some_and(|earlier| earlier != state) {
                return Err(Fault::Unsupported(format!("`{name}`, of two enums,")));
            }
        }
        for (name, value) in scope.constants {
            let (value, width) = literal(&value)?;
            names.declared.insert(name, Meaning::Constant(value, width));
        }
        for (index, signal) in kind.signals.iter().enumerate() {
            let name = signal.name.clone();
            names.declared.insert(name, Meaning::Signal(index));
        }
        Lowering::run(&mut kind, names, statements)?;
        check::trace(&mut kind, &self.kinds)?;
        Ok(kind)
    }

    fn add_child(&self, parent: &mut Kind, name: String, kind: usize) {
        let first = parent.signals.len();
        for port in self.kinds[kind].ports() {
            let role = match port.role {
                Role::Input => Role::ChildInput,
                _ => Role::ChildOutput(parent.children.len()),
            };
            let name = format!("{name}.{}", port.name);
            parent
                .signals
                .push(signal(name, port.width, role, port.is_clock));
        }
        let ports = first..parent.signals.len();
        parent.children.push(Child { name, kind, ports });
    }
}

fn signal(name: String, width: usize, role: Role, is_clock: bool) -> Signal {
    Signal {
        name,
        width,
        role,
        is_clock,
        driver: None,
        follows: BTreeSet::new(),
    }
}

/// The two leaves are known by their fields.
fn body(scope: &Scope, code: &Verilog) -> Result<Body, Fault> {
    let fields: Vec<_> = scope.signals.iter().map(|s| s.name.as_str()).collect();
    match (code, &fields[..], &scope.constants[..]) {
        (Verilog::Combinatorial(_), ..) => Ok(Body::Logic),
        (Verilog::Custom(_), ["clock", "d", "q"], []) => Ok(Body::Register),
        (Verilog::Custom(_), ["clock", "write", _, _, _, "read_data"], [(_, bits)]) => {
            let address_bits = bits.as_usize();
            Ok(Body::Memory { address_bits })
        }
        _ => Err(Fault::Unsupported("a block without #[hdl_gen]".into())),
    }
}

impl Probe for Survey {
    fn visit_start_scope(&mut self, name: &str, _: &dyn Block) {
        self.path.push(name.replace('$', "."));
        self.open.push(Scope::default());
    }

    fn visit_start_namespace(&mut self, name: &str, _: &dyn Block) {
        self.scope().prefix.push(name.into());
    }

    fn visit_atom(&mut self, name: &str, atom: &dyn Atom) {
        let scope = self.scope();
        let (name, descriptor) = (scope.name(name), atom.descriptor());
        if let TypeKind::Enum(variants) = &descriptor.kind {
            let variants = variants.iter().map(|name| name.replace("::", ".")).zip(0..);
            scope.states.extend(variants.clone());
            if atom.kind().is_parameter() {
                scope.port_states.extend(variants);
            }
        }
        let role = match atom.kind() {
            AtomKind::Constant => return scope.constants.push((name, atom.verilog())),
            AtomKind::InputParameter => Role::Input,
            AtomKind::OutputParameter => Role::Output,
            _ => Role::Local,
        };
        let is_clock = descriptor.name == "clock";
        let width = atom.bits().max(1);
        scope.signals.push(signal(name, width, role, is_clock));
    }

    fn visit_end_namespace(&mut self, _: &str, _: &dyn Block) {
        self.scope().prefix.pop();
    }

    fn visit_end_scope(&mut self, name: &str, block: &dyn Block) {
        let scope = self.open.pop().expect("a scope ends after it starts");
        let mut states = scope.port_states.clone();
        if self.error.is_none() {
            match (self.kind_of(scope, &block.hdl()), self.open.last_mut()) {
                (Ok(kind), Some(parent)) => {
                    parent.children.push((parent.name(name), kind));
                    parent.states.append(&mut states);
                }
                (Ok(_), None) => {}
                (Err(fault), _) => {
                    let block = self.path.join(".");
                    self.error = Some(Error { block, fault });
                }
            }
        }
        self.path.pop();
    }
}
