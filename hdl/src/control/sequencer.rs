use ilufab_rdf::fused::OF_TOTALS;
use ilufab_rdf::memory::PROGRAM_WORDS;
use ilufab_rdf::program::{Opcode, REGISTERS, Stream};

use super::{PassRegisters, ScalarUnit};
use crate::prelude::*;

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum InstructionStep {
    Fetch,
    Decode,
    Select,
    Read,
    Execute,
    Compute,
    Pass,
    Halted,
    Illegal,
}

/// Runs the [program](ilufab_rdf::program) from its first instruction while `running`: five cycles
/// an instruction, plus its arithmetic or its pass.
///
/// The program is written through `store` beforehand. Running off its `length` halts with code 0.
#[derive(LogicBlock, SmartDefault)]
pub struct Sequencer<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Writes a word of the program.
    pub store: Signal<In, bool>,
    /// That word's number.
    pub store_address: Signal<In, W<16>>,
    /// The instruction.
    pub store_word: Signal<In, W<64>>,
    /// The program's length in words.
    pub length: Signal<In, W<16>>,
    /// The program may run; otherwise it is rewound.
    pub running: Signal<In, bool>,
    /// Pulses for each instruction.
    pub progress: Signal<Out, bool>,
    /// The program has ended.
    pub halted: Signal<Out, bool>,
    /// The code with which it halted.
    pub code: Signal<Out, W<8>>,
    /// The program has stopped at an unknown opcode.
    pub illegal: Signal<Out, bool>,
    /// The `Account` that cycles are booked to.
    pub account: Signal<Out, W<5>>,
    /// The log can take a word.
    pub log_room: Signal<In, bool>,
    /// Appends `log_word` to the log.
    pub log: Signal<Out, bool>,
    /// A register's value.
    pub log_word: Signal<Out, W<64>>,
    /// For each `Stream` of the pass, the instruction that says where it lies.
    #[default(several(Stream::COUNT))]
    pub extents: Vec<Signal<Out, W<64>>>,
    /// The factors of a vector update, a word for each port.
    pub coefficients: Signal<Out, W<ROW>>,
    /// The present instruction, which is a `Run` throughout a pass.
    pub run: Signal<Out, W<64>>,
    /// Asks the engine for a pass.
    pub start: Signal<Out, bool>,
    /// The engine is between passes.
    pub ready: Signal<In, bool>,
    /// Lane 0's latest result, which holds the dot products.
    pub result: Signal<In, W<ROW>>,
    /// The totals of the latest pass, the first in the lowest word.
    pub totals: Signal<In, W<512>>,
    #[default(Ram::new(PROGRAM_WORDS))]
    program: Ram<64>,
    /// Two copies of the registers, for two reads at once.
    #[default([Ram::new(REGISTERS), Ram::new(REGISTERS)])]
    registers: [Ram<64>; 2],
    pass: PassRegisters<ROW>,
    scalar: ScalarUnit,
    step: Dff<InstructionStep>,
    counter: Dff<W<16>>,
    instruction: Dff<W<64>>,
    left: Dff<W<64>>,
    right: Dff<W<64>>,
    /// Comparisons, made a step before they are needed.
    is_past_end: Dff<bool>,
    is_at_most: Dff<bool>,
    empties_streams: Dff<bool>,
    has_read: Dff<bool>,
    /// A register is written, or logged, while the next instruction is fetched.
    logs: Dff<bool>,
    writes: Dff<bool>,
    value: Dff<W<64>>,
    booked_to: Dff<W<5>>,
    #[default(constant(Opcode::Halt as usize))]
    is_halt: Constant<W<4>>,
    #[default(constant(Opcode::Run as usize))]
    is_run: Constant<W<4>>,
    #[default(constant(Opcode::Result as usize))]
    is_result: Constant<W<4>>,
    #[default(constant(Opcode::Shift as usize))]
    is_shift: Constant<W<4>>,
    #[default(constant(Opcode::JumpIfAtMost as usize))]
    is_jump: Constant<W<4>>,
    #[default(constant(Opcode::Log as usize))]
    is_log: Constant<W<4>>,
    #[default(constant(Opcode::Account as usize))]
    is_account: Constant<W<4>>,
    #[default(constant(OF_TOTALS))]
    of_totals: Constant<W<5>>,
    opcode: Signal<Local, W<4>>,
    number: Signal<Local, W<32>>,
    offset: Signal<Local, W<9>>,
}

