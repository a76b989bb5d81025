//! `--backend fpga` and `--vcd`, as a user types them.

use std::fs;
use std::path::Path;
use std::process::Command;

use ilufab::Config;
use ilufab_rdf::card::Card;
use ilufab_rdf::xclbin::metadata_only;
use ilufab_support::{corpus, ilufab};
use serde_json::Value;
use tempfile::TempDir;

use crate::rig::*;

const SOLVE: &str = "solve A.mtx --backend fpga --xclbin small.xclbin";

/// A folder with a tiny matrix, its right-hand side, and two xclbins.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        let header = "%%MatrixMarket matrix";
        desk.write(
            "A.mtx",
            format!("{header} coordinate real general\n2 2 4\n1 1 4\n1 2 1\n2 1 2\n2 2 3\n"),
        );
        desk.write("b.mtx", format!("{header} array real general\n2 1\n6\n8\n"));
        for config in [Config::SMALL, Config::U280] {
            desk.write(
                &format!("{}.xclbin", config.name),
                metadata_only(&config, &Card::U280),
            );
        }
        desk
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.0.path().join(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    /// Replaces text in `small.xclbin` by other text of the same length.
    fn tamper(&self, old: &str, new: &str) {
        let mut file = self.read("small.xclbin");
        let at = file.windows(old.len()).position(|it| it == old.as_bytes());
        file[at.expect(old)..][..old.len()].copy_from_slice(new.as_bytes());
        self.write("small.xclbin", file);
    }

    /// The command, with no OpenCL driver but those that `vendors` names.
    fn on(&self, vendors: &Path, line: &str) -> Command {
        let mut command = ilufab(self.0.path(), line);
        command
            .env("OCL_ICD_VENDORS", vendors)
            .env_remove("OCL_ICD_FILENAMES");
        command
    }

    fn simulated(&self, line: &str) -> Command {
        self.on(&driver(), line)
    }

    /// On Xilinx's runtime, whose no-op shim stands for a card and computes nothing.
    fn xilinx(&self, line: &str) -> Command {
        let files = Command::new("dpkg")
            .args(["-L", "libxrt1"])
            .output()
            .unwrap();
        let files = String::from_utf8(files.stdout).unwrap();
        let shim = files.lines().find(|it| it.ends_with("libxrt_noop.so.2"));
        let libraries = Path::new(shim.expect("libxrt1 is installed"))
            .parent()
            .unwrap();
        // It looks for its shims in $XILINX_XRT/lib.
        let mut link = Command::new("ln");
        assert!(
            link.arg("-sfn")
                .arg(libraries)
                .arg(self.0.path().join("lib"))
                .status()
                .unwrap()
                .success()
        );
        let mut command = self.on(&libraries.join("libxilinxopencl.so.2"), line);
        command
            .env("XILINX_XRT", self.0.path())
            .env("XCL_EMULATION_MODE", "noop");
        command
    }
}

#[track_caller]
fn json(command: &mut Command) -> Value {
    let output = command.arg("--json").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[track_caller]
fn refused(mut command: Command, status: i32, message: &str) {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(message), "{said}");
}

#[test]
fn a_missing_runtime_or_bitstream_is_a_device_error_that_says_what_to_do() {
    let desk = Desk::new();
    let run = |line: &str| desk.on(desk.0.path(), line);
    let with = |xclbin: &str| run(&SOLVE.replace("small.xclbin", xclbin));
    refused(run(SOLVE), 3, "install XRT");
    refused(run("solve A.mtx --backend fpga"), 3, "--xclbin");
    refused(with("absent.xclbin"), 3, "`ilufab package`");
    refused(with("A.mtx"), 3, "A.mtx: not an xclbin");
    refused(
        with("small.xclbin --config u280"),
        3,
        "holds the configuration small, not u280",
    );
    refused(
        with("small.xclbin --device 4"),
        3,
        "no OpenCL accelerator 4",
    );
    refused(
        run("solve A.mtx --xclbin small.xclbin"),
        2,
        "--xclbin needs --backend fpga",
    );
    desk.tamper("\"patience\"", "\"paTience\"");
    refused(run(SOLVE), 3, "another version");
}

#[test]
fn a_waveform_replaces_the_old_one_only_if_a_simulation_ran() {
    let desk = Desk::new();
    let run = |line: &str| ilufab(desk.0.path(), &format!("{line} --config small --vcd w.vcd"));
    desk.write("w.vcd", "old");
    refused(run("apply absent.mtx b.mtx"), 2, "absent.mtx");
    refused(
        run("apply A.mtx b.mtx --backend cpu"),
        2,
        "--vcd needs --backend sim",
    );
    assert_eq!(desk.read("w.vcd"), b"old");

    let cycles = json(&mut run("apply A.mtx b.mtx"))["cycles"]["total"].as_u64();
    let text = String::from_utf8(desk.read("w.vcd")).unwrap();
    assert!(text.contains("$scope module memory_3 $end"));
    let end = text.lines().rev().find_map(|line| line.strip_prefix('#'));
    assert!(end.unwrap().parse::<u64>().unwrap() > 10 * cycles.unwrap());
}

