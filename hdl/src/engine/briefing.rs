use ilufab_rdf::program::Stream;

use crate::dies::Crossing;
use crate::prelude::*;

/// Takes what describes a pass to every station, less the bits that none reads. Latency a crossing.
#[derive(LogicBlock, SmartDefault)]
pub struct Briefing<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The pass's `Run` instruction.
    pub run: Signal<In, W<64>>,
    /// For each `Stream` of the pass, the instruction that says where it lies.
    #[default(several(Stream::COUNT))]
    pub extents: Vec<Signal<In, W<64>>>,
    /// The factors of a vector update, a word for each port.
    pub coefficients: Signal<In, W<ROW>>,
    /// `run`, for each station.
    pub given_runs: Vec<Signal<Out, W<64>>>,
    /// `extents`, station by station.
    pub given_extents: Vec<Signal<Out, W<64>>>,
    /// `coefficients`, for each station.
    pub given_coefficients: Vec<Signal<Out, W<ROW>>>,
    #[default(Crossing::new(0, &[]))]
    kind: Crossing<W<15>>,
    places: Vec<Crossing<W<48>>>,
    #[default(Crossing::new(0, &[]))]
    factors: Crossing<W<ROW>>,
    /// A bit for each stream of a port that lanes of this size lack.
    #[default(constant(0))]
    absent: Constant<W<32>>,
}

impl<const ROW: usize> Briefing<ROW> {
    /// For stations on these dies.
    pub fn new(dies: &[usize]) -> Self {
        let absent = (ROW / 64..4).flat_map(|port| [Stream::Column(port), Stream::Output(port)]);
        let absent: usize = absent.map(|stream| 1 << stream.index()).sum();
        let receivers = |stream: usize| if absent >> stream & 1 == 0 { dies } else { &[] };
        Self {
            given_runs: several(dies.len()),
            given_extents: several(dies.len() * Stream::COUNT),
            given_coefficients: several(dies.len()),
            kind: Crossing::new(0, dies),
            places: Vec::from_iter((0..Stream::COUNT).map(|it| Crossing::new(0, receivers(it)))),
            factors: Crossing::new(0, dies),
            absent: constant(absent),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Briefing<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, kind, factors);
        self.kind.d.next = self.run.val().get_bits::<15>(at::PASS_KIND);
        self.factors.d.next = self.coefficients.val();
        for e in 0..self.places.len() {
            self.places[e].clock.next = self.clock.val();
            self.places[e].d.next = self.extents[e].val().get_bits::<48>(at::EXTENT);
        }
        for s in 0..self.given_runs.len() {
            self.given_runs[s].next = self.kind.q[s].val().get_bits::<64>(0) << at::PASS_KIND;
            self.given_coefficients[s].next = self.factors.q[s].val();
            for e in 0..self.places.len() {
                self.given_extents[at::STREAMS * s + e].next = 0.into();
                if !self.absent.val().get_bit(e) {
                    self.given_extents[at::STREAMS * s + e].next =
                        self.places[e].q[s].val().get_bits::<64>(0) << at::EXTENT;
                }
            }
        }
    }
}
