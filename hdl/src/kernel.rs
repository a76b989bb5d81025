use ilufab_rdf::Config;
use ilufab_rdf::program::Stream;
use ilufab_rdf::report::ACCOUNTS;

use crate::axi::{AxiLite, AxiMaster, AxiSlave, Junction};
use crate::control::{Counters, Registers, Sequencer, Supervisor};
use crate::engine::Engine;
use crate::prelude::*;

/// The kernel of `config`, at its row width.
pub fn kernel(config: &Config) -> Box<dyn Block> {
    match config.block {
        4 => Box::new(Kernel::<256>::new(config)),
        _ => Box::new(Kernel::<192>::new(config)),
    }
}

/// The top level, for block rows of `ROW` bits.
#[derive(LogicBlock, Default)]
pub struct Kernel<const ROW: usize> {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// The host's way to the registers.
    pub control: AxiLite,
    /// An AXI master for each channel. The sequencer uses the last.
    pub memory: Vec<AxiMaster>,
    registers: Registers,
    supervisor: Supervisor,
    sequencer: Sequencer<ROW>,
    engine: Engine<ROW>,
    counters: Counters,
    was_idle: Dff<bool>,
    /// There is one if the last channel is a lane's too.
    junctions: Vec<Junction>,
    accounts: Signal<Local, W<32>>,
}

impl<const ROW: usize> Kernel<ROW> {
    /// The kernel of `config`, whose block must be `ROW / 64`.
    pub fn new(config: &Config) -> Self {
        assert_eq!(ROW, 64 * config.block);
        Self {
            memory: several(config.channels()),
            registers: Registers::new(config.buffers()),
            supervisor: Supervisor::new(config),
            engine: Engine::new(config),
            counters: Counters::new(2 * ACCOUNTS + config.buffers() - 1),
            junctions: several(config.lane_channels() + 1 - config.channels()),
            ..Self::default()
        }
    }
}

impl<const ROW: usize> Logic for Kernel<ROW> {
    #[hdl_gen]
    fn update(&mut self) {
        clock!(
            self, clock, registers, supervisor, sequencer, engine, counters
        );

        self.registers.reset.next = self.reset.val();
        AxiLite::link(&mut self.control, &mut self.registers.bus);
        self.registers.finished.next = self.supervisor.finished.val();
        self.registers.read_only.next = self.supervisor.read_only.val();

        self.supervisor.reset.next = self.reset.val();
        self.supervisor.start.next = self.registers.start.val();
        self.supervisor.length.next = self.registers.arguments[at::LENGTH_ARGUMENT]
            .val()
            .get_bits::<16>(0);
        self.supervisor.patience.next = self.registers.arguments[at::WATCHDOG_ARGUMENT]
            .val()
            .get_bits::<32>(0);
        for last in (self.registers.arguments.len() - 1)..self.registers.arguments.len() {
            self.supervisor.pointer.next = self.registers.arguments[last].val();
        }
        for last in (self.memory.len() - 1)..self.memory.len() {
            for _own in self.junctions.len()..1 {
                AxiMaster::link(&mut self.memory[last], &mut self.supervisor.memory);
            }
            for j in 0..self.junctions.len() {
                self.junctions[j].clock.next = self.clock.val();
                self.junctions[j].reset.next = self.reset.val();
                AxiSlave::join(&mut self.junctions[j].sides[0], &mut self.supervisor.memory);
                AxiSlave::join(
                    &mut self.junctions[j].sides[1],
                    &mut self.engine.memory[last],
                );
                AxiMaster::link(&mut self.memory[last], &mut self.junctions[j].bus);
            }
        }
        self.supervisor.progress.next = self.sequencer.progress.val() || self.engine.issued.val();
        self.supervisor.halted.next = self.sequencer.halted.val();
        self.supervisor.code.next = self.sequencer.code.val();
        self.supervisor.corrupt.next = self.sequencer.illegal.val() || self.engine.corrupt.val();
        self.supervisor.failed.next = self.engine.failed.val();
        self.supervisor.engine_ready.next = self.engine.ready.val();
        self.supervisor.log.next = self.sequencer.log.val();
        self.supervisor.log_word.next = self.sequencer.log_word.val();
        self.supervisor.counter.next = self.counters.front.val();

        self.sequencer.store.next = self.supervisor.store.val();
        self.sequencer.store_address.next = self.supervisor.store_address.val();
        self.sequencer.store_word.next = self.supervisor.store_word.val();
        self.sequencer.length.next = self.registers.arguments[at::LENGTH_ARGUMENT]
            .val()
            .get_bits::<16>(0);
        self.sequencer.running.next = self.supervisor.running.val();
        self.sequencer.log_room.next = self.supervisor.log_room.val();
        self.sequencer.ready.next = self.engine.ready.val();
        self.sequencer.result.next = self.engine.result.val();
        self.sequencer.totals.next = self.engine.totals.val();

        self.engine.reset.next = self.reset.val();
        self.engine.abort.next = self.reset.val() || !self.supervisor.running.val();
        self.engine.start.next = self.sequencer.start.val();
        self.engine.run.next = self.sequencer.run.val();
        self.engine.coefficients.next = self.sequencer.coefficients.val();
        for s in 0..(Stream::COUNT) {
            self.engine.extents[s].next = self.sequencer.extents[s].val();
        }
        for c in 0..(self.memory.len() - 1) {
            AxiMaster::link(&mut self.memory[c], &mut self.engine.memory[c]);
        }

        clock!(self, clock, was_idle);
        self.was_idle.d.next = self.supervisor.idle.val();
        self.counters.clear.next = self.was_idle.q.val();
        self.counters.shift.next = self.supervisor.next_counter.val();
        self.accounts.next =
            bit_cast::<32, 1>(self.supervisor.counting.val()) << self.sequencer.account.val();
        for a in 0..ACCOUNTS {
            self.counters.events[a].next = self.accounts.val().get_bit(a);
            self.counters.events[at::SLOT_COUNTER + a].next =
                self.accounts.val().get_bit(a) && self.engine.issued.val();
        }
        for b in 0..self.engine.pointers.len() {
            self.engine.pointers[b].next = self.registers.arguments[at::POINTER_ARGUMENT + b].val();
            self.counters.events[at::WAIT_COUNTER + b].next = self.engine.waiting[b].val();
        }
    }
}
