//! The memory under a master that is written in plain Rust, so that it can break the rules.

use std::collections::VecDeque;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard};

use super::*;
use crate::{Board, Device, Error, Port, Violation};

const INPUTS: &str = "reset control.arvalid control.araddr control.rready control.awvalid \
    control.awaddr control.wvalid control.wdata control.wstrb control.bready memory.0.arready \
    memory.0.rvalid memory.0.rdata memory.0.rresp memory.0.rlast memory.0.awready memory.0.wready \
    memory.0.bvalid memory.0.bresp";
const OUTPUTS: &str = "control.arready control.rvalid control.rdata control.rresp \
    control.awready control.wready control.bvalid control.bresp memory.0.arvalid memory.0.araddr \
    memory.0.arlen memory.0.rready memory.0.awvalid memory.0.awaddr memory.0.awlen \
    memory.0.wvalid memory.0.wdata memory.0.wlast memory.0.bready";

static PORTS: LazyLock<Vec<Port>> = LazyLock::new(|| {
    let names = [(INPUTS, true), (OUTPUTS, false)].into_iter();
    let names = names.flat_map(|(names, is_input)| names.split(' ').map(move |n| (n, is_input)));
    let port = |((name, is_input), index): ((&'static str, bool), usize)| Port {
        name,
        width: if name.starts_with("memory") { 512 } else { 12 },
        offset: 8 * index,
        is_input,
    };
    names.zip(0..).map(port).collect()
});

/// What the master is to send, and what it has seen. A beat is known by its first word.
#[derive(Default)]
struct Script {
    reads: VecDeque<[u64; 2]>,
    writes: VecDeque<[u64; 2]>,
    beats: VecDeque<[u64; 2]>,
    cycle: u64,
    /// Cycle, word, response and RLAST.
    data: Vec<[u64; 4]>,
    /// Cycle and response.
    responses: Vec<[u64; 2]>,
}

struct Master {
    pins: Vec<u64>,
    script: Arc<Mutex<Script>>,
}

impl Device for Master {
    fn ports(&self) -> &'static [Port] {
        &PORTS
    }

    fn pins(&mut self) -> &mut [u64] {
        &mut self.pins
    }

    fn tick(&mut self) -> Result<(), Error> {
        let bus = Bus::find(self, "memory.0")?;
        let (script, pins) = (&mut *self.script.lock().unwrap(), &mut self.pins);
        let now = script.cycle;
        if pins[bus.rvalid] != 0 {
            let beat = [now, pins[bus.rdata], pins[bus.rresp], pins[bus.rlast]];
            script.data.push(beat);
        }
        if pins[bus.bvalid] != 0 {
            script.responses.push([now, pins[bus.bresp]]);
        }
        let mut offer = |queue: &mut VecDeque<[u64; 2]>, [valid, ready, a, b]: [usize; 4]| {
            queue.pop_front_if(|_| pins[valid] & pins[ready] != 0);
            pins[valid] = (!queue.is_empty()).into();
            [pins[a], pins[b]] = queue.front().copied().unwrap_or_default();
        };
        let reads = [bus.arvalid, bus.arready, bus.araddr, bus.arlen];
        let writes = [bus.awvalid, bus.awready, bus.awaddr, bus.awlen];
        let beats = [bus.wvalid, bus.wready, bus.wdata, bus.wlast];
        offer(&mut script.reads, reads);
        offer(&mut script.writes, writes);
        offer(&mut script.beats, beats);
        (pins[bus.rready], pins[bus.bready]) = (1, 1);
        script.cycle += 1;
        Ok(())
    }
}

struct Rig {
    board: Board,
    script: Arc<Mutex<Script>>,
}

impl Rig {
    /// A board with a buffer of 64 KiB at address 0, whose words hold their own index.
    fn new(model: MemoryModel) -> Self {
        let script = Arc::<Mutex<Script>>::default();
        let master = Master {
            pins: vec![0; 8 * PORTS.len()],
            script: script.clone(),
        };
        let mut board = Board::with_device(Box::new(master), model).unwrap();
        assert_eq!(board.allocate(0, 1 << 16).unwrap(), 0);
        board.write(0, &Vec::from_iter(0..1 << 13)).unwrap();
        // The first request is then on the pins in cycle 1.
        script.lock().unwrap().cycle = 0;
        Self { board, script }
    }