#[test]
#[ignore = "needs the OpenCL loader and the matrices in ../shared"]
fn spe9_through_loader_and_driver_has_the_bits_of_sim() {
    let desk = Desk::new();
    json(&mut ilufab(desk.0.path(), "package -o project"));
    let solve = |options: &str| {
        let mut command = desk.simulated(&format!("solve --tol 1e-2 {options}"));
        json(command.args([corpus::file("spe9"), corpus::file("spe9.rhs")]))
    };
    let fpga = solve("--backend fpga --xclbin project/simulated-no-bitstream.xclbin -o fpga.mtx");
    let sim = solve("--backend sim -o sim.mtx");
    assert_eq!(
        fpga["device"],
        "u280 on OpenCL device 0, ilufab simulated card"
    );
    assert_eq!(fpga["converged"], true);
    assert_eq!(fpga["iterations"], sim["iterations"]);
    assert!(desk.read("fpga.mtx") == desk.read("sim.mtx"));
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn every_command_with_a_back_end_runs_on_the_device() {
    let desk = Desk::new();
    json(&mut desk.simulated("rdf encode A.mtx --layout native --config small -o A.rdf"));
    for line in [
        "solve A.mtx --verify",
        "solve A.mtx --plan A.rdf",
        "apply A.mtx b.mtx --verify",
        "trsv A.mtx b.mtx --upper --verify",
        "rdf apply A.rdf b.mtx",
        "bench A.mtx --seconds 0",
    ] {
        let found =
            json(&mut desk.simulated(&format!("{line} --backend fpga --xclbin small.xclbin")));
        assert!(found["device"].as_str().unwrap().contains("simulated card"));
        assert!(found["cycles"]["total"].as_u64().unwrap() > 0, "{line}");
    }
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn the_driver_passes_arguments_where_the_xclbin_says() {
    let desk = Desk::new();
    json(&mut desk.simulated(SOLVE));
    // The first lane's second pointer now goes to a register that is not there.
    desk.tamper("offset=\"0x28\"", "offset=\"0xF0\"");
    refused(desk.simulated(SOLVE), 3, "AXI error response");
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn a_launch_that_takes_too_long_is_given_up() {
    let line = "solve --backend fpga --xclbin u280.xclbin --timeout 1e-9";
    refused(Desk::new().simulated(line), 3, "did not finish within");
}

#[test]
#[ignore = "needs the OpenCL loader and Debian's libxrt1"]
fn xilinxs_runtime_takes_every_call_and_its_silence_is_reported() {
    let desk = Desk::new();
    let devices = json(&mut desk.xilinx("devices"));
    assert_eq!(devices["devices"][0]["platform"], "Xilinx");
    for xclbin in ["small.xclbin", "u280.xclbin"] {
        let command = desk.xilinx(&SOLVE.replace("small.xclbin", xclbin));
        refused(command, 3, "error: the device gave no valid answer");
    }
    // It does check: here the host's 4 bytes meet an argument of 8.
    desk.tamper("hostSize=\"0x4\"", "hostSize=\"0x8\"");
    refused(desk.xilinx(SOLVE), 3, "CL_INVALID_ARG_SIZE");
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn times_are_projected_at_the_xclbins_clock() {
    let desk = Desk::new();
    let mut file = desk.read("small.xclbin");
    let at = file.windows(8).position(|it| it == b"DATA_CLK").unwrap() - 8;
    file[at..at + 2].copy_from_slice(&10u16.to_le_bytes());
    desk.write("small.xclbin", file);
    let cycles = json(&mut desk.simulated(SOLVE))["cycles"]["total"].as_f64();
    let said = String::from_utf8(desk.simulated(SOLVE).output().unwrap().stdout).unwrap();
    let line = format!(
        "{:.0} us on a board, at the xclbin's 10 MHz",
        cycles.unwrap() / 10.0
    );
    assert!(said.contains(&line), "{said}");
}

#[test]
#[ignore = "needs the OpenCL loader"]
fn the_selftest_passes_and_writes_the_devices_memory_for_sim() {
    let desk = Desk::new();
    let found = json(&mut desk.simulated("selftest --xclbin small.xclbin -o memory.json"));
    assert_eq!(found["solves"].as_array().unwrap().len(), 3);
    let memory: Value = serde_json::from_slice(&desk.read("memory.json")).unwrap();
    let model = ilufab_sim::MemoryModel::default();
    for (name, truth) in [
        ("bytes_per_cycle", model.bytes_per_cycle),
        ("read_latency", model.read_latency),
        ("write_latency", model.write_latency),
    ] {
        assert!(memory[name].as_u64().unwrap().abs_diff(truth) <= truth / 10);
    }
    json(&mut desk.simulated("solve A.mtx --config small --memory memory.json --verify"));
}

#[test]
fn a_memory_file_sets_the_simulators_timing_and_a_bad_one_is_refused() {
    let desk = Desk::new();
    let run = |text: &str, more: &str| {
        desk.write("m.json", text);
        let line = format!("apply A.mtx b.mtx --config small --memory m.json{more}");
        ilufab(desk.0.path(), &line)
    };
    let cycles = |text| json(&mut run(text, ""))["cycles"]["total"].as_u64();
    assert!(cycles(r#"{"read_latency": 300}"#) > cycles("{}"));
    refused(run(r#"{"bytes_per_cycle": 0}"#, ""), 2, "from 1 to");
    refused(run(r#"{"latency": 9}"#, ""), 2, "m.json: unknown field");
    refused(
        run("{}", " --backend cpu"),
        2,
        "--memory needs --backend sim",
    );
}
