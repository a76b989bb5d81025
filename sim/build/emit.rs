//! Prints stores as straight-line Rust that updates the state in place.

use std::collections::HashMap;

use ilufab_hdl::netlist::Binary;

use crate::flatten::Store;
use crate::limb::{Graph, Limb, Op};

/// The statements that carry out `stores` all at once. `lane` follows each index into the state.
pub fn statements(graph: &Graph, stores: &[Store], lane: &str) -> String {
    let mut emitter = Emitter {
        graph,
        lane,
        bound: vec![false; graph.ops.len()],
        code: String::new(),
    };
    let writers: HashMap<_, _> = (stores.iter().enumerate())
        .flat_map(|(index, store)| (0..store.word.len()).map(move |i| (store.start + i, index)))
        .collect();
    let mut order = Order {
        graph,
        stores,
        readers: vec![vec![]; stores.len()],
        writers,
        seen_limbs: vec![false; graph.ops.len()],
        seen_stores: vec![false; stores.len()],
        finished: vec![],
    };
    (0..stores.len()).for_each(|store| order.store(store));
    for &store in order.finished.iter().rev() {
        emitter.store(&stores[store], &order.readers[store]);
    }
    emitter.code
}

/// Finds an order in which a word is mostly read before it is overwritten: a pipeline from its
/// last stage to its first. Few old values then have to be kept aside.
struct Order<'a> {
    graph: &'a Graph,
    stores: &'a [Store],
    /// For each word of the state, the store that overwrites it.
    writers: HashMap<usize, usize>,
    /// For each store, the limbs that read what it overwrites.
    readers: Vec<Vec<Limb>>,
    seen_limbs: Vec<bool>,
    seen_stores: Vec<bool>,
    /// Stores, each after those whose words it reads.
    finished: Vec<usize>,
}

impl Order<'_> {
    fn store(&mut self, index: usize) {
        if !std::mem::replace(&mut self.seen_stores[index], true) {
            let store = &self.stores[index];
            for &limb in store.word.iter().chain(&store.offset).chain(&store.enable) {
                self.limb(limb);
            }
            self.finished.push(index);
        }
    }

    fn limb(&mut self, limb: Limb) {
        if std::mem::replace(&mut self.seen_limbs[limb], true) {
            return;
        }
        let op = self.graph.ops[limb];
        op.operands().into_iter().for_each(|each| self.limb(each));
        if let Op::Load(slot) | Op::Fetch { start: slot, .. } = op
            && let Some(&writer) = self.writers.get(&slot)
        {
            self.readers[writer].push(limb);
            self.store(writer);
        }
    }
}

struct Emitter<'a> {
    graph: &'a Graph,
    lane: &'a str,
    bound: Vec<bool>,
    code: String,
}

impl Emitter<'_> {
    fn store(&mut self, store: &Store, readers: &[Limb]) {
        for &reader in readers {
            self.value(reader);
        }
        let enable = store.enable.map(|enable| self.value(enable));
        let offset = store.offset.map(|offset| self.value(offset));
        let offset = offset.map_or(String::new(), |offset| format!(" + {offset} as usize"));
        let assign = |(&limb, slot): (&Limb, usize)| {
            let value = self.value(limb);
            format!("s[{slot}{offset}]{} = {value}; ", self.lane)
        };
        let body: String = store.word.iter().zip(store.start..).map(assign).collect();
        self.code += &match enable {
            Some(enable) => format!("if {enable} != 0 {{ {body}}}\n"),
            None => body + "\n",
        };
    }

    /// An expression for `limb`, whose computation is printed if it has not been.
    fn value(&mut self, limb: Limb) -> String {
        if let Some(value) = self.graph.value(limb) {
            return format!("{value:#x}u64");
        }
        if !std::mem::replace(&mut self.bound[limb], true) {
            let expression = self.expression(self.graph.ops[limb]);
            self.code += &format!("let v{limb} = {expression};\n");
        }
        format!("v{limb}")
    }

    fn expression(&mut self, op: Op) -> String {
        let operands = op.operands().into_iter();
        let operands: Vec<_> = operands.map(|each| self.value(each)).collect();
        match (op, &operands[..]) {
            (Op::Load(slot), _) => format!("s[{slot}]{}", self.lane),
            (Op::Fetch { start, .. }, [offset]) => format!("s[{start} + {offset} as usize]"),
            (Op::Mux(..), [test, a, b]) => format!("if {test} != 0 {{ {a} }} else {{ {b} }}"),
            (Op::Binary(op, ..), [a, b]) => match op {
                Binary::And => format!("{a} & {b}"),
                Binary::Or => format!("{a} | {b}"),
                Binary::Xor => format!("{a} ^ {b}"),
                Binary::Add => format!("{a}.wrapping_add({b})"),
                Binary::Sub => format!("{a}.wrapping_sub({b})"),
                Binary::Mul => format!("{a}.wrapping_mul({b})"),
                Binary::Shl => format!("{a} << {b}"),
                Binary::Shr => format!("{a} >> {b}"),
                Binary::Equal => format!("({a} == {b}) as u64"),
                Binary::Less => format!("({a} < {b}) as u64"),
            },
            _ => unreachable!("constants are printed where they are used"),
        }
    }
}