    fn script(&self) -> MutexGuard<'_, Script> {
        self.script.lock().unwrap()
    }

    fn read(&self, address: u64, beats: u64) {
        self.script().reads.push_back([address, beats - 1]);
    }

    fn write(&self, address: u64, beats: u64, word: u64) {
        let script = &mut *self.script();
        script.writes.push_back([address, beats - 1]);
        let beat = |beat| [word, u64::from(beat == beats)];
        script.beats.extend((1..=beats).map(beat));
    }

    fn run(&mut self, cycles: u64) {
        self.board.run(cycles).unwrap();
    }

    fn violation(&mut self) -> Violation {
        match self.board.run(100) {
            Err(Error::Protocol { violation, .. }) => violation,
            other => panic!("no violation: {other:?}"),
        }
    }
}

fn rig() -> Rig {
    Rig::new(MemoryModel::default())
}

#[test]
fn first_data_come_after_the_latency_and_idle_time_earns_no_credit() {
    let mut rig = rig();
    rig.read(128, 5);
    rig.run(200);
    let expected = [(101, 16), (102, 24), (103, 32), (105, 40), (106, 48)];
    let expected = expected.map(|(cycle, word)| [cycle, word, 0, u64::from(word == 48)]);
    assert_eq!(rig.script().data, expected);
}

#[test]
fn reads_and_writes_share_44_bytes_a_cycle_evenly() {
    let mut rig = rig();
    for _ in 0..100 {
        rig.read(0, 64);
        rig.write(4096, 64, 1);
    }
    rig.run(200);
    let before = rig.board.traffic()[0];
    rig.run(6400);
    let after = rig.board.traffic()[0];
    assert_eq!(after.read_bytes - before.read_bytes, 6400 * 22);
    assert_eq!(after.write_bytes - before.write_bytes, 6400 * 22);
}

#[test]
fn a_single_beat_costs_two() {
    let mut rig = rig();
    (0..2000).for_each(|_| rig.read(0, 1));
    rig.run(101 + 3200);
    assert_eq!(rig.script().data.len(), 3200 * 44 / 128);
}

#[test]
fn a_write_becomes_visible_with_its_response() {
    let mut rig = rig();
    rig.write(64, 1, 777);
    rig.run(99);
    rig.read(64, 1);
    rig.run(2);
    assert_eq!(rig.board.read(64, 1).unwrap(), [8]);
    rig.read(64, 1);
    rig.run(1);
    assert_eq!(rig.script().responses, [[101, 0]]);
    assert_eq!(rig.board.read(64, 1).unwrap(), [777]);
    rig.run(200);
    let words: Vec<_> = rig.script().data.iter().map(|beat| beat[1]).collect();
    assert_eq!(words, [8, 777]);
}

#[test]
fn jitter_changes_the_timing_by_its_seed_but_not_the_data() {
    let run = |model| {
        let mut rig = Rig::new(model);
        (0..20).for_each(|burst| rig.read(256 * burst, 4));
        (0..20).for_each(|burst| rig.write(8192 + 256 * burst, 4, burst));
        rig.run(2000);
        let data = rig.script().data.clone();
        let (cycles, mut words): (Vec<_>, Vec<_>) = data.iter().map(|b| (b[0], b[1])).unzip();
        words.extend(rig.board.read(8192, 640).unwrap());
        (cycles, words)
    };
    let [one, again, two] = [1, 1, 2].map(|seed| run(MemoryModel::jittery(seed)));
    assert_eq!(one, again);
    assert_ne!(one.0, two.0);
    assert_eq!(one.1, run(MemoryModel::default()).1);
}

#[test]
fn bursts_outside_the_channels_buffers_get_decerr() {
    let mut rig = rig();
    let short = rig.board.allocate(0, 100).unwrap();
    for (address, beats) in [(short, 2), (short, 3), (256 << 20, 1)] {
        rig.read(address, beats);
        rig.write(address, beats, 1);
    }
    rig.run(300);
    let script = rig.script();
    let reads: Vec<_> = script.data.iter().map(|beat| beat[2]).collect();
    let writes: Vec<_> = script.responses.iter().map(|each| each[1]).collect();
    assert_eq!((reads, writes), (vec![0, 0, 3, 3, 3, 3], vec![0, 3, 3]));
}

