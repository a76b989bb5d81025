use ilufab_rdf::program::{Opcode, Stream};

use crate::prelude::*;

/// What the program has said of the next pass. It carries out the `Stream` and `Coefficient`
/// instructions, which it calls `known`, in the cycle of `execute`.
#[derive(LogicBlock, SmartDefault)]
pub struct PassRegisters<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// The sequencer's present instruction.
    pub instruction: Signal<In, W<64>>,
    /// It is one that this block carries out.
    pub known: Signal<Out, bool>,
    /// Carries it out.
    pub execute: Signal<In, bool>,
    /// The register that it names as its source.
    pub value: Signal<In, W<64>>,
    /// Forgets all extents.
    pub empty_streams: Signal<In, bool>,
    /// For each `Stream` of the pass, the instruction that says where it lies.
    #[default(several(Stream::COUNT))]
    pub extents: Vec<Signal<Out, W<64>>>,
    /// The factors of a vector update, a word for each port.
    pub coefficients: Signal<Out, W<ROW>>,
    #[default(several(Stream::COUNT))]
    streams: Vec<Dff<W<64>>>,
    #[default(several(ROW / 64))]
    scalars: Vec<Dff<W<64>>>,
    #[default(constant(Opcode::Stream as usize))]
    stream: Constant<W<4>>,
    #[default(constant(Opcode::Coefficient as usize))]
    coefficient: Constant<W<4>>,
    sets_stream: Signal<Local, bool>,
    sets_coefficient: Signal<Local, bool>,
    targets: Signal<Local, W<32>>,
}

impl<const ROW: usize> Logic for PassRegisters<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        self.sets_stream.next = self.instruction.val().get_value_opcode() == self.stream.val();
        self.sets_coefficient.next =
            self.instruction.val().get_value_opcode() == self.coefficient.val();
        self.known.next = self.sets_stream.val() || self.sets_coefficient.val();
        self.targets.next =
            bit_cast::<32, 1>(self.execute.val()) << self.instruction.val().get_value_target();

        for s in 0..self.streams.len() {
            self.streams[s].clock.next = self.clock.val();
            self.streams[s].d.next = self.streams[s].q.val();
            if self.empty_streams.val() {
                self.streams[s].d.next = 0.into();
            } else if self.sets_stream.val() && self.targets.val().get_bit(s) {
                self.streams[s].d.next = self.instruction.val();
            }
            self.extents[s].next = self.streams[s].q.val();
        }
        self.coefficients.next = 0.into();
        for j in 0..self.scalars.len() {
            self.scalars[j].clock.next = self.clock.val();
            self.scalars[j].d.next = self.scalars[j].q.val();
            if self.sets_coefficient.val() && self.targets.val().get_bit(j) {
                self.scalars[j].d.next = self.value.val();
            }
            self.coefficients.next = self.coefficients.val()
                | (self.scalars[j].q.val().get_bits::<ROW>(0) << (at::WORD * j));
        }
    }
}
