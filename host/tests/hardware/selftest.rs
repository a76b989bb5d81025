//! The self-test recovers a memory's figures, and names a channel that is slow or corrupt.

use std::ops::{ControlFlow, Range};

use ilufab::hardware::{Findings, Simulated, Transport, Watch};
use ilufab::{Config, Result};
use ilufab_sim::{Fault, MemoryModel};

use crate::rig::on;

#[test]
fn it_passes_and_recovers_the_memory_model() {
    let mut harsh = MemoryModel::default();
    (
        harsh.bytes_per_cycle,
        harsh.read_latency,
        harsh.write_latency,
    ) = (30, 200, 60);
    for (config, memory) in [
        (Config::SMALL, MemoryModel::default()),
        (Config::SMALL, harsh),
        (Config::U280, harsh),
    ] {
        let connect = || Ok(Box::new(Simulated::new(&config, memory)?) as _);
        let findings = Findings::of(&on(config), &connect).unwrap();
        assert_eq!(findings.problems, [""; 0]);
        assert_eq!(findings.channels.len(), config.lane_channels());
        assert_eq!(findings.solves.len(), 3);
        for speed in &findings.channels {
            for (found, truth) in [
                (speed.bytes_per_cycle, memory.bytes_per_cycle),
                (speed.read_latency, memory.read_latency),
                (speed.write_latency, memory.write_latency),
            ] {
                assert!((found / truth as f64 - 1.0).abs() < 0.1, "{findings:?}");
            }
        }
    }
}

/// What goes wrong with buffer and channel 1 of `small`.
#[derive(Clone, Copy)]
enum Defect {
    /// It is silent for two cycles in three.
    Slow,
    /// A bit flips on its way from the host.
    Upload,
    /// A bit is wrong while the kernel runs.
    Kernel,
}

struct Defective(Simulated, Defect);

impl Defective {
    fn flip(&mut self) {
        let address = self.0.address(1).unwrap();
        let words = self.0.board().buffer_mut(address).unwrap();
        words[words.len() / 4] ^= 1;
    }
}

impl Transport for Defective {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        self.0.allocate(words)
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        self.0.host()
    }

    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        self.0.upload(parts)?;
        if matches!(self.1, Defect::Upload) && parts.iter().any(|part| part.0 == 1) {
            self.flip();
        }
        Ok(())
    }

    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        self.0.download(parts)
    }

    fn launch(&mut self, words: usize, watch: &mut Watch) -> Result<ControlFlow<()>> {
        match self.1 {
            Defect::Slow => {
                self.0.board().heal();
                for after in (0..9000).step_by(150) {
                    let cycles = Some(100);
                    self.0.board().inject(1, Fault::Silence { after, cycles })?;
                }
            }
            Defect::Kernel => self.flip(),
            Defect::Upload => {}
        }
        let ended = self.0.launch(words, watch);
        if matches!(self.1, Defect::Kernel) {
            self.flip();
        }
        ended
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

#[test]
fn it_names_the_one_channel_that_is_slow_or_corrupt() {
    for (defect, problem) in [
        (Defect::Slow, "channel 1 is slow"),
        (Defect::Upload, "channel 1 is corrupt: the host"),
        (Defect::Kernel, "channel 1 is corrupt: the kernel"),
    ] {
        let connect = || {
            let board = Simulated::new(&Config::SMALL, MemoryModel::default())?;
            Ok(Box::new(Defective(board, defect)) as _)
        };
        let problems = Findings::of(&on(Config::SMALL), &connect).unwrap().problems;
        assert!(problems[0].starts_with(problem), "{problems:?}");
        let mut named = problems.iter().filter(|it| it.starts_with("channel"));
        assert!(named.all(|it| it.starts_with("channel 1 ")), "{problems:?}");
    }
}

#[test]
fn it_stops_at_a_kernel_of_another_configuration() {
    let config = Config {
        result_rows: 2048,
        ..Config::SMALL
    };
    let connect = || Ok(Box::new(Simulated::new(&Config::SMALL, MemoryModel::default())?) as _);
    let findings = Findings::of(&on(config), &connect).unwrap();
    assert!(!findings.identified && findings.channels.is_empty());
    assert!(findings.problems[0].contains("the device holds small"));
}
