//! Turns a kind, with the children that are inlined in it, into stores to one array of words.

use std::collections::HashMap;
use std::ops::Range;

use ilufab_hdl::netlist::{Binary, Body, Kind, NodeId, Op as WordOp, Role};

use crate::limb::{Graph, Limb, Op, mask};
use crate::memory::{Memory, lay_out};
use crate::plan::Style;
use crate::program::{Program, Unit};
use crate::word::{Word, limbs};

/// A change to the state.
pub struct Store {
    pub start: usize,
    /// For a memory, the distance from `start`.
    pub offset: Option<Limb>,
    pub enable: Option<Limb>,
    pub word: Word,
}

/// A flattened kind.
#[derive(Default)]
pub struct Flat {
    pub graph: Graph,
    /// The length of the state.
    pub words: usize,
    /// For each port, where its limbs lie.
    pub ports: Vec<Vec<usize>>,
    /// What a clock edge does.
    pub step: Vec<Store>,
    /// What brings the outputs up to date afterwards.
    pub settle: Vec<Store>,
    /// The children that have code of their own, and where their words start.
    pub children: Vec<(Unit, usize)>,
}

/// Where an instance lies: its parent instance, and its index among that kind's children.
type Place = (usize, usize);

/// How a child appears in the flattened state.
#[derive(Clone)]
enum Placed {
    Instance(usize),
    /// A register, or a memory's read port.
    Cell(usize),
    Unit(Vec<Vec<usize>>),
}

pub struct Flattener<'a> {
    program: &'a mut Program,
    kinds: &'a [Kind],
    styles: &'a [Style],
    /// Vector code has no calls and no branches.
    is_vector: bool,
    flat: Flat,
    instances: Vec<(&'a Kind, Option<Place>)>,
    placed: HashMap<Place, Placed>,
    /// Children whose outputs are in use and whose inputs are not yet driven.
    pending: Vec<Place>,
    /// They are laid out last, so that the registers share few cache lines.
    memories: Vec<Memory>,
    lowered: HashMap<(usize, NodeId), Word>,
}

impl<'a> Flattener<'a> {
    /// The state starts with the inputs. Unless the kind is [`Style::Nested`], its outputs follow.
    pub fn run(
        program: &'a mut Program,
        kinds: &'a [Kind],
        styles: &'a [Style],
        kind: usize,
        style: Style,
    ) -> Flat {
        let mut this = Self {
            program,
            kinds,
            styles,
            is_vector: style == Style::Batched,
            flat: Flat::default(),
            instances: vec![(&kinds[kind], None)],
            placed: HashMap::new(),
            pending: vec![],
            memories: vec![],
            lowered: HashMap::new(),
        };
        let ports = kinds[kind].ports();
        let with_role = |role| (0..ports.len()).filter(move |&i| ports[i].role == role);
        this.flat.ports = vec![vec![]; ports.len()];
        let pinned = with_role(Role::Output).filter(|_| style != Style::Nested);
        for port in with_role(Role::Input).chain(pinned) {
            if !ports[port].is_clock {
                this.flat.ports[port] = this.allocate(limbs(ports[port].width)).collect();
            }
        }
        for port in with_role(Role::Output) {
            this.output(port);
        }
        while let Some(place) = this.pending.pop() {
            this.drive(place);
        }
        lay_out(&mut this.flat, &this.memories);
        this.flat
    }

    fn allocate(&mut self, words: usize) -> Range<usize> {
        self.flat.words += words;
        self.flat.words - words..self.flat.words
    }

    /// An output that is a register needs no copy.
    fn output(&mut self, port: usize) {
        let word = self.signal(0, port);
        if self.flat.ports[port].is_empty() {
            let slot = |&limb: &Limb| match self.flat.graph.ops[limb] {
                Op::Load(slot) => Some(slot),
                _ => None,
            };
            if let Some(slots) = word.iter().map(slot).collect() {
                self.flat.ports[port] = slots;
                return;
            }
            self.flat.ports[port] = self.allocate(word.len()).collect();
        }
        let start = self.flat.ports[port][0];
        self.flat.settle.push(Store::always(start, word));
    }

    fn load(&mut self, slots: impl IntoIterator<Item = usize>, width: usize) -> Word {
        let load = |(slot, i)| self.flat.graph.add(Op::Load(slot), mask(width - 64 * i));
        let slots = slots.into_iter().zip(0..limbs(width));
        slots.map(load).collect()
    }

    fn signal(&mut self, instance: usize, index: usize) -> Word {
        let (kind, place) = self.instances[instance];
        let signal = &kind.signals[index];
        match (signal.role, place) {
            (Role::Input, None) => self.load(self.flat.ports[index].clone(), signal.width),
            (Role::Input, Some(place)) => self.input(place, index),
            (Role::ChildOutput(child), _) => {
                let port = index - kind.children[child].ports.start;
                match self.place((instance, child)) {
                    Placed::Instance(inner) => self.signal(inner, port),
                    Placed::Cell(start) => self.load(start.., signal.width),
                    Placed::Unit(ports) => self.load(ports[port].clone(), signal.width),
                }
            }
            _ => self.node(instance, signal.driver.expect("the netlist is checked")),
        }
    }

