use ilufab_rdf::Config;
use ilufab_rdf::memory::{BURST_WORDS, LOG_BEAT, PROGRAM_BEAT, PROGRAM_WORDS, REPORT_BEAT};
use ilufab_rdf::program::{Extent, Stream};
use ilufab_rdf::report::{self, Fault};

use crate::axi::{AxiMaster, Channel, ReadClient, WriteClient};
use crate::prelude::*;
use crate::stream::{WordReader, Writer};

#[derive(Clone, Copy, Debug, PartialEq, LogicState)]
enum LaunchStep {
    Idle,
    /// Outlasts bursts of an abandoned run.
    Settle,
    Prepare,
    Load,
    Run,
    FlushLog,
    Close,
    Rewind,
    Report,
    FlushReport,
    Finish,
}

/// Sees a launch through: loads the program, lets it run, and writes its log and the report.
///
/// An error response, a corrupt word, or the watchdog's limit of cycles without `progress` (the
/// port `patience`) cut the run short, and the report names the first of these. If the report
/// cannot be written either, the watchdog ends the launch without one.
#[derive(LogicBlock, SmartDefault)]
pub struct Supervisor {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// The host has started a launch.
    pub start: Signal<In, bool>,
    /// Pulses at its end.
    pub finished: Signal<Out, bool>,
    /// The fault, the count of logged words and the latest one, for the registers.
    pub read_only: Signal<Out, W<128>>,
    /// The program's length in words.
    pub length: Signal<In, W<16>>,
    /// The watchdog's limit in cycles.
    pub patience: Signal<In, W<32>>,
    /// The byte address of the buffer with report, program and log.
    pub pointer: Signal<In, W<64>>,
    /// The way to that buffer.
    pub memory: AxiMaster,
    /// Writes a word of the program.
    pub store: Signal<Out, bool>,
    /// That word's number.
    pub store_address: Signal<Out, W<16>>,
    /// The instruction.
    pub store_word: Signal<Out, W<64>>,
    /// The program may run; otherwise it is rewound.
    pub running: Signal<Out, bool>,
    /// An instruction or a slot went ahead.
    pub progress: Signal<In, bool>,
    /// The program has ended.
    pub halted: Signal<In, bool>,
    /// The code with which it halted.
    pub code: Signal<In, W<8>>,
    /// A slot word, a gather entry or an opcode is corrupt.
    pub corrupt: Signal<In, bool>,
    /// A lane's channel got an error response.
    pub failed: Signal<In, bool>,
    /// The engine is between passes.
    pub engine_ready: Signal<In, bool>,
    /// The log can take a word.
    pub log_room: Signal<Out, bool>,
    /// Appends `log_word` to the log.
    pub log: Signal<In, bool>,
    /// A register's value.
    pub log_word: Signal<In, W<64>>,
    /// No launch is under way.
    pub idle: Signal<Out, bool>,
    /// This cycle counts towards the report.
    pub counting: Signal<Out, bool>,
    /// Asks for the next count.
    pub next_counter: Signal<Out, bool>,
    /// The count that goes into the report next.
    pub counter: Signal<In, W<48>>,
    #[default(Channel::new(1, 1))]
    channel: Channel,
    loader: WordReader,
    writer: Writer<64>,
    step: Dff<LaunchStep>,
    /// Words loaded, then words of the report.
    words: Dff<W<16>>,
    last_word: Dff<W<16>>,
    is_loaded: Dff<bool>,
    /// The report has come to its counts.
    at_counts: Dff<bool>,
    logged: Dff<W<32>>,
    latest: Dff<W<64>>,
    halt_code: Dff<W<8>>,
    first_fault: Dff<W<8>>,
    stalled: Dff<W<32>>,
    timed_out: Dff<bool>,
    #[default(constant(0))]
    identity: Constant<W<64>>,
    #[default(extent(PROGRAM_BEAT, PROGRAM_WORDS))]
    program_extent: Constant<W<64>>,
    #[default(extent(LOG_BEAT, 1))]
    log_extent: Constant<W<64>>,
    #[default(extent(REPORT_BEAT, BURST_WORDS))]
    report_extent: Constant<W<64>>,
    #[default(constant(BURST_WORDS - 1))]
    last_report_word: Constant<W<16>>,
    #[default(constant(Fault::Watchdog as usize))]
    watchdog_fault: Constant<W<8>>,
    #[default(constant(Fault::Bus as usize))]
    bus_fault: Constant<W<8>>,
    #[default(constant(Fault::Corrupt as usize))]
    corrupt_fault: Constant<W<8>>,
    loading: Signal<Local, bool>,
    new_fault: Signal<Local, W<8>>,
    pushes: Signal<Local, bool>,
}

