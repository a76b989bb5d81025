//! The library on the simulated device. A process loads its drivers once, so each test here runs
//! again in a process of its own.

use std::ops::{ControlFlow, Range};
use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, fs, thread};

use ilufab::backend::Backend;
use ilufab::generate::Reservoir;
use ilufab::hardware::{Accelerator, Bitstream, Fpga, Interpreted, Transport, Watch};
use ilufab::krylov::Stop;
use ilufab::matrix::BlockCsr;
use ilufab::{Analysis, BackendKind, Config, ErrorKind, Options, Result};
use ilufab_rdf::card::Card;
use ilufab_rdf::xclbin::metadata_only;
use ilufab_support::{assert_refused, corpus};

use crate::rig::*;

/// Runs `test` where the loader finds the driver.
fn with_driver(test: fn()) {
    if env::var_os("OCL_ICD_VENDORS").is_some_and(|vendors| vendors == driver()) {
        return test();
    }
    let output = Command::new(env::current_exe().unwrap())
        .args([thread::current().name().unwrap(), "--exact", "--ignored"])
        .env("OCL_ICD_VENDORS", driver())
        .output()
        .unwrap();
    let log = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && log.contains("1 passed"), "{log}");
}

fn open(options: &Options) -> Result<Fpga> {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, metadata_only(&options.config, &Card::U280)).unwrap();
    Fpga::open(&Bitstream::read(&file)?, options)
}

fn solve(analysis: &mut Analysis, a: &BlockCsr, b: &[f64]) -> Vec<u64> {
    let mut x = vec![0.0; b.len()];
    let report = analysis.factorise(a.values()).unwrap().solve(b, &mut x);
    assert!(report.unwrap().converged);
    bits(&x)
}

/// For each word of each buffer, how often it was sent.
type Counts = Arc<Mutex<Vec<Vec<u32>>>>;

struct Counting(Fpga, Counts);

impl Transport for Counting {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        let mut counts = self.1.lock().unwrap();
        assert!(counts.is_empty(), "the buffers are made once");
        counts.extend(words.iter().map(|&words| vec![0; words]));
        self.0.allocate(words)
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        self.0.host()
    }

    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        for (buffer, part) in parts {
            let counts = &mut self.1.lock().unwrap()[*buffer][part.clone()];
            counts.iter_mut().for_each(|count| *count += 1);
        }
        self.0.upload(parts)
    }

    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        self.0.download(parts)
    }

    fn launch(&mut self, program_words: usize, watch: &mut Watch) -> Result<ControlFlow<()>> {
        self.0.launch(program_words, watch)
    }

    fn describe(&self) -> String {
        self.0.describe()
    }
}

/// The buffer and place of each word that a lane has before it has any values.
fn indices(a: &BlockCsr, options: &Options) -> Vec<(usize, usize)> {
    let transport = Box::new(Interpreted::new(&options.config));
    let solver = Accelerator::new(a.pattern().clone(), a.block_size(), options, transport);
    let (mut solver, mut found) = (solver.unwrap(), Vec::new());
    let buffers = solver.transport().host();
    for (buffer, words) in buffers[..options.config.sequencer_buffer()]
        .iter()
        .enumerate()
    {
        found.extend(
            (0..words.len())
                .filter(|&at| words[at] != 0)
                .map(|at| (buffer, at)),
        );
    }
    found
}

