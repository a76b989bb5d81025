//! Blocks that use every construct the generator knows. Only tests compile their simulators.

#![allow(clippy::needless_range_loop)]

use ilufab_hdl::float::{Adder, Divider, Multiplier, Reciprocal, Widener};
use ilufab_hdl::prelude::*;

pub fn all() -> Vec<(&'static str, Box<dyn Block>)> {
    vec![
        ("exerciser", Box::new(Exerciser::new())),
        ("floats", Box::new(Floats::default())),
        ("adder", Box::new(Adder::default())),
        ("multiplier", Box::new(Multiplier::default())),
        ("widener", Box::new(Widener::default())),
        ("divider", Box::new(Divider::default())),
        ("reciprocal", Box::new(Reciprocal::default())),
    ]
}

/// Enough floating-point units to be batched, with a vector left part empty.
#[derive(LogicBlock, Default)]
struct Floats {
    clock: Signal<In, Clock>,
    a: [Signal<In, W<64>>; 11],
    b: [Signal<In, W<64>>; 11],
    sums: [Signal<Out, W<64>>; 11],
    products: [Signal<Out, W<64>>; 11],
    adders: [Adder; 11],
    multipliers: [Multiplier; 11],
}

impl Logic for Floats {
    #[hdl_gen]
    fn update(&mut self) {
        for i in 0..11 {
            self.adders[i].clock.next = self.clock.val();
            self.adders[i].a.next = self.a[i].val();
            self.adders[i].b.next = self.b[i].val();
            self.sums[i].next = self.adders[i].sum.val();
            self.multipliers[i].clock.next = self.clock.val();
            self.multipliers[i].a.next = self.a[i].val();
            self.multipliers[i].b.next = self.b[i].val();
            self.products[i].next = self.multipliers[i].product.val();
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum Phase {
    Idle,
    Fill,
    Drain,
}

#[derive(LogicInterface, Default)]
#[join = "Sink"]
struct Source {
    data: Signal<Out, W<192>>,
    ready: Signal<In, bool>,
}

#[derive(LogicInterface, Default)]
#[join = "Source"]
struct Sink {
    data: Signal<In, W<192>>,
    ready: Signal<Out, bool>,
}

/// Arithmetic deep enough to be batched.
#[derive(LogicBlock, Default)]
struct Mixer {
    clock: Signal<In, Clock>,
    a: Signal<In, W<100>>,
    q: Signal<Out, W<100>>,
    stages: [Dff<W<100>>; 8],
    t: Signal<Local, W<100>>,
}

impl Logic for Mixer {
    #[hdl_gen]
    fn update(&mut self) {
        self.t.next = self.a.val();
        for i in 0..8 {
            self.stages[i].clock.next = self.clock.val();
            self.stages[i].d.next = self.t.val();
            self.t.next = self.stages[i].q.val();
            if self.t.val().get_bit(3 * i) {
                self.t.next = self.t.val() * (self.t.val() >> (i + 40)) + 77;
            } else {
                self.t.next = (self.t.val() << self.t.val().get_bits::<5>(i)) - self.t.val();
            }
        }
        self.q.next = self.t.val();
    }
}

/// A memory, a state machine and mixers: large enough for a function of its own.
#[derive(LogicBlock)]
struct Store {
    clock: Signal<In, Clock>,
    sink: Sink,
    source: Source,
    mixed: [Signal<Out, W<100>>; 3],
    mixers: [Mixer; 3],
    ram: Ram<192>,
    delay: Delay<W<192>>,
    phase: Dff<Phase>,
    held: Dff<W<192>>,
    inverts: Constant<bool>,
}

impl Store {
    fn new(inverts: bool) -> Self {
        Self {
            clock: Signal::default(),
            sink: Sink::default(),
            source: Source::default(),
            mixed: Default::default(),
            mixers: Default::default(),
            ram: Ram::new(12),
            delay: Delay::new(30),
            phase: Dff::default(),
            held: Dff::default(),
            inverts: Constant::new(inverts),
        }
    }
}

impl Logic for Store {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(self, clock, phase, held);
        clock!(self, clock, ram, delay);
        match self.phase.q.val() {
            Phase::Idle => self.phase.d.next = Phase::Fill,
            Phase::Fill => {
                if self.source.ready.val() {
                    self.phase.d.next = Phase::Drain;
                    self.held.d.next = self.delay.q.val();
                }
            }
            Phase::Drain => self.phase.d.next = Phase::Idle,
        }
        self.sink.ready.next = self.phase.q.val() != Phase::Drain;
        self.ram.write.next = self.sink.ready.val();
        self.ram.write_address.next = self.sink.data.val().get_bits::<16>(60);
        self.ram.write_data.next = self.sink.data.val();
        self.ram.read_address.next = self.sink.data.val().get_bits::<16>(120);
        self.delay.d.next = self.ram.read_data.val();
        self.source.data.next = self.held.q.val();
        if self.inverts.val() {
            self.source.data.next = !self.source.data.val() ^ self.ram.read_data.val();
        }
        for i in 0..3 {
            self.mixers[i].clock.next = self.clock.val();
            self.mixers[i].a.next = self.sink.data.val().get_bits::<100>(50 * i);
            self.mixed[i].next = self.mixers[i].q.val();
        }
    }
}

/// Only passes its ports on.
#[derive(LogicBlock)]
struct Shell {
    clock: Signal<In, Clock>,
    sink: Sink,
    source: Source,
    mixed: [Signal<Out, W<100>>; 3],
    store: Store,
}

impl Logic for Shell {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, store);
        Sink::link(&mut self.sink, &mut self.store.sink);
        Source::link(&mut self.source, &mut self.store.source);
        for i in 0..3 {
            self.mixed[i].next = self.store.mixed[2 - i].val();
        }
    }
}

