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
        bindings: vec![],
        code: String::new(),
    };
    let groups = groups(graph, stores);
    let mut writers = HashMap::new();
    for (index, group) in groups.iter().enumerate() {
        for store in &group.stores {
            writers.extend((0..store.word.len()).map(|i| (store.start + i, index)));
        }
    }
    let mut order = Order {
        graph,
        groups: &groups,
        readers: vec![vec![]; groups.len()],
        writers,
        seen_limbs: vec![false; graph.ops.len()],
        seen_groups: vec![false; groups.len()],
        finished: vec![],
    };
    (0..groups.len()).for_each(|group| order.group(group));
    for &group in order.finished.iter().rev() {
        emitter.group(&groups[group], &order.readers[group]);
    }
    emitter.code
}

/// Stores that all need `guard`, so that one branch skips them and the logic before them.
struct Group<'a> {
    guard: Option<Limb>,
    stores: Vec<&'a Store>,
}

/// Guards each store by its enable, or by a factor of that which more stores share.
fn groups<'a>(graph: &Graph, stores: &'a [Store]) -> Vec<Group<'a>> {
    let factors = |store: &Store| match store.enable.map(|enable| (enable, graph.ops[enable])) {
        Some((enable, Op::Binary(Binary::And, a, b))) if graph.ones[a] | graph.ones[b] == 1 => {
            vec![a, b, enable]
        }
        _ => Vec::from_iter(store.enable),
    };
    let mut shares = HashMap::<_, usize>::new();
    for factor in stores.iter().flat_map(factors) {
        *shares.entry(factor).or_default() += 1;
    }
    let mut groups = Vec::<Group>::new();
    for store in stores {
        let guard = factors(store)
            .into_iter()
            .max_by_key(|factor| shares[factor]);
        match guard.and_then(|_| groups.iter_mut().find(|group| group.guard == guard)) {
            Some(group) => group.stores.push(store),
            None => groups.push(Group {
                guard,
                stores: vec![store],
            }),
        }
    }
    groups
}

/// Finds an order in which a word is mostly read before it is overwritten: a pipeline from its
/// last stage to its first. Few old values then have to be kept aside.
struct Order<'a> {
    graph: &'a Graph,
    groups: &'a [Group<'a>],
    /// For each word of the state, the group that overwrites it.
    writers: HashMap<usize, usize>,
    /// For each group, the limbs that read what it overwrites.
    readers: Vec<Vec<Limb>>,
    seen_limbs: Vec<bool>,
    seen_groups: Vec<bool>,
    /// Groups, each after those whose words it reads.
    finished: Vec<usize>,
}

impl Order<'_> {
    fn group(&mut self, index: usize) {
        if !std::mem::replace(&mut self.seen_groups[index], true) {
            for store in &self.groups[index].stores {
                for &limb in store.word.iter().chain(&store.offset).chain(&store.enable) {
                    self.limb(limb);
                }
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
            self.group(writer);
        }
    }
}

struct Emitter<'a> {
    graph: &'a Graph,
    lane: &'a str,
    bound: Vec<bool>,
    /// The limbs that are bound, in that order.
    bindings: Vec<Limb>,
    code: String,
}

impl Emitter<'_> {
    fn group(&mut self, group: &Group, readers: &[Limb]) {
        for &reader in readers {
            self.value(reader);
        }
        self.guarded(group.guard, |this| {
            for store in &group.stores {
                let enable = store.enable.filter(|_| store.enable != group.guard);
                let offset = store.offset.map(|offset| this.value(offset));
                let offset = offset.map_or(String::new(), |offset| format!(" + {offset} as usize"));
                let values: Vec<_> = store.word.iter().map(|&limb| this.value(limb)).collect();
                this.guarded(enable, |this| {
                    for (value, slot) in values.iter().zip(store.start..) {
                        this.code += &format!("s[{slot}{offset}]{} = {value};\n", this.lane);
                    }
                });
            }
        });
    }

    /// What `body` binds under a guard is not known after it.
    fn guarded(&mut self, guard: Option<Limb>, body: impl FnOnce(&mut Self)) {
        let Some(guard) = guard else {
            return body(self);
        };
        let (guard, known) = (self.value(guard), self.bindings.len());
        self.code += &format!("if {guard} != 0 {{\n");
        body(self);
        self.code += "}\n";
        for limb in self.bindings.split_off(known) {
            self.bound[limb] = false;
        }
    }

    /// An expression for `limb`, whose computation is printed if it has not been.
    fn value(&mut self, limb: Limb) -> String {
        if let Some(value) = self.graph.value(limb) {
            return format!("{value:#x}u64");
        }
        if !std::mem::replace(&mut self.bound[limb], true) {
            let expression = self.expression(self.graph.ops[limb]);
            self.bindings.push(limb);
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
