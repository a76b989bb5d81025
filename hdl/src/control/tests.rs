use ilufab_rdf::memory::{BEAT_WORDS, BURST_WORDS, LOG_BEAT, PROGRAM_BEAT};
use ilufab_rdf::program::{Extent, Opcode, Stream};
use ilufab_rdf::report::{Fault, Report, ReportError};
use ilufab_rdf::{Config, latency, registers as map};

use super::*;
use crate::bench::memory::Memory;
use crate::bench::{Bench, row};

#[test]
fn an_argument_takes_masked_writes_at_its_own_place_alone() {
    let mut block = Bench::new(Argument::default(), |block| &mut block.clock);
    (block.place.next, block.write_data.next) = (0x28.into(), 0xabcd.into());
    for (address, mask) in [(0x2c, 0b10), (0x30, 0b01)] {
        (block.write_address.next, block.strobes.next) = (address.into(), mask.into());
        block.tick();
    }
    assert!(block.value.val() == 0xab00 && block.read_data.val() == 0);
    block.read_address.next = 0x28.into();
    block.settle();
    assert_eq!(block.read_data.val(), 0xab00);
}

#[test]
fn counts_shift_out_in_the_order_of_their_events() {
    let mut counters = Bench::new(Counters::new(2), |counters| &mut counters.clock);
    for cycle in 0..6 {
        (counters.events[0].next, counters.events[1].next) = (cycle < 5, cycle < 2);
        counters.tick();
    }
    counters.shift.next = true;
    for count in [5, 2, 0] {
        assert_eq!(counters.front.val(), count);
        counters.tick();
    }
}

#[test]
fn pass_registers_take_streams_and_coefficients_and_empty_only_the_streams() {
    let mut block = Bench::new(PassRegisters::<192>::default(), |block| &mut block.clock);
    let stream = Stream::Input.encode(Extent::holding(16, 100));
    (block.execute.next, block.value.next) = (true, row([2.5]));
    for instruction in [stream, Opcode::Coefficient.encode(1, 0, 0, 0)] {
        block.instruction.next = instruction.into();
        block.tick();
        assert!(block.known.val());
    }
    assert_eq!(block.extents[Stream::Input.index()].val(), stream);
    (block.instruction.next, block.empty_streams.next) = (0.into(), true);
    block.tick();
    assert!(!block.known.val() && block.extents.iter().all(|extent| extent.val() == 0));
    assert_eq!(block.coefficients.val(), row([0.0, 2.5, 0.0]));
}

fn write(block: &mut Bench<Registers>, address: usize, value: u32) {
    let bus = &mut block.bus;
    (bus.awvalid.next, bus.awaddr.next) = (true, (address as u64).into());
    (bus.wvalid.next, bus.wdata.next, bus.wstrb.next) = (true, u64::from(value).into(), 15.into());
    block.tick();
    (
        block.bus.awvalid.next,
        block.bus.wvalid.next,
        block.bus.bready.next,
    ) = (false, false, true);
    block.tick();
    assert!(block.bus.bvalid.val());
    block.tick();
}

fn read(block: &mut Bench<Registers>, address: usize) -> u32 {
    (block.bus.arvalid.next, block.bus.araddr.next) = (true, (address as u64).into());
    block.tick();
    (block.bus.arvalid.next, block.bus.rready.next) = (false, true);
    block.tick();
    assert!(block.bus.rvalid.val());
    block.tick();
    block.bus.rdata.val().low() as u32
}

#[test]
fn the_registers_hold_every_declared_argument_and_follow_ap_ctrl_hs() {
    let config = Config::SMALL;
    let mut block = Bench::new(Registers::new(config.buffers()), |block| &mut block.clock);
    for (index, argument) in config.arguments().into_iter().enumerate() {
        write(&mut block, argument.offset, index as u32);
        write(&mut block, argument.offset + 4, 7);
        assert_eq!(block.arguments[index].val(), 7 << 32 | index as u64);
        assert_eq!(read(&mut block, argument.offset), index as u32);
    }
    assert_eq!(read(&mut block, map::CONTROL), map::IDLE);
    write(&mut block, map::CONTROL, map::START);
    assert!(block.start.val());
    assert_eq!(read(&mut block, map::CONTROL), map::START);
    block.finished.next = true;
    block.tick();
    block.finished.next = false;
    assert_eq!(
        read(&mut block, map::CONTROL),
        map::IDLE | map::DONE | map::READY
    );
    assert_eq!(read(&mut block, map::CONTROL), map::IDLE);
}

