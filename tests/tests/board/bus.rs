//! The real driver on the emitted Verilog, through cocotbext-axi: see `bus/bench.py`.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use ilufab::backend::Backend;
use ilufab::generate::Reservoir;
use ilufab::hardware::{Accelerator, Interpreted, Transport, Watch};
use ilufab::krylov::{End, Stop};
use ilufab::{BackendKind, Config, Error, Result};
use ilufab_rdf::registers::{self, CONTROL, DONE, IDLE, LOGGED, START};
use ilufab_support::ilufab;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::rig::*;

const CONFIG: Config = Config::SMALL;
/// Less than the default, which Icarus would take minutes to count.
const WATCHDOG_LIMIT: u32 = 5000;
const POLL_CYCLES: usize = 50;

struct Bench {
    process: Child,
    output: BufReader<ChildStdout>,
    copies: Vec<Vec<u64>>,
    _folder: TempDir,
}

impl Bench {
    /// On the kernel's Verilog, once `edit` has seen its top module.
    fn start(edit: impl FnOnce(String) -> String) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let written = ilufab(folder.path(), "verilog --config small -o design").output();
        assert!(written.unwrap().status.success());
        let top = folder.path().join("design/rtl/ilufab_kernel.v");
        fs::write(&top, edit(fs::read_to_string(&top).unwrap())).unwrap();
        let mut process = Command::new("python3")
            .arg(Path::new(env!("CARGO_MANIFEST_DIR")).join("bus/bench.py"))
            .args(["design/rtl", "build"])
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .current_dir(&folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        Self {
            output: BufReader::new(process.stdout.take().unwrap()),
            process,
            copies: Vec::new(),
            _folder: folder,
        }
    }

    /// A fault ends the bench, and its log becomes the error.
    fn ask(&mut self, request: Value) -> Result<Value> {
        let line = format!("{request}\n");
        let _ = self
            .process
            .stdin
            .as_ref()
            .unwrap()
            .write_all(line.as_bytes());
        let mut log = String::new();
        for line in (&mut self.output).lines().map(Result::unwrap) {
            match line.strip_prefix("ANSWER") {
                Some(answer) => return Ok(serde_json::from_str(answer).unwrap()),
                None => log += &(line + "\n"),
            }
        }
        Err(Error::Device(log))
    }

    fn write(&mut self, register: usize, value: u32) -> Result<()> {
        self.ask(json!(["write_register", register, value]))
            .map(drop)
    }

    fn read(&mut self, register: usize) -> Result<u32> {
        Ok(self
            .ask(json!(["read_register", register]))?
            .as_u64()
            .unwrap() as u32)
    }
}

impl Drop for Bench {
    /// Waiting closes its input, which ends it.
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}

impl Transport for Bench {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        self.copies = words.iter().map(|&words| vec![0; words]).collect();
        self.ask(json!(["free"]))?;
        for (buffer, words) in words.iter().enumerate() {
            let address = self.ask(json!(["allocate", CONFIG.channel_of(buffer), words]))?;
            let address = address.as_u64().unwrap();
            self.write(registers::pointer(buffer), address as u32)?;
            self.write(registers::pointer(buffer) + 4, (address >> 32) as u32)?;
        }
        self.write(registers::WATCHDOG_LIMIT, WATCHDOG_LIMIT)
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        self.copies.iter_mut().map(Vec::as_mut_slice).collect()
    }

    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        for (buffer, part) in parts {
            self.ask(json!([
                "write",
                buffer,
                part.start,
                self.copies[*buffer][part.clone()]
            ]))?;
        }
        Ok(())
    }

    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        for (buffer, part) in parts {
            let words = self.ask(json!(["read", buffer, part.start, part.len()]))?;
            let words: Vec<u64> = serde_json::from_value(words).unwrap();
            self.copies[*buffer][part.clone()].copy_from_slice(&words);
        }
        Ok(())
    }

    fn launch(&mut self, program_words: usize, watch: &mut Watch) -> Result<ControlFlow<()>> {
        self.write(registers::PROGRAM_WORDS, program_words as u32)?;
        self.write(CONTROL, START)?;
        while self.read(CONTROL)? & DONE == 0 {
            self.ask(json!(["run", POLL_CYCLES]))?;
            let logged = self.read(LOGGED)? as usize;
            if logged > 0 && watch(logged, 0).is_break() {
                self.ask(json!(["reset_when_busy"]))?;
                assert_eq!(self.read(CONTROL)?, IDLE);
                return Ok(ControlFlow::Break(()));
            }
        }
        Ok(ControlFlow::Continue(()))
    }

    fn describe(&self) -> String {
        "cocotb".into()
    }
}

