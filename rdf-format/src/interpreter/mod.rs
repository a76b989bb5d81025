//! The kernel in software: it runs the same buffers to the same bits, and knows nothing of time.
//!
//! Every result stands at once, which is what the hardware gives for a valid schedule.

mod inverter;
mod lane;
mod pass;

use crate::Config;
use crate::field::is_sealed;
use crate::fused::{OF_TOTALS, TOTALS};
use crate::memory::{BEAT_WORDS, BURST_WORDS, LOG_BEAT, ON_CHIP_BEATS, PROGRAM_BEAT, REPORT_BEAT};
use crate::program::{self, Extent, Opcode, REGISTERS};
use crate::report::{self, ACCOUNTS, Fault};
use lane::{Description, Row};
use pass::run_pass;

/// Runs the first `program_words` of the program in `buffers`, and writes log and report there. The
/// report counts slots, but no cycles.
pub fn run(config: &Config, buffers: &mut [Vec<u64>], program_words: usize) {
    let Some((own, lanes)) = buffers.split_last_mut() else {
        return;
    };
    let mut sequencer = Sequencer::default();
    let status = match sequencer.run(config, lanes, own, program_words) {
        Ok(code) => report::CODE.put(code),
        Err(fault) => report::FAULT.put(fault as usize),
    };
    if let Some(words) = own.get_mut(REPORT_BEAT * BEAT_WORDS..BURST_WORDS) {
        words.fill(0);
        words[report::IDENTITY] = config.identity();
        words[report::STATUS] = status | report::LOGGED.put(sequencer.logged);
        words[report::COUNTERS + ACCOUNTS..][..ACCOUNTS].copy_from_slice(&sequencer.slots);
    }
}

#[derive(Default)]
struct Sequencer {
    registers: [f64; REGISTERS],
    pass: Description,
    result: Row,
    totals: [f64; TOTALS],
    logged: usize,
    account: usize,
    slots: [u64; ACCOUNTS],
}

impl Sequencer {
    fn run(
        &mut self,
        config: &Config,
        lanes: &mut [Vec<u64>],
        own: &mut [u64],
        program_words: usize,
    ) -> Result<usize, Fault> {
        let start = PROGRAM_BEAT * BEAT_WORDS;
        let program = own
            .get(start..start + program_words)
            .ok_or(Fault::Bus)?
            .to_vec();
        if !program.iter().all(|&word| is_sealed(word)) {
            return Err(Fault::Corrupt);
        }
        let vector_memory = |_| vec![0; ON_CHIP_BEATS * BEAT_WORDS];
        let mut on_chip: Vec<_> = (0..config.lanes).map(vector_memory).collect();
        let mut next = 0;
        while let Some(&word) = program.get(next) {
            next += 1;
            let [target, left, right, number] = [
                program::TARGET,
                program::LEFT,
                program::RIGHT,
                program::IMMEDIATE,
            ]
            .map(|field| field.get(word));
            let (l, r) = (self.registers[left], self.registers[right]);
            match Opcode::ALL
                .get(program::OPCODE.get(word))
                .ok_or(Fault::Corrupt)?
            {
                Opcode::Halt => return Ok(number & report::CODE.max()),
                Opcode::Stream => {
                    let (start, bursts) = (program::START.get(word), program::BURSTS.get(word));
                    *within(&mut self.pass.streams, target)? = Extent { start, bursts };
                }
                Opcode::Coefficient => *within(&mut self.pass.coefficients, target)? = l,
                Opcode::Run => {
                    (self.pass.dot_port, self.pass.narrow) = (left, right == 1);
                    self.pass.mode = word;
                    let (result, totals) =
                        run_pass(&self.pass, config, lanes, &mut on_chip, number)?;
                    (self.result, self.totals) = (result.unwrap_or(self.result), totals);
                    self.pass.streams = Default::default();
                    *within(&mut self.slots, self.account)? += number as u64;
                }
                Opcode::Result if left == OF_TOTALS => {
                    self.registers[target] = *within(&mut self.totals, right)?;
                }
                Opcode::Result => self.registers[target] = *within(&mut self.result, right)?,
                Opcode::Shift => {
                    self.registers[target] = f64::from_bits(l.to_bits() << 32 | number as u64);
                }
                Opcode::Add => self.registers[target] = l + r,
                Opcode::Subtract => self.registers[target] = l - r,
                Opcode::Multiply => self.registers[target] = l * r,
                Opcode::Divide => self.registers[target] = l / r,
                Opcode::JumpIfAtMost if l.abs().to_bits() <= r.abs().to_bits() => next = number,
                Opcode::JumpIfAtMost => {}
                Opcode::Log => {
                    let entry = own.get_mut(LOG_BEAT * BEAT_WORDS + self.logged);
                    *entry.ok_or(Fault::Bus)? = l.to_bits();
                    self.logged += 1;
                }
                Opcode::Account => self.account = target,
            }
        }
        Ok(0)
    }
}

fn within<T>(items: &mut [T], index: usize) -> Result<&mut T, Fault> {
    items.get_mut(index).ok_or(Fault::Corrupt)
}
