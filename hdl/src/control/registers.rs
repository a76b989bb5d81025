use ilufab_rdf::registers;

use super::Argument;
use crate::axi::AxiLite;
use crate::prelude::*;

/// The AXI4-Lite slave with the [register map](registers). Each access takes two cycles.
///
/// `arguments` are the program's length, the watchdog's limit, then the buffers' pointers.
/// `read_only` is the fault, the count of logged words and the latest one.
/// `start` stands from the host's write until `finished`.
#[derive(LogicBlock, SmartDefault)]
pub struct Registers {
    /// Everything moves on its rising edge.
    pub clock: Signal<In, Clock>,
    /// Synchronous, and active high.
    pub reset: Signal<In, bool>,
    /// The host's way in.
    pub bus: AxiLite,
    /// The host has started a launch that has not finished.
    pub start: Signal<Out, bool>,
    /// The launch ends.
    pub finished: Signal<In, bool>,
    /// What the read-only registers show.
    pub read_only: Signal<In, W<128>>,
    /// What the host has written to each argument.
    pub arguments: Vec<Signal<Out, W<64>>>,
    held: Vec<Argument>,
    started: Dff<bool>,
    done: Dff<bool>,
    has_address: Dff<bool>,
    write_address: Dff<W<12>>,
    has_data: Dff<bool>,
    write_data: Dff<W<32>>,
    strobes: Dff<W<4>>,
    responding: Dff<bool>,
    reading: Dff<bool>,
    read_address: Dff<W<12>>,
    answering: Dff<bool>,
    answer: Dff<W<32>>,
    #[default(constant(registers::CONTROL))]
    control_address: Constant<W<12>>,
    #[default(constant(registers::PROGRAM_WORDS))]
    first_argument: Constant<W<12>>,
    #[default(constant(registers::FAULT))]
    read_only_address: Constant<W<12>>,
    #[default(constant(registers::START as usize))]
    start_bit: Constant<W<32>>,
    #[default(constant((registers::DONE | registers::READY) as usize))]
    done_bits: Constant<W<32>>,
    #[default(constant(registers::IDLE as usize))]
    idle_bit: Constant<W<32>>,
    written: Signal<Local, W<8>>,
    place: Signal<Local, W<12>>,
    found: Signal<Local, W<64>>,
    status: Signal<Local, W<32>>,
}

impl Registers {
    /// Arguments before the first pointer.
    pub const SCALARS: usize = at::POINTER_ARGUMENT;

    /// Registers for a kernel with `buffers` buffers.
    pub fn new(buffers: usize) -> Self {
        const {
            assert!(
                registers::FAULT.is_multiple_of(16) && registers::LATEST == registers::FAULT + 8
            );
            assert!(registers::WATCHDOG_LIMIT == registers::PROGRAM_WORDS + 8);
            assert!(registers::pointer(1) == registers::PROGRAM_WORDS + 8 * (Self::SCALARS + 1));
        }
        Self {
            arguments: several(Self::SCALARS + buffers),
            held: several(Self::SCALARS + buffers),
            ..Self::default()
        }
    }
}

impl Logic for Registers {
    #[hdl_gen]
    fn update(&mut self) {
        dff_setup!(
            self,
            clock,
            started,
            done,
            has_address,
            write_address,
            has_data,
            write_data,
            strobes,
            responding,
            reading,
            read_address,
            answering,
            answer
        );

        self.bus.awready.next = !self.has_address.q.val();
        if !self.has_address.q.val() {
            self.has_address.d.next = self.bus.awvalid.val();
            self.write_address.d.next = self.bus.awaddr.val();
        }
        self.bus.wready.next = !self.has_data.q.val();
        if !self.has_data.q.val() {
            self.has_data.d.next = self.bus.wvalid.val();
            self.write_data.d.next = self.bus.wdata.val();
            self.strobes.d.next = self.bus.wstrb.val();
        }
        self.bus.bvalid.next = self.responding.q.val();
        self.bus.bresp.next = 0.into();
        if self.bus.bready.val() {
            self.responding.d.next = false;
        }
        self.written.next = 0.into();
        if self.has_address.q.val() && self.has_data.q.val() && !self.responding.q.val() {
            self.has_address.d.next = false;
            self.has_data.d.next = false;
            self.responding.d.next = true;
            self.written.next = bit_cast::<8, 4>(self.strobes.q.val());
        }
        if (self.write_address.q.val() == self.control_address.val())
            && self.written.val().get_bit(0)
            && (self.write_data.q.val() & self.start_bit.val()).any()
        {
            self.started.d.next = true;
        }
        if self
            .write_address
            .q
            .val()
            .get_bit(at::HALF_WORD_OF_REGISTER)
        {
            self.written.next = self.written.val() << 4;
        }

        self.place.next = self.first_argument.val();
        self.found.next = 0.into();
        for a in 0..self.held.len() {
            self.held[a].clock.next = self.clock.val();
            self.held[a].place.next = self.place.val();
            self.held[a].write_address.next = self.write_address.q.val();
            self.held[a].strobes.next = self.written.val();
            self.held[a].write_data.next = self.write_data.q.val().get_bits::<64>(0)
                | (self.write_data.q.val().get_bits::<64>(0) << at::HALF_WORD);
            self.held[a].read_address.next = self.read_address.q.val();
            self.arguments[a].next = self.held[a].value.val();
            self.found.next = self.found.val() | self.held[a].read_data.val();
            self.place.next = self.place.val() + 8;
        }

        self.status.next = self.idle_bit.val();
        if self.started.q.val() {
            self.status.next = self.start_bit.val();
        }
        if self.done.q.val() {
            self.status.next = self.status.val() | self.done_bits.val();
        }
        self.bus.arready.next = !(self.reading.q.val() || self.answering.q.val());
        self.bus.rvalid.next = self.answering.q.val();
        self.bus.rdata.next = self.answer.q.val();
        self.bus.rresp.next = 0.into();
        self.reading.d.next = self.bus.arready.val() && self.bus.arvalid.val();
        self.read_address.d.next = self.bus.araddr.val();
        if self.bus.rready.val() {
            self.answering.d.next = false;
        }
        if self.reading.q.val() {
            self.answering.d.next = true;
            if self.read_address.q.val() == self.control_address.val() {
                self.answer.d.next = self.status.val();
                self.done.d.next = false;
            } else if (self.read_address.q.val() >> at::READ_ONLY_OF_REGISTER)
                == (self.read_only_address.val() >> at::READ_ONLY_OF_REGISTER)
            {
                self.place.next = self
                    .read_address
                    .q
                    .val()
                    .get_bits::<2>(at::HALF_WORD_OF_REGISTER)
                    .get_bits::<12>(0)
                    << at::HALF_WORD_OF_BIT;
                self.answer.d.next = self
                    .read_only
                    .val()
                    .get_bits::<32>(self.place.val().index());
            } else if self.read_address.q.val().get_bit(at::HALF_WORD_OF_REGISTER) {
                self.answer.d.next = self.found.val().get_bits::<32>(at::HALF_WORD);
            } else {
                self.answer.d.next = self.found.val().get_bits::<32>(0);
            }
        }

        self.start.next = self.started.q.val();
        if self.finished.val() {
            self.started.d.next = false;
            self.done.d.next = true;
        }
        if self.reset.val() {
            self.started.d.next = false;
            self.done.d.next = false;
            self.has_address.d.next = false;
            self.has_data.d.next = false;
            self.responding.d.next = false;
            self.reading.d.next = false;
            self.answering.d.next = false;
        }
    }
}