impl<const ROW: usize> Logic for Sequencer<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            step,
            counter,
            instruction,
            left,
            right,
            booked_to
        );
        clock!(self, clock, program, pass, scalar);
        clock!(self, clock, is_past_end, is_at_most, empties_streams);
        clock!(self, clock, has_read, logs, writes, value);

        self.opcode.next = self.instruction.q.val().get_value_opcode();
        self.number.next = self.instruction.q.val().get_value_immediate();
        self.offset.next =
            self.instruction.q.val().get_value_right().get_bits::<9>(0) << at::WORD_OF_BIT;
        self.writes.d.next = false;
        self.value.d.next = self.scalar.result.val();
        self.start.next = false;
        self.logs.d.next = false;
        self.is_past_end.d.next = self.counter.q.val() >= self.length.val();
        self.is_at_most.d.next = self.registers[0].read_data.val().get_bits::<63>(0)
            <= self.registers[1].read_data.val().get_bits::<63>(0);
        self.empties_streams.d.next = !self.running.val();
        self.pass.empty_streams.next = self.empties_streams.q.val();
        match self.step.q.val() {
            InstructionStep::Fetch => {
                self.step.d.next = InstructionStep::Decode;
            }
            InstructionStep::Decode => {
                self.instruction.d.next = self.program.read_data.val();
                self.counter.d.next = self.counter.q.val() + 1;
                self.step.d.next = InstructionStep::Select;
                if self.is_past_end.q.val() {
                    self.instruction.d.next = 0.into();
                    self.step.d.next = InstructionStep::Halted;
                }
            }
            InstructionStep::Select => {
                self.step.d.next = InstructionStep::Read;
            }
            InstructionStep::Read => {
                self.left.d.next = self.registers[0].read_data.val();
                self.right.d.next = self.registers[1].read_data.val();
                self.step.d.next = InstructionStep::Execute;
            }
            InstructionStep::Execute => {
                self.step.d.next = InstructionStep::Fetch;
                if self.scalar.arithmetic.val() {
                    self.step.d.next = InstructionStep::Compute;
                } else if self.opcode.val() == self.is_run.val() {
                    self.start.next = true;
                    self.step.d.next = InstructionStep::Execute;
                    if self.ready.val() {
                        self.step.d.next = InstructionStep::Pass;
                    }
                } else if self.opcode.val() == self.is_result.val() {
                    self.writes.d.next = true;
                    self.value.d.next = self
                        .result
                        .val()
                        .get_bits::<512>(0)
                        .get_bits::<64>(self.offset.val().index());
                    if self.instruction.q.val().get_value_left() == self.of_totals.val() {
                        self.value.d.next =
                            self.totals.val().get_bits::<64>(self.offset.val().index());
                    }
                } else if self.opcode.val() == self.is_shift.val() {
                    self.writes.d.next = true;
                    self.value.d.next = (self.left.q.val() << at::HALF_WORD)
                        | bit_cast::<64, 32>(self.number.val());
                } else if self.opcode.val() == self.is_jump.val() {
                    if self.is_at_most.q.val() {
                        self.counter.d.next = self.number.val().get_bits::<16>(0);
                    }
                } else if self.opcode.val() == self.is_log.val() {
                    self.logs.d.next = self.log_room.val();
                    if !self.log_room.val() {
                        self.step.d.next = InstructionStep::Execute;
                    }
                } else if self.opcode.val() == self.is_account.val() {
                    self.booked_to.d.next = self.instruction.q.val().get_value_target();
                } else if self.opcode.val() == self.is_halt.val() {
                    self.step.d.next = InstructionStep::Halted;
                } else if !self.pass.known.val() {
                    self.step.d.next = InstructionStep::Illegal;
                }
            }
            InstructionStep::Compute => {
                if self.scalar.done.val() {
                    self.writes.d.next = true;
                    self.step.d.next = InstructionStep::Fetch;
                }
            }
            InstructionStep::Pass => {
                if self.ready.val() {
                    self.empties_streams.d.next = true;
                    self.step.d.next = InstructionStep::Fetch;
                }
            }
            InstructionStep::Halted => {
                self.step.d.next = InstructionStep::Halted;
            }
            InstructionStep::Illegal => {
                self.step.d.next = InstructionStep::Illegal;
            }
        }
        if !self.running.val() {
            self.step.d.next = InstructionStep::Fetch;
            self.counter.d.next = 0.into();
            self.booked_to.d.next = 0.into();
        }

        self.program.write.next = self.store.val();
        self.program.write_address.next = self.store_address.val();
        self.program.write_data.next = self.store_word.val();
        self.program.read_address.next = self.counter.q.val();
        for copy in 0..2 {
            self.registers[copy].clock.next = self.clock.val();
            self.registers[copy].write.next = self.writes.q.val();
            self.registers[copy].write_address.next = self
                .instruction
                .q
                .val()
                .get_value_target()
                .get_bits::<16>(0);
            self.registers[copy].write_data.next = self.value.q.val();
        }
        self.registers[0].read_address.next =
            self.instruction.q.val().get_value_left().get_bits::<16>(0);
        self.registers[1].read_address.next =
            self.instruction.q.val().get_value_right().get_bits::<16>(0);

        self.scalar.opcode.next = self.opcode.val();
        self.has_read.d.next = self.step.q.val() == InstructionStep::Read;
        self.scalar.start.next = self.has_read.q.val();
        self.scalar.a.next = self.left.q.val();
        self.scalar.b.next = self.right.q.val();
        self.pass.instruction.next = self.instruction.q.val();
        self.pass.execute.next = self.step.q.val() == InstructionStep::Execute;
        self.pass.value.next = self.left.q.val();
        for s in 0..self.extents.len() {
            self.extents[s].next = self.pass.extents[s].val();
        }
        self.coefficients.next = self.pass.coefficients.val();
        self.run.next = self.instruction.q.val();

        self.progress.next = self.step.q.val() == InstructionStep::Read;
        self.halted.next = self.step.q.val() == InstructionStep::Halted;
        self.illegal.next = self.step.q.val() == InstructionStep::Illegal;
        self.code.next = self.number.val().get_bits::<8>(0);
        self.account.next = self.booked_to.q.val();
        self.log.next = self.logs.q.val();
        self.log_word.next = self.left.q.val();
    }
}