/// Every operator on `a` and `b`, and a chain of stores.
#[derive(LogicBlock)]
pub struct Exerciser {
    pub clock: Signal<In, Clock>,
    pub a: Signal<In, W<512>>,
    pub b: Signal<In, W<512>>,
    pub wide: [Signal<Out, W<512>>; 10],
    pub medium: [Signal<Out, W<100>>; 14],
    pub narrow: [Signal<Out, W<16>>; 10],
    pub flags: [Signal<Out, bool>; 12],
    x: Signal<Local, W<8>>,
    y: Signal<Local, W<8>>,
    first: Shell,
    rest: Vec<Shell>,
    tail: Signal<Local, W<192>>,
    limit: Constant<W<8>>,
}

impl Exerciser {
    pub fn new() -> Self {
        let shell = |inverts| Shell {
            clock: Signal::default(),
            sink: Sink::default(),
            source: Source::default(),
            mixed: Default::default(),
            store: Store::new(inverts),
        };
        Self {
            clock: Signal::default(),
            a: Signal::default(),
            b: Signal::default(),
            wide: Default::default(),
            medium: Default::default(),
            narrow: Default::default(),
            flags: Default::default(),
            x: Signal::default(),
            y: Signal::default(),
            first: shell(false),
            rest: [true, false, true].map(shell).into(),
            tail: Signal::default(),
            limit: constant(200),
        }
    }
}