    fn input(&mut self, (parent, child): Place, port: usize) -> Word {
        let first = self.instances[parent].0.children[child].ports.start;
        self.signal(parent, first + port)
    }

    fn kind_at(&self, (parent, child): Place) -> usize {
        self.instances[parent].0.children[child].kind
    }

    fn place(&mut self, place: Place) -> Placed {
        if let Some(placed) = self.placed.get(&place) {
            return placed.clone();
        }
        let index = self.kind_at(place);
        let (kind, style) = (&self.kinds[index], self.styles[index]);
        let placed = if kind.body != Body::Logic {
            let data = &kind.signals[kind.signals.len() - 1];
            Placed::Cell(self.allocate(limbs(data.width)).start)
        } else if self.is_vector || style == Style::Inline {
            self.instances.push((kind, Some(place)));
            Placed::Instance(self.instances.len() - 1)
        } else {
            let unit = self.program.unit(self.kinds, self.styles, index, style);
            let start = self.allocate(unit.words_in_parent()).start;
            let moved = |slots: &Vec<usize>| slots.iter().map(|slot| start + slot).collect();
            let ports = unit.ports.iter().map(moved).collect();
            self.flat.children.push((unit, start));
            Placed::Unit(ports)
        };
        self.pending.push(place);
        self.placed.insert(place, placed.clone());
        placed
    }

    fn drive(&mut self, place: Place) {
        let kind = &self.kinds[self.kind_at(place)];
        match (self.placed[&place].clone(), kind.body) {
            (Placed::Instance(_), _) => {}
            (Placed::Cell(start), Body::Memory { address_bits }) => {
                self.memory(place, start, address_bits);
            }
            (Placed::Cell(start), _) => self.register(place, start),
            (Placed::Unit(ports), _) => {
                for (index, port) in kind.ports().iter().enumerate() {
                    if port.role == Role::Input && !port.is_clock {
                        let word = self.input(place, index);
                        self.flat.step.push(Store::always(ports[index][0], word));
                    }
                }
            }
        }
    }

    /// A wide register that mostly holds its value is written under a branch.
    fn register(&mut self, place: Place, start: usize) {
        let mut store = Store::always(start, self.input(place, 1));
        let ops = &self.flat.graph.ops;
        if let (false, [first, _, ..]) = (self.is_vector, &store.word[..])
            && let Op::Mux(enable, ..) = ops[*first]
        {
            let new = |(&limb, slot): (&Limb, usize)| match ops[limb] {
                Op::Mux(test, new, old) if test == enable && ops[old] == Op::Load(slot) => {
                    Some(new)
                }
                _ => None,
            };
            if let Some(word) = store.word.iter().zip(start..).map(new).collect() {
                (store.enable, store.word) = (Some(enable), word);
            }
        }
        self.flat.step.push(store);
    }

    fn memory(&mut self, place: Place, read_data: usize, address_bits: usize) {
        let [write, write_address, word, read_address] = [1, 2, 3, 4].map(|i| self.input(place, i));
        let [write_address, read_address] = [write_address, read_address]
            .map(|address| (self.flat.graph).with(Binary::And, address[0], mask(address_bits)));
        self.memories.push(Memory {
            address_bits,
            write: write[0],
            write_address,
            word,
            read_address,
            read_data,
        });
    }

    fn node(&mut self, instance: usize, id: NodeId) -> Word {
        if let Some(word) = self.lowered.get(&(instance, id)) {
            return word.clone();
        }
        let node = self.instances[instance].0.nodes[id];
        let operands = node.op.operands().into_iter();
        let words: Vec<_> = operands.map(|id| self.node(instance, id)).collect();
        let graph = &mut self.flat.graph;
        let word = match node.op {
            WordOp::Signal(signal) => self.signal(instance, signal),
            WordOp::Constant(value) => {
                let values = &value.as_limbs()[..limbs(node.width)];
                values.iter().map(|&limb| graph.constant(limb)).collect()
            }
            WordOp::Not(_) => graph.not(&words[0], node.width),
            WordOp::Parity(_) => graph.parity(&words[0]),
            WordOp::Slice(_, offset) => graph.slice(&words[0], offset as isize, node.width),
            WordOp::Binary(op, ..) => graph.combine(op, &words[0], &words[1], node.width),
            WordOp::Mux(..) => graph.choose(words[0][0], &words[1], &words[2]),
        };
        self.lowered.insert((instance, id), word.clone());
        word
    }
}

impl Store {
    pub fn always(start: usize, word: Word) -> Self {
        Self {
            start,
            offset: None,
            enable: None,
            word,
        }
    }
}