#[test]
fn an_injected_error_strikes_its_burst_alone() {
    let mut rig = rig();
    rig.board.inject(0, Fault::ReadError(1)).unwrap();
    rig.board.inject(0, Fault::WriteError(0)).unwrap();
    (1..4).for_each(|beat| rig.read(64 * beat, 1));
    (0..2).for_each(|beat| rig.write(4096 + 64 * beat, 1, 7));
    rig.run(300);
    let reads: Vec<_> = rig.script().data.iter().map(|b| (b[1], b[2])).collect();
    assert_eq!(reads, [(8, 0), (0, 2), (24, 0)]);
    let writes: Vec<_> = rig.script().responses.iter().map(|each| each[1]).collect();
    assert_eq!(writes, [2, 0]);
    let words = rig.board.read(4096, 9).unwrap();
    assert_eq!((words[0], words[8]), (512, 7));
}

#[test]
fn a_silent_channel_answers_when_the_silence_ends() {
    for (cycles, answers) in [(Some(500), vec![550]), (None, vec![])] {
        let mut rig = rig();
        let silence = Fault::Silence { after: 50, cycles };
        rig.board.inject(0, silence).unwrap();
        rig.read(0, 1);
        rig.run(2000);
        let seen: Vec<_> = rig.script().data.iter().map(|beat| beat[0]).collect();
        assert_eq!(seen, answers);
    }
}

#[test]
fn a_reset_drops_the_bursts_in_flight() {
    let mut rig = rig();
    rig.read(0, 1);
    rig.write(0, 1, 7);
    rig.run(50);
    rig.board.reset().unwrap();
    rig.run(300);
    assert!(rig.script().data.is_empty());
    assert_eq!(rig.board.read(0, 1).unwrap(), [0]);
}

#[test]
fn illegal_bursts_are_named() {
    let rigs = [(); 3].map(|()| rig());
    let (address, beats) = (4032, 2);
    rigs[0].read(address, 2);
    rigs[1].write(8, 1, 0);
    rigs[2].write(0, 2, 0);
    rigs[2].script().beats[0][1] = 1;
    let expected = [
        Violation::Crosses4K { address, beats },
        Violation::Misaligned(8),
        Violation::WrongLast,
    ];
    assert_eq!(rigs.map(|mut rig| rig.violation()), expected);
}

#[test]
fn an_offer_must_stand_until_it_is_taken() {
    type Queue = fn(&mut Script) -> &mut VecDeque<[u64; 2]>;
    let queues: [(_, Queue); 3] = [
        ("AR", |script| &mut script.reads),
        ("AW", |script| &mut script.writes),
        ("W", |script| &mut script.beats),
    ];
    for (name, queue) in queues {
        let [mut dropped, mut changed] = [(); 2].map(|()| {
            let (mut rig, after, cycles) = (rig(), 0, None);
            let silence = Fault::Silence { after, cycles };
            rig.board.inject(0, silence).unwrap();
            queue(&mut rig.script()).push_back([0, 0]);
            rig.run(5);
            rig
        });
        queue(&mut dropped.script()).clear();
        queue(&mut changed.script())[0][0] = 64;
        assert_eq!(dropped.violation(), Violation::ValidDropped(name));
        assert_eq!(changed.violation(), Violation::PayloadChanged(name));
    }
}

#[test]
fn buffers_are_page_aligned_bounded_and_reusable() {
    let board = &mut rig().board;
    let [first, second] = [1, 5000].map(|bytes| board.allocate(0, bytes).unwrap());
    assert_eq!([first, second], [1 << 16, (1 << 16) + 4096]);
    assert_eq!(board.buffer_mut(first).unwrap().len(), 8);
    assert!(matches!(board.read(first, 9), Err(Error::Unmapped { .. })));
    board.free(first).unwrap();
    assert!(matches!(board.free(first), Err(Error::NoBuffer(_))));
    assert_eq!(board.allocate(0, 4096).unwrap(), first);
    for bytes in [256 << 20, usize::MAX] {
        let refusal = board.allocate(0, bytes);
        assert!(matches!(refusal, Err(Error::OutOfMemory { .. })));
    }
    assert!(matches!(board.allocate(1, 8), Err(Error::NoChannel(1))));
}

#[test]
fn a_dead_control_port_times_out() {
    let outcome = rig().board.read_register(4);
    assert!(matches!(outcome, Err(Error::RegisterTimeout(4))));
}
