use crate::dies::Crossing;
use crate::prelude::*;

/// Brings the lanes' status and measures to die 0. Latency a crossing, and one more cycle for what
/// is said of all lanes.
#[derive(LogicBlock, Default)]
pub struct Muster {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Each lane's status: see `at::LANE_QUEUED`.
    pub statuses: Vec<Signal<In, W<9>>>,
    /// Each lane's dot product.
    pub measures: Vec<Signal<In, W<64>>>,
    /// `statuses`, on die 0.
    pub known_statuses: Vec<Signal<Out, W<9>>>,
    /// `measures`, on die 0.
    pub known_measures: Vec<Signal<Out, W<64>>>,
    /// The bits of the status that every lane has set.
    pub of_all: Signal<Out, W<9>>,
    /// Those that any has set.
    pub of_any: Signal<Out, W<9>>,
    status_crossings: Vec<Crossing<W<9>>>,
    measure_crossings: Vec<Crossing<W<64>>>,
    common: Dff<W<9>>,
    either: Dff<W<9>>,
    all: Signal<Local, W<9>>,
    any: Signal<Local, W<9>>,
}

impl Muster {
    /// For lanes on these dies.
    pub fn new(dies: &[usize]) -> Self {
        Self {
            statuses: several(dies.len()),
            measures: several(dies.len()),
            known_statuses: several(dies.len()),
            known_measures: several(dies.len()),
            status_crossings: dies.iter().map(|&die| Crossing::new(die, &[0])).collect(),
            measure_crossings: dies.iter().map(|&die| Crossing::new(die, &[0])).collect(),
            ..Self::default()
        }
    }
}

impl Logic for Muster {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, common, either);
        self.any.next = 0.into();
        self.all.next = !self.any.val();
        for l in 0..self.statuses.len() {
            self.status_crossings[l].clock.next = self.clock.val();
            self.status_crossings[l].d.next = self.statuses[l].val();
            self.known_statuses[l].next = self.status_crossings[l].q[0].val();
            self.measure_crossings[l].clock.next = self.clock.val();
            self.measure_crossings[l].d.next = self.measures[l].val();
            self.known_measures[l].next = self.measure_crossings[l].q[0].val();
            self.all.next = self.all.val() & self.known_statuses[l].val();
            self.any.next = self.any.val() | self.known_statuses[l].val();
        }
        self.common.d.next = self.all.val();
        self.either.d.next = self.any.val();
        self.of_all.next = self.common.q.val();
        self.of_any.next = self.either.q.val();
    }
}
