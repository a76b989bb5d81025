//! A program, written as calls.

use ilufab_rdf::blockwise::{BLOCKS, SPREADS, TRANSPOSES};
use ilufab_rdf::fused::{OF_TOTALS, Side};
use ilufab_rdf::memory::GATHER_PORT;
use ilufab_rdf::program::{Extent, Opcode, REGISTERS, Stream, TARGET};
use ilufab_rdf::report::Account;

use crate::device::fpga::space::{BlockSchedule, Pass, Vector};
use crate::options::Precision;

/// A scalar register.
#[derive(Clone, Copy)]
pub struct Register(usize);

/// A place in a program.
#[derive(Clone, Copy)]
pub struct Label(usize);

/// A register is always at most itself, which makes a jump unconditional.
const ANY: Register = Register(0);

/// A program as it is being written.
#[derive(Default)]
pub struct Program {
    words: Vec<u64>,
    registers: usize,
}

impl Program {
    pub fn words(&self) -> &[u64] {
        &self.words
    }

    /// A register of its own, set to `value` here.
    pub fn variable(&mut self, value: f64) -> Register {
        assert!(self.registers < REGISTERS);
        let register = Register(self.registers);
        self.registers += 1;
        self.set(register, value);
        register
    }

    pub fn set(&mut self, Register(register): Register, value: f64) {
        let bits = value.to_bits();
        for half in [bits >> 32, bits & u64::from(u32::MAX)] {
            self.emit(Opcode::Shift, register, register, 0, half as usize);
        }
    }

    /// Lets later variables take the registers of all earlier ones.
    pub fn free_registers(&mut self) {
        self.registers = 0;
    }

    /// `target = left opcode right`
    pub fn compute(&mut self, target: Register, left: Register, opcode: Opcode, right: Register) {
        self.emit(opcode, target.0, left.0, right.0, 0);
    }

    pub fn log(&mut self, value: Register) {
        self.emit(Opcode::Log, 0, value.0, 0, 0);
    }

    pub fn halt(&mut self, code: usize) {
        self.emit(Opcode::Halt, 0, 0, 0, code);
    }

    /// Books what follows to `account`.
    pub fn account(&mut self, account: Account) {
        self.emit(Opcode::Account, account as usize, 0, 0, 0);
    }

    /// Runs `body` if `|left| > |right|`, or `left` is NaN.
    pub fn if_above(&mut self, left: Register, right: Register, body: impl FnOnce(&mut Self)) {
        let jump = self.words.len();
        self.words.push(0);
        body(self);
        self.words[jump] = Opcode::JumpIfAtMost.encode(0, left.0, right.0, self.words.len());
    }

    /// Runs `body` if `|left| <= |right|`.
    pub fn if_at_most(&mut self, left: Register, right: Register, body: impl FnOnce(&mut Self)) {
        self.jump_if_at_most(left, right, Label(self.words.len() + 2));
        self.skip(body);
    }

    /// Writes `body` for jumps into it, and goes past it.
    pub fn skip(&mut self, body: impl FnOnce(&mut Self)) {
        self.if_above(ANY, ANY, body);
    }

    /// Runs `body` until it halts.
    pub fn repeat(&mut self, body: impl FnOnce(&mut Self)) {
        let start = self.label();
        body(self);
        self.jump(start);
    }

    /// The place of the next instruction.
    pub fn label(&self) -> Label {
        Label(self.words.len())
    }

    pub fn jump(&mut self, to: Label) {
        self.jump_if_at_most(ANY, ANY, to);
    }

    /// Jumps if `|left| <= |right|`.
    pub fn jump_if_at_most(&mut self, left: Register, right: Register, to: Label) {
        self.emit(Opcode::JumpIfAtMost, 0, left.0, right.0, to.0);
    }

    /// Gives the next pass a side vector.
    pub fn side(&mut self, side: Side, vector: Vector) {
        debug_assert_eq!(vector.port, GATHER_PORT);
        self.words.push(side.encode(vector.extent));
    }

    /// Sets `target` to the sum of these totals of the latest pass, and overwrites `scratch`.
    pub fn totals(
        &mut self,
        target: Register,
        totals: impl Iterator<Item = usize>,
        scratch: Register,
    ) {
        for (count, total) in totals.enumerate() {
            let to = if count == 0 { target } else { scratch };
            self.emit(Opcode::Result, to.0, OF_TOTALS, total, 0);
            if count > 0 {
                self.compute(target, target, Opcode::Add, scratch);
            }
        }
    }

