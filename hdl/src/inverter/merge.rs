use crate::prelude::*;

/// The union of one die's columns for the inverter, of which all but one are zero. Latency 1.
#[derive(LogicBlock, SmartDefault)]
pub struct Merge<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// For each source, whether it has a column.
    pub offered: Vec<Signal<In, bool>>,
    /// That column, or zero.
    pub columns: Vec<Signal<In, W<ROW>>>,
    /// `column` is new.
    pub is_offered: Signal<Out, bool>,
    /// The column, or zero.
    pub column: Signal<Out, W<ROW>>,
    has_column: Dff<bool>,
    merged: Dff<W<ROW>>,
    /// A bit for each source that counts.
    #[default(constant(0))]
    own: Constant<W<32>>,
    any: Signal<Local, bool>,
    all: Signal<Local, W<ROW>>,
}

impl<const ROW: usize> Merge<ROW> {
    /// For those of the `sources`, given by their dies, that lie on `die`.
    pub fn new(die: usize, sources: &[usize]) -> Self {
        let own = (sources.iter().enumerate()).map(|(bit, &it)| usize::from(it == die) << bit);
        Self {
            offered: several(sources.len()),
            columns: several(sources.len()),
            own: constant(own.sum()),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Merge<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(self, clock, has_column, merged);
        self.any.next = false;
        self.all.next = 0.into();
        for s in 0..self.offered.len() {
            if self.own.val().get_bit(s) {
                self.any.next = self.any.val() || self.offered[s].val();
                self.all.next = self.all.val() | self.columns[s].val();
            }
        }
        self.has_column.d.next = self.any.val();
        self.merged.d.next = self.all.val();
        self.is_offered.next = self.has_column.q.val();
        self.column.next = self.merged.q.val();
    }
}