impl Logic for Exerciser {
    #[hdl_gen]
    fn update(&mut self) {
        self.x.next = self.a.val().get_bits::<8>(0);
        self.y.next = self.b.val().get_bits::<8>(60);

        self.wide[0].next = (self.a.val() << 70) | (self.b.val() >> 449);
        self.wide[1].next = !self.a.val() & (self.a.val() ^ self.b.val());
        self.wide[2].next = self.a.val() >> self.b.val().get_bits::<10>(0);
        self.wide[3].next = self.a.val() << self.b.val().get_bits::<10>(0);
        self.wide[4].next = self.a.val() + self.b.val();
        self.wide[5].next = self.a.val() - self.b.val();
        self.wide[6].next = self.a.val().get_bits::<512>(self.y.val().index() * 3 + 1);
        self.wide[7].next = self.a.val().get_bits::<192>(400).get_bits::<512>(0);
        self.wide[8].next = bit_cast::<512, 8>(!self.x.val());

        self.medium[0].next = self.a.val().get_bits::<100>(0) * self.b.val().get_bits::<100>(9);
        self.medium[1].next = self.a.val().get_bits::<100>(0) >> self.y.val();
        self.medium[2].next = self.a.val().get_bits::<100>(0) << self.y.val();
        self.medium[3].next = (self.a.val().get_bits::<100>(0) + 1).get_bits::<100>(50);
        self.medium[4].next = self.b.val().get_bits::<100>(64 * self.x.val().index());

        // Each of these differs between Rust and a word-for-word Verilog translation.
        self.narrow[0].next = bit_cast::<16, 8>(self.x.val() + self.y.val());
        self.narrow[1].next = bit_cast::<16, 8>(self.x.val() * self.y.val()) << 3;
        self.narrow[2].next = ((self.x.val() + 2) == 0).into();
        self.narrow[3].next = (self.x.val() & self.y.val() == self.y.val()).into();
        self.narrow[4].next = ((self.x.val() - self.y.val()) >> 1).get_bits::<16>(0);
        self.narrow[5].next = (self.x.val() << self.y.val().get_bits::<4>(0)).get_bits::<16>(2);
        self.narrow[6].next = (self.x.val() < 300).into();
        match self.x.val().get_bits::<3>(0).index() {
            0 => self.narrow[7].next = 0xbeef.into(),
            0x5 => self.narrow[7].next = self.narrow[0].val(),
            _ => self.narrow[7].next = self.narrow[1].val() + self.narrow[0].val(),
        }
        self.narrow[8].next = 0.into();
        for i in 0..8 {
            if self.x.val().get_bit(i) && i != 5 {
                self.narrow[8].next = self.narrow[8].val() + (1 << i);
            }
        }
        self.narrow[9].next = self.tail.val().get_bits::<16>(0);

        self.flags[0].next = self.a.val() < self.b.val();
        self.flags[1].next = self.a.val() >= self.b.val();
        self.flags[2].next = self.a.val() == self.b.val();
        self.flags[3].next = self.x.val() > self.limit.val();
        self.flags[4].next = self.x.val() <= self.y.val() || self.x.val() != 255;
        self.flags[5].next = self.a.val().any();
        self.flags[6].next = self.a.val().get_bits::<70>(3).all();
        self.flags[7].next = self.a.val().xor();
        self.flags[8].next = self.b.val().get_bit(self.x.val().index());
        self.flags[9].next = self.flags[0].val() ^ !self.flags[3].val();
        self.flags[10].next = true;

        clock!(self, clock, first);
        self.first.sink.data.next = self.a.val().get_bits::<192>(64);
        self.flags[11].next = self.first.sink.ready.val();
        Source::join(&mut self.first.source, &mut self.rest[0].sink);
        for i in 0..(self.rest.len() - 1) {
            self.rest[i + 1].sink.data.next = self.rest[i].source.data.val();
            self.rest[i].source.ready.next = self.rest[i + 1].sink.ready.val();
        }
        self.rest[2].source.ready.next = self.x.val().get_bit(1);
        self.tail.next = self.rest[2].source.data.val();
        self.wide[9].next = self.tail.val().get_bits::<512>(0);
        for i in 0..self.rest.len() {
            self.rest[i].clock.next = self.clock.val();
            for j in 0..3 {
                self.medium[5 + 3 * i + j].next = self.rest[i].mixed[j].val();
            }
        }
    }
}