#[test]
#[ignore = "needs the OpenCL loader and the matrices in ../shared"]
fn newton_steps_have_the_bits_of_sim_and_send_the_indices_once() {
    with_driver(|| {
        let steps = [0, 1, 2].map(|step| corpus::system(&format!("spe1_newton{step}")));
        let (first, counts) = (&steps[0].0, Counts::default());
        let [on_fpga, on_sim] =
            [BackendKind::Fpga, BackendKind::Sim].map(|it| options(it, Config::U280, 1e-2));
        let transport = Box::new(Counting(open(&on_fpga).unwrap(), counts.clone()));
        let mut fpga = Analysis::with_transport(first.pattern(), 3, &on_fpga, transport).unwrap();
        let mut sim = Analysis::new(first.pattern(), 3, &on_sim).unwrap();
        for (a, b) in &steps {
            assert!(solve(&mut fpga, a, b) == solve(&mut sim, a, b));
        }

        let (counts, indices) = (counts.lock().unwrap(), indices(first, &on_fpga));
        assert!(indices.len() >= 2 * first.pattern().blocks());
        assert!(indices.iter().all(|&(buffer, at)| counts[buffer][at] == 1));
        let each_step = counts.iter().flatten().filter(|&&count| count == 3).count();
        assert!(each_step >= first.values().len());
    });
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn solvers_share_a_device_but_cannot_reprogram_it_under_each_other() {
    with_driver(|| {
        let [small, other] =
            [Config::SMALL, Config::U280].map(|it| options(BackendKind::Fpga, it, 1e-2));
        let mut solvers = [[2, 2, 2], [3, 2, 1]].map(|grid| {
            let (a, b) = Reservoir::new(grid).system().unwrap();
            let transport = Box::new(open(&small).unwrap());
            let mut analysis = Analysis::with_transport(a.pattern(), 3, &small, transport).unwrap();
            (solve(&mut analysis, &a, &b), analysis, a, b)
        });
        thread::scope(|scope| {
            for (alone, analysis, a, b) in &mut solvers {
                scope.spawn(move || assert_eq!(solve(analysis, a, b), *alone));
            }
        });
        let refusal = open(&other).err().unwrap().to_string();
        assert!(
            refusal.contains("using it with another xclbin"),
            "{refusal}"
        );
        drop(solvers);
        open(&other).unwrap();
    });
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn the_path_of_a_bitstream_brings_its_configuration() {
    with_driver(|| {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, metadata_only(&Config::SMALL, &Card::U280)).unwrap();
        let (a, b) = Reservoir::new([2, 2, 2]).system().unwrap();
        let on_fpga = options(BackendKind::Fpga, Config::U280, 1e-2);
        let mut fpga = Analysis::on_board(a.pattern(), 3, &on_fpga, file.path()).unwrap();
        let on_sim = options(BackendKind::Sim, Config::SMALL, 1e-2);
        let mut sim = Analysis::new(a.pattern(), 3, &on_sim).unwrap();
        assert_eq!(solve(&mut fpga, &a, &b), solve(&mut sim, &a, &b));
    });
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn a_card_that_timed_out_keeps_its_memory_and_is_not_used_again() {
    with_driver(|| {
        let small = options(BackendKind::Fpga, Config::SMALL, 0.0);
        let card = open(&small).unwrap().with_timeout(Duration::from_secs(5));
        // No machine simulates a thousand iterations of this in time.
        let (a, b) = Reservoir::new([30, 30, 10]).system().unwrap();
        let mut solver = Accelerator::new(a.pattern().clone(), 3, &small, Box::new(card)).unwrap();
        solver.update(a.values()).unwrap();
        let copy = solver.transport().host()[0].as_ptr();
        // SAFETY: the host's copy of a buffer, which begins with a schedule that nothing writes.
        let first_word = || unsafe { copy.read_volatile() };
        let before = first_word();

        let stop = Stop {
            residual: 0.0,
            half_steps: 2000,
        };
        let go_on = &mut |_, _| ControlFlow::Continue(());
        let run = solver.iterate(&b, &mut vec![0.0; b.len()], stop, go_on);
        assert_refused(run, ErrorKind::Device, "did not finish within");
        assert_refused(solver.update(a.values()), ErrorKind::Device, "out of use");
        assert_refused(
            solver.apply(&b, &mut b.clone()),
            ErrorKind::Device,
            "out of use",
        );
        drop(solver);
        assert!(before != 0 && first_word() == before);
    });
}
