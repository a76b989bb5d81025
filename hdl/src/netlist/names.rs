//! What the names in a syntax tree stand for.

use std::collections::HashMap;

use evalexpr::{ContextWithMutableVariables, HashMapContext};
use ruint::aliases::U512;
use rust_hdl_core::ast::VerilogLiteral;

use super::Fault;
use crate::at;

/// How `#[hdl_gen]` spells the start of a path into [`at`].
const AT: &str = "at$";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Meaning {
    Signal(usize),
    /// A value and its width.
    Constant(U512, usize),
    /// A loop variable, a state or a constant of [`at`].
    Integer(U512),
}

#[derive(Default)]
pub(super) struct Names {
    /// Keyed by dotted paths, such as `lanes.3.valid` and `State.Idle`.
    pub declared: HashMap<String, Meaning>,
    /// The loops that are open, the innermost last.
    pub loops: Vec<(String, usize)>,
}

impl Names {
    /// Resolves a path as `#[hdl_gen]` spells it, such as `lanes[l+1]$valid$next`.
    pub fn resolve(&self, spelling: &str) -> Result<Meaning, Fault> {
        if let Some(value) = self.loop_variable(spelling) {
            return Ok(Meaning::Integer(U512::from(value)));
        }
        let spelling: String = spelling.split_whitespace().collect();
        if let Some(name) = spelling.strip_prefix(AT)
            && let Some(&(_, value)) = at::ALL.iter().find(|(known, _)| *known == name)
        {
            return Ok(Meaning::Integer(U512::from(value)));
        }
        let mut rest = spelling.strip_suffix("$next").unwrap_or(&spelling);
        let mut path = String::new();
        while let Some((field, tail)) = rest.split_once('[') {
            let (index, tail) = tail.split_once(']').unwrap_or((tail, ""));
            path += &format!("{field}.{}", self.index(index)?);
            rest = tail;
        }
        let path = (path + rest).replace('$', ".");
        let meaning = self.declared.get(&path).copied();
        meaning.ok_or(Fault::UnknownName(path))
    }

    fn loop_variable(&self, name: &str) -> Option<usize> {
        let found = self.loops.iter().rfind(|(variable, _)| variable == name);
        found.map(|&(_, value)| value)
    }

    fn index(&self, text: &str) -> Result<i64, Fault> {
        if let Some(value) = self.loop_variable(text) {
            return Ok(value as i64);
        }
        let mut context = HashMapContext::new();
        let constants = (at::ALL.iter().filter(|(name, _)| text.contains(name)))
            .map(|(name, value)| (format!("{AT}{name}"), *value as i64));
        (self
            .loops
            .iter()
            .map(|(name, value)| (name.clone(), *value as i64)))
        .chain(constants)
        .try_for_each(|(name, value)| context.set_value(name, value.into()))
        .and_then(|()| evalexpr::eval_int_with_context(text, &context))
        .map_err(|_| Fault::Unsupported(format!("the index `{text}`")))
    }
}

/// A literal's value and width, which rust-hdl gives out only as text.
pub(super) fn literal(literal: &VerilogLiteral) -> Result<(U512, usize), Fault> {
    let text = format!("{literal:x}");
    let parsed = text.split_once("'h").and_then(|(width, digits)| {
        Some((U512::from_str_radix(digits, 16).ok()?, width.parse().ok()?))
    });
    parsed.ok_or_else(|| Fault::Unsupported(format!("the literal {text}, without a u64 suffix,")))
}