    /// Runs a sweep. Its input is on the gather port, and so is one output if it reads that.
    pub fn sweep(&mut self, pass: &Pass, input: Vector, outputs: &[Vector]) {
        self.sweep_from(pass, input, input, outputs);
    }

    /// [`Self::sweep`] for rows that start from another vector than the input.
    pub fn sweep_from(&mut self, pass: &Pass, start: Vector, input: Vector, outputs: &[Vector]) {
        debug_assert_eq!(input.port, GATHER_PORT);
        self.side(Side::Start, start);
        self.stream(Stream::Input, input.extent);
        for (port, &extent) in pass.columns.iter().enumerate() {
            self.stream(Stream::Column(port), extent);
        }
        self.run(pass, 0, outputs);
    }

    /// `output` is the sum of `terms`, each on a port of its own. `zero` must hold 0.
    pub fn combine(
        &mut self,
        pass: &Pass,
        output: Vector,
        terms: &[(Register, Vector)],
        zero: Register,
    ) {
        for port in 0..pass.columns.len() {
            let term = terms.iter().find(|(_, vector)| vector.port == port);
            if let Some((_, vector)) = term {
                self.stream(Stream::Column(port), vector.extent);
            }
            let coefficient = term.map_or(zero, |&(coefficient, _)| coefficient);
            self.emit(Opcode::Coefficient, port, coefficient.0, 0, 0);
        }
        self.run(pass, 0, &[output]);
    }

    /// Sets each register to the dot product of `common` with its vector: `common` itself, or one
    /// on another port.
    pub fn dots(&mut self, pass: &Pass, common: Vector, products: &[(Register, Vector)]) {
        self.stream(Stream::Column(common.port), common.extent);
        for (_, vector) in products
            .iter()
            .filter(|(_, other)| other.port != common.port)
        {
            self.stream(Stream::Column(vector.port), vector.extent);
        }
        self.run(pass, common.port, &[]);
        for (register, vector) in products {
            self.emit(Opcode::Result, register.0, 0, vector.port, 0);
        }
    }

    /// Runs a pass over blocks from the first array to the second.
    pub fn eliminate(&mut self, pass: &BlockSchedule, [matrix, results]: [Extent; 2]) {
        self.stream(Stream::Input, matrix);
        self.stream(Stream::Output(GATHER_PORT), results);
        self.run_blocks(pass, 0);
    }

    /// Runs a pass over blocks from both arrays to the streams of `sweep`.
    pub fn make_blocks(&mut self, pass: &BlockSchedule, arrays: [Extent; 2], sweep: &Pass) {
        self.stream(Stream::Input, arrays[0]);
        self.words.push(Side::Partner.encode(arrays[1]));
        for (port, &extent) in sweep.columns.iter().enumerate() {
            self.stream(Stream::Output(port), extent);
        }
        self.run_blocks(pass, SPREADS.put(1));
    }

    fn run_blocks(&mut self, pass: &BlockSchedule, flags: u64) {
        self.stream(Stream::Slots, pass.slot_words);
        self.stream(Stream::List, pass.gather_list);
        self.emit(
            Opcode::Run,
            TARGET.get(BLOCKS.put(1) | flags),
            0,
            0,
            pass.slots,
        );
    }

    fn run(&mut self, pass: &Pass, dot_port: usize, outputs: &[Vector]) {
        self.stream(Stream::Slots, pass.slot_words);
        if pass.gather_list.bursts > 0 {
            self.stream(Stream::List, pass.gather_list);
        }
        for output in outputs {
            self.stream(Stream::Output(output.port), output.extent);
        }
        let narrow = match pass.precision {
            Precision::F64 => 0,
            Precision::F32 => 1,
        };
        self.emit(
            Opcode::Run,
            TARGET.get(TRANSPOSES.put(pass.transposes.into())),
            dot_port,
            narrow,
            pass.workload.slots as usize,
        );
    }

    fn stream(&mut self, stream: Stream, extent: Extent) {
        self.words.push(stream.encode(extent));
    }

    fn emit(&mut self, opcode: Opcode, target: usize, left: usize, right: usize, number: usize) {
        self.words.push(opcode.encode(target, left, right, number));
    }
}
