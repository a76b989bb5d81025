//! Decides which kinds get code of their own.

use ilufab_hdl::netlist::{Body, Kind, Netlist};

use crate::word::limbs;

/// Below this many operations a call and its copies cost more than shared code saves.
const SMALLEST_UNIT: usize = 100;
/// Above this many the compiler no longer vectorises, so a kind is batched by its parts.
const LARGEST_BATCH: usize = 1000;
/// Fewer instances leave too much of a vector idle.
const FEWEST_IN_BATCH: usize = 6;
/// The operations that pay for moving one word into or out of a batch.
const WORK_PER_PORT_WORD: usize = 12;
/// The words of state that pay for watching one input, to see whether a step can be skipped.
const STATE_PER_WATCHED_WORD: usize = 10;

/// How a kind is simulated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Style {
    /// As part of its parent.
    Inline,
    /// By a function of its own, on state that lies within its parent's.
    Nested,
    /// Side by side with other instances, in the lanes of vector instructions.
    Batched,
}

pub fn styles(netlist: &Netlist) -> Vec<Style> {
    let kinds = &netlist.kinds;
    let mut instances = vec![0; kinds.len()];
    instances[kinds.len() - 1] = 1;
    // Code that several instances already share gains nothing by being cut up further.
    let mut is_within_repeat = vec![false; kinds.len()];
    for (index, kind) in kinds.iter().enumerate().rev() {
        let is_repeated = is_within_repeat[index] || (instances[index] > 1 && kind.is_registered());
        for child in &kind.children {
            instances[child.kind] += instances[index];
            is_within_repeat[child.kind] |= is_repeated;
        }
    }

    let mut costs: Vec<Cost> = vec![];
    let mut styles = vec![];
    for ((kind, instances), is_within_repeat) in kinds.iter().zip(instances).zip(is_within_repeat) {
        let mut cost = Cost::of(kind);
        for child in &kind.children {
            cost.include(costs[child.kind], styles[child.kind]);
        }
        let port_words: usize = kind.ports().iter().map(|port| limbs(port.width)).sum();
        let batch_sizes = (WORK_PER_PORT_WORD * port_words).max(SMALLEST_UNIT)..LARGEST_BATCH;
        styles.push(if kind.body != Body::Logic || !kind.is_registered() {
            Style::Inline
        } else if instances >= FEWEST_IN_BATCH
            && !cost.has_memory
            && !(cost.has_batch && port_words > 4)
            && batch_sizes.contains(&cost.whole)
        {
            Style::Batched
        } else if cost.inline >= SMALLEST_UNIT && !is_within_repeat {
            Style::Nested
        } else {
            Style::Inline
        });
        costs.push(cost);
    }
    styles
}

/// Whether a nested kind with so many words of state, `watched` of which change from outside,
/// should skip its steps while it is at rest. Comparing memories would take too long.
pub fn may_rest(kinds: &[Kind], kind: usize, words: usize, watched: usize) -> bool {
    fn has_memory(kinds: &[Kind], kind: usize) -> bool {
        matches!(kinds[kind].body, Body::Memory { .. })
            || (kinds[kind].children.iter()).any(|child| has_memory(kinds, child.kind))
    }
    words >= SMALLEST_UNIT.max(STATE_PER_WATCHED_WORD * watched) && !has_memory(kinds, kind)
}

/// Roughly, operations on limbs.
#[derive(Clone, Copy)]
struct Cost {
    /// With everything inside it.
    whole: usize,
    /// Without the children that have code of their own.
    inline: usize,
    has_memory: bool,
    /// Whether a part of it is batched. Smaller batches rest more often.
    has_batch: bool,
}

impl Cost {
    fn of(kind: &Kind) -> Self {
        let operations = kind.nodes.iter().filter(|n| !n.op.operands().is_empty());
        let own = match kind.body {
            Body::Logic => operations.map(|node| limbs(node.width)).sum(),
            _ => kind.ports().last().map_or(0, |data| limbs(data.width)),
        };
        Self {
            whole: own,
            inline: own,
            has_memory: matches!(kind.body, Body::Memory { .. }),
            has_batch: false,
        }
    }

    fn include(&mut self, child: Self, style: Style) {
        self.whole += child.whole;
        self.has_memory |= child.has_memory;
        self.has_batch |= child.has_batch || style == Style::Batched;
        if style == Style::Inline {
            self.inline += child.inline;
        }
    }
}