#[test]
fn each_scalar_operation_takes_its_units_latency() {
    let mut unit = Bench::new(ScalarUnit::default(), |unit| &mut unit.clock);
    (unit.a.next, unit.b.next) = (row([7.0]), row([2.0]));
    for (opcode, result, cycles) in [
        (Opcode::Add, 9.0, latency::ADD),
        (Opcode::Subtract, 5.0, latency::ADD),
        (Opcode::Multiply, 14.0, latency::MULTIPLY),
        (Opcode::Divide, 3.5, latency::DIVIDE),
    ] {
        (unit.opcode.next, unit.start.next) = ((opcode as u64).into(), true);
        unit.tick();
        unit.start.next = false;
        assert_eq!(1 + unit.until(|unit| unit.done.val()), cycles);
        assert!(unit.arithmetic.val() && unit.result.val() == row([result]));
    }
}

#[test]
fn the_sequencer_computes_jumps_logs_and_halts() {
    let program = [
        Opcode::Shift.encode(1, 0, 0, (1.5f64.to_bits() >> 32) as usize),
        Opcode::Shift.encode(1, 1, 0, 0),
        Opcode::Result.encode(2, 0, 1, 0),
        Opcode::Log.encode(0, 1, 0, 0),
        Opcode::Add.encode(1, 1, 1, 0),
        Opcode::JumpIfAtMost.encode(0, 1, 2, 3),
        Opcode::Halt.encode(0, 0, 0, 42),
    ];
    let mut block = Bench::new(Sequencer::<192>::default(), |block| &mut block.clock);
    for (address, word) in (0..).zip(program) {
        (block.store_address.next, block.store_word.next) = (address.into(), word.into());
        block.store.next = true;
        block.tick();
    }
    (block.store.next, block.running.next, block.log_room.next) = (false, true, true);
    (block.length.next, block.result.next) = (7.into(), row([0.0, 6.0, 0.0]));
    let mut log = vec![];
    block.until(|block| {
        log.extend(
            block
                .log
                .val()
                .then_some(f64::from_bits(block.log_word.val().low())),
        );
        block.halted.val()
    });
    assert_eq!((log, block.code.val().low()), (vec![1.5, 3.0, 6.0], 42));
}

/// Launches a program of one word, which halts or hangs. Gives what was loaded, and the report.
fn launch(word: u64, halts: bool) -> (Vec<u64>, Result<usize, ReportError>) {
    let mut block = Bench::new(Supervisor::new(&Config::SMALL), |block| &mut block.clock);
    let mut memory = Memory::new(vec![0; LOG_BEAT * BEAT_WORDS + BURST_WORDS]);
    memory.words[PROGRAM_BEAT * BEAT_WORDS] = word;
    (block.length.next, block.patience.next) = (1.into(), 400.into());
    (block.start.next, block.engine_ready.next) = (true, true);
    (block.halted.next, block.code.next) = (halts, 9.into());
    let mut loaded = vec![];
    block.until(|block| {
        memory.serve_bus(&mut block.memory);
        loaded.extend(
            block
                .store
                .val()
                .then_some(block.store_word.val().low() & 0xff),
        );
        block.finished.val()
    });
    let report = Report::decode(&Config::SMALL, memory.words.first_chunk().unwrap());
    (loaded, report.map(|report| report.code))
}

#[test]
fn the_supervisor_loads_the_program_and_reports_a_halt_a_hang_or_a_corrupt_word() {
    assert_eq!(launch(7, true), (vec![7], Ok(9)));
    assert_eq!(launch(7, false), (vec![7], Err(Fault::Watchdog.into())));
    assert_eq!(launch(6, true), (vec![], Err(Fault::Corrupt.into())));
}