fn extent(start: usize, words: usize) -> Constant<W<64>> {
    Constant::new(Stream::Slots.encode(Extent::holding(start, words)).into())
}

// The report's header, as `update` writes it.
const _: () = assert!(report::IDENTITY == 0 && report::STATUS == 1 && report::COUNTERS == 2);
const _: () = assert!(report::FAULT.offset == 0);

impl Supervisor {
    /// The supervisor of `config`.
    pub fn new(config: &Config) -> Self {
        Self {
            identity: Constant::new(config.identity().into()),
            ..Self::default()
        }
    }
}

impl Logic for Supervisor {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            step,
            words,
            is_loaded,
            at_counts,
            logged,
            latest,
            halt_code,
            first_fault,
            stalled,
            timed_out
        );
        clock!(self, clock, channel, loader, writer, last_word);
        self.last_word.d.next = self.length.val() - 1;

        self.idle.next = self.step.q.val() == LaunchStep::Idle;
        self.running.next = self.step.q.val() == LaunchStep::Run;
        self.finished.next = self.step.q.val() == LaunchStep::Finish;
        self.loading.next = (self.step.q.val() == LaunchStep::Load) && !self.is_loaded.q.val();
        self.store.next = self.loading.val() && self.loader.valid.val();
        self.store_address.next = self.words.q.val();
        self.store_word.next = self.loader.word.val();
        self.read_only.next = (self.latest.q.val().get_bits::<128>(0) << at::READ_ONLY_LATEST)
            | (self.logged.q.val().get_bits::<128>(0) << at::READ_ONLY_LOGGED)
            | self.first_fault.q.val().get_bits::<128>(0);
        if self.log.val() {
            self.latest.d.next = self.log_word.val();
        }

        self.counting.next = true;
        self.at_counts.d.next = false;
        self.next_counter.next = self.at_counts.q.val();
        self.channel.open.next = true;
        self.pushes.next = false;
        self.writer.clear.next = false;
        self.writer.flush.next = false;
        self.writer.extent.next = self.log_extent.val();
        self.writer.row.next = self.log_word.val();
        match self.step.q.val() {
            LaunchStep::Idle => {
                self.counting.next = false;
                self.channel.open.next = false;
                if self.start.val() {
                    self.words.d.next = 0.into();
                    self.logged.d.next = 0.into();
                    self.halt_code.d.next = 0.into();
                    self.first_fault.d.next = 0.into();
                    self.step.d.next = LaunchStep::Settle;
                }
            }
            LaunchStep::Settle => {
                self.channel.open.next = false;
                if self.channel.quiet.val() {
                    self.step.d.next = LaunchStep::Prepare;
                }
            }
            LaunchStep::Prepare => {
                self.writer.clear.next = true;
                self.is_loaded.d.next = !self.length.val().any();
                self.step.d.next = LaunchStep::Load;
            }
            LaunchStep::Load => {
                if self.store.val() {
                    self.is_loaded.d.next = self.words.q.val() == self.last_word.q.val();
                    self.words.d.next = self.words.q.val() + 1;
                }
                if !self.loading.val() {
                    self.step.d.next = LaunchStep::Run;
                }
            }
            LaunchStep::Run => {
                self.pushes.next = self.log.val();
                if self.log.val() {
                    self.logged.d.next = self.logged.q.val() + 1;
                }
                if self.halted.val() {
                    self.halt_code.d.next = self.code.val();
                    self.step.d.next = LaunchStep::FlushLog;
                }
            }
            LaunchStep::FlushLog => {
                self.writer.flush.next = true;
                if self.writer.done.val() {
                    self.step.d.next = LaunchStep::Close;
                }
            }
            LaunchStep::Close => {
                self.channel.open.next = false;
                if self.channel.quiet.val()
                    && (self.engine_ready.val()
                        || (self.first_fault.q.val() == self.watchdog_fault.val()))
                {
                    self.step.d.next = LaunchStep::Rewind;
                }
            }
            LaunchStep::Rewind => {
                self.counting.next = false;
                self.writer.clear.next = true;
                self.writer.extent.next = self.report_extent.val();
                self.words.d.next = 0.into();
                self.step.d.next = LaunchStep::Report;
            }
            LaunchStep::Report => {
                self.counting.next = false;
                self.pushes.next = true;
                if self.at_counts.q.val() {
                    self.writer.row.next = bit_cast::<64, 48>(self.counter.val());
                } else if self.words.q.val().get_bit(0) {
                    self.writer.row.next = (bit_cast::<64, 32>(self.logged.q.val())
                        << at::STATUS_LOGGED)
                        | (bit_cast::<64, 8>(self.halt_code.q.val()) << at::STATUS_CODE)
                        | bit_cast::<64, 8>(self.first_fault.q.val());
                } else {
                    self.writer.row.next = self.identity.val();
                }
                self.at_counts.d.next = self.at_counts.q.val() || self.words.q.val().get_bit(0);
                self.words.d.next = self.words.q.val() + 1;
                if self.words.q.val() == self.last_report_word.val() {
                    self.at_counts.d.next = false;
                    self.step.d.next = LaunchStep::FlushReport;
                }
            }
            LaunchStep::FlushReport => {
                self.writer.flush.next = true;
                if self.writer.done.val() {
                    self.step.d.next = LaunchStep::Finish;
                }
            }
            LaunchStep::Finish => {
                self.channel.open.next = false;
                self.step.d.next = LaunchStep::Idle;
            }
        }

        self.stalled.d.next = self.stalled.q.val() + 1;
        self.timed_out.d.next = self.stalled.q.val() >= self.patience.val();
        if self.idle.val() || self.progress.val() || self.store.val() || self.timed_out.q.val() {
            self.stalled.d.next = 0.into();
            self.timed_out.d.next = false;
        }

        self.new_fault.next = 0.into();
        if self.channel.failed.val() || (self.running.val() && self.failed.val()) {
            self.new_fault.next = self.bus_fault.val();
        } else if (self.loading.val() && self.loader.corrupt.val())
            || (self.running.val() && self.corrupt.val())
        {
            self.new_fault.next = self.corrupt_fault.val();
        } else if self.timed_out.q.val() {
            self.new_fault.next = self.watchdog_fault.val();
        }
        if self.new_fault.val().any() && !self.idle.val() {
            if self.first_fault.q.val() == 0 {
                self.first_fault.d.next = self.new_fault.val();
            }
            if (self.step.q.val() == LaunchStep::Load) || self.running.val() {
                self.step.d.next = LaunchStep::Close;
            } else if self.timed_out.q.val() && !self.finished.val() {
                self.step.d.next = LaunchStep::Finish;
            }
        }
        if self.reset.val() {
            self.step.d.next = LaunchStep::Idle;
        }

        self.channel.reset.next = self.reset.val();
        self.channel.read_bases[0].next = self.pointer.val();
        self.channel.write_bases[0].next = self.pointer.val();
        AxiMaster::link(&mut self.memory, &mut self.channel.bus);
        ReadClient::join(&mut self.loader.memory, &mut self.channel.readers[0]);
        WriteClient::join(&mut self.writer.memory, &mut self.channel.writers[0]);
        self.loader.clear.next = self.step.q.val() != LaunchStep::Load;
        self.loader.extent.next = 0.into();
        if self.step.q.val() == LaunchStep::Prepare {
            self.loader.extent.next = self.program_extent.val();
        }
        self.loader.pop.next = self.store.val();
        self.writer.claim.next = self.pushes.val();
        self.writer.push.next = self.pushes.val();
        self.log_room.next = self.writer.room.val();
    }
}