/// A tiny system, factorised, and its right-hand side.
fn solver(transport: impl Transport) -> Result<(Accelerator, Vec<f64>)> {
    let (a, b) = Reservoir::new([3, 2, 2]).system()?;
    let options = options(BackendKind::Sim, CONFIG, 0.0);
    let mut solver = Accelerator::new(
        a.pattern().clone(),
        a.block_size(),
        &options,
        Box::new(transport),
    )?;
    solver.update(a.values())?;
    Ok((solver, b))
}

/// A solve cut short by a reset, then a whole solve and an apply, back to back.
fn runs(solver: &mut Accelerator, b: &[f64]) -> (End, Vec<Vec<u64>>) {
    let stop = Stop {
        residual: 1e-2 * ilufab::matrix::norm(b),
        half_steps: 20,
    };
    let (mut x, mut z) = (vec![0.0; b.len()], vec![0.0; b.len()]);
    let cut = solver.iterate(b, &mut x.clone(), stop, &mut |_, _| ControlFlow::Break(()));
    let whole = solver.iterate(b, &mut x, stop, &mut |_, _| ControlFlow::Continue(()));
    let whole = whole.unwrap();
    assert!(
        whole.end == End::Reached && whole.half_steps >= 2,
        "{whole:?}"
    );
    solver.apply(b, &mut z).unwrap();
    (
        cut.unwrap().end,
        vec![bits(&x), bits(&whole.history), bits(&z)],
    )
}

#[test]
#[ignore = "needs Icarus Verilog and cocotbext-axi"]
fn the_verilog_keeps_to_axi_through_stalls_a_reset_and_runs_back_to_back() {
    let (mut verilog, b) = solver(Bench::start(|top| top)).unwrap();
    let (cut, found) = runs(&mut verilog, &b);
    assert_eq!(cut, End::Cancelled);
    let (mut interpreter, _) = solver(Interpreted::new(&CONFIG)).unwrap();
    assert_eq!(found, runs(&mut interpreter, &b).1);

    let bench: &mut dyn std::any::Any = verilog.transport();
    let stalls = bench
        .downcast_mut::<Bench>()
        .unwrap()
        .ask(json!(["stalls"]))
        .unwrap();
    for channel in ["AR", "AW", "W", "R", "B"] {
        assert!(stalls[channel].as_u64().unwrap() > 0, "{stalls}");
    }
}

#[test]
#[ignore = "needs Icarus Verilog and cocotbext-axi"]
fn the_bench_catches_a_valid_that_drops_and_a_burst_across_4_kib() {
    let flickering =
        "reg odd = 0;\nalways @(posedge ap_clk) odd <= !odd;\nassign PIN = right & odd;";
    for (pin, width, fault, message) in [
        (
            "m_axi_gmem3_WVALID",
            1,
            flickering,
            "WVALID fell before READY",
        ),
        (
            "m_axi_gmem3_ARLEN",
            8,
            "assign PIN = 64;",
            "0x1000-(aligned_addr",
        ),
    ] {
        let plant = |top: String| {
            let joint = format!("({pin})");
            assert!(top.contains(&joint));
            (top.replace(&joint, "(right)")).replacen(
                ");\n",
                &format!(
                    ");\nwire [{width}-1:0] right;\n{}\n",
                    fault.replace("PIN", pin)
                ),
                1,
            )
        };
        let failure = solver(Bench::start(plant))
            .and_then(|(mut solver, b)| solver.apply(&b, &mut b.clone()));
        let log = failure.expect_err(pin).to_string();
        assert!(log.contains(message), "{log}");
    }
}
