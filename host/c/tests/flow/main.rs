//! `flow-ilufab`, installed with this build of the C library, against stock Flow.

mod results;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use ilufab_support::{MPIRUN, built, shared};
use results::Curves;
use tempfile::TempDir;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const SPE1: &str = "decks/spe1/SPE1CASE1.DATA";
const IN_MATRIX: &str = "--matrix-add-well-contributions=true";

static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
    let prefix = Path::new(env!("CARGO_TARGET_TMPDIR")).join("flow");
    let mut install = Command::new(format!("{CRATE}/../flow/install"));
    install.args([&prefix, &built()]).env("CXXFLAGS", "-Werror");
    assert!(install.status().unwrap().success());
    prefix
});

struct Run {
    status: Option<i32>,
    said: String,
    case: PathBuf,
    _folder: TempDir,
}

impl Run {
    fn new(deck: &Path, line: &str) -> Self {
        let (folder, mut words) = (TempDir::new().unwrap(), line.split_whitespace());
        let path = std::env::var("PATH").unwrap();
        let output = Command::new(words.next().unwrap())
            .args(words)
            .args(["--output-dir=.", "--threads-per-process=1"])
            .arg(deck)
            .env("PATH", format!("{}/bin:{path}", PREFIX.display()))
            .current_dir(&folder)
            .output()
            .unwrap();
        Self {
            status: output.status.code(),
            said: String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into(),
            case: folder.path().join(deck.file_name().unwrap()),
            _folder: folder,
        }
    }

    #[track_caller]
    fn finished(deck: &Path, line: &str) -> Self {
        let run = Self::new(deck, line);
        assert_eq!(run.status, Some(0), "{line}: {}", run.said);
        run
    }

    /// The number after the last of these labels.
    #[track_caller]
    fn count(&self, label: &str) -> f64 {
        let (_, after) = self.said.rsplit_once(label).expect(label);
        after.split_whitespace().next().unwrap().parse().unwrap()
    }

    fn newton_iterations(&self) -> f64 {
        self.count("Overall Newton Iterations:")
    }

    #[track_caller]
    fn assert_agrees_with(&self, stock: &Self, title: &str) {
        let (_, account) = self.said.split_once("Linear solver: ilufab, ").unwrap();
        assert!(account.starts_with(title), "{account}");
        let curves = Curves::read(&stock.case);
        let (distance, curve) = curves.distance(&Curves::read(&self.case));
        let [ours, theirs] = [self, stock].map(Self::newton_iterations);
        println!(
            "{title}: {curve} is off by {distance:.2e}; {ours} Newton iterations for {theirs}"
        );
        assert!(distance <= 0.02 && (ours / theirs - 1.0).abs() <= 0.1);
        assert!(self.count(" Solving") >= ours && self.count(" Iterations") > 0.0);
        assert_eq!(self.count("Analysing the pattern"), 1.0);
    }
}

/// Each case has Flow's options, ours, and the title of the closing account.
fn compare(deck: &str, launcher: &str, cases: &[(&str, &str, &str)]) {
    let deck = shared(deck);
    for same in cases.chunk_by(|a, b| a.0 == b.0) {
        let stock = Run::finished(&deck, &format!("{launcher} flow {}", same[0].0));
        assert!(!stock.said.contains("Linear solver: ilufab"));
        for (flows, ours, title) in same {
            let run = Run::finished(&deck, &format!("{launcher} flow-ilufab {flows} {ours}"));
            run.assert_agrees_with(&stock, title);
        }
    }
}

fn waterflood(line: &str) -> Run {
    Run::new(&Path::new(CRATE).join("../../docs/WATERFLOOD.DATA"), line)
}

#[test]
#[ignore = "needs Flow with its headers, an OpenCL device and the decks in ../shared"]
fn spe1_agrees_with_stock_flow() {
    let recreating = "--linear-solver=cprw --cpr-reuse-setup=0";
    let cases = [
        ("", "", "bicgstab with ilu0 on cpu"),
        (IN_MATRIX, "", "bicgstab with ilu0 on cpu"),
        (
            IN_MATRIX,
            "--ilufab-backend=gpu",
            "bicgstab with ilu0 on gpu",
        ),
        (recreating, "", "bicgstab with cpr on cpu"),
        (recreating, "--ilufab-method=gmres", "gmres with cpr on cpu"),
    ];
    compare(SPE1, "", &cases);
}

#[test]
#[ignore = "needs Flow with its headers, mpirun and the decks in ../shared"]
fn spe1_agrees_on_two_ranks() {
    let cases = [
        ("", "", "bicgstab with ilu0 on cpu, rank 0 of 2"),
        (
            "",
            "--ilufab-precond=cpr",
            "bicgstab with cpr on cpu, rank 0 of 2",
        ),
    ];
    compare(SPE1, &format!("{MPIRUN} -n 2"), &cases);
}

#[test]
#[ignore = "needs Flow with its headers"]
fn flows_tolerance_and_limit_hold_and_a_failure_cuts_the_time_step() {
    let [loose, tight] = ["1e-2", "1e-6"].map(|tol| {
        let run = waterflood(&format!("flow-ilufab --linear-solver-reduction={tol}"));
        assert_eq!((run.status, run.count("Failures")), (Some(0), 0.0));
        run.count(" Iterations") / run.count(" Solving")
    });
    assert!(tight > 1.5 * loose, "{loose} and {tight}");

    let limit = tight.floor();
    let line =
        format!("flow-ilufab --linear-solver-reduction=1e-6 --linear-solver-max-iter={limit}");
    let run = waterflood(&line);
    assert!(run.count("Failures") > 0.0, "{}", run.said);
    assert!(run.said.contains("ilufab: reached the iteration limit"));
    assert!(run.said.contains("Timestep chopped"));
    assert_eq!(run.status, Some(0));
}

#[test]
#[ignore = "needs Flow with its headers"]
fn what_cannot_run_on_ilufab_is_refused() {
    let folder = TempDir::new().unwrap();
    let [later, script] = ["later", "script"].map(|name| folder.path().join(name));
    let build = "cc -shared -x c /dev/null -o stub.so -Wl,-soname,libopmsimulators.so.2024.04
        echo 'int main() {}' | cc -x c - -x none -Wl,--no-as-needed stub.so -o later
        echo '#!/bin/sh' >script; chmod +x script";
    let mut shell = Command::new("sh");
    shell.args(["-ec", build]).current_dir(&folder);
    assert!(shell.status().unwrap().success());
    let named = |flow: &Path| format!("--ilufab-flow={}", flow.display());
    for (options, status, message) in [
        (&*named(&later), 2, "is Flow 2024.04"),
        (&named(&script), 2, "would not call ilufab"),
        ("--ilufab-flow=true", 2, "would not call ilufab"),
        ("--ilufab-flow=absent", 2, "there is no program `absent`"),
        ("--ilufab-backend=tpu", 2, "`tpu` is not one of"),
        ("--ilufab-colour=red", 2, "there is no option `colour`"),
        ("--ilufab-tol", 2, "needs =VALUE"),
        ("--linear-solver=amg", 1, "no preconditioner `amg`"),
        ("--ilu-fillin-level=1", 1, "no fill-in"),
        ("--ilufab-backend=fpga", 1, "needs a bitstream"),
    ] {
        let run = waterflood(&format!("flow-ilufab {options}"));
        assert!(run.said.contains(message), "{options}: {}", run.said);
        assert!(run.status == Some(status) && !run.said.contains("chopped"));
    }

    // Without its library, the loader would start Flow all the same.
    fs::create_dir(folder.path().join("bin")).unwrap();
    let moved = folder.path().join("bin/flow-ilufab");
    fs::copy(PREFIX.join("bin/flow-ilufab"), &moved).unwrap();
    let libraries = PREFIX.join("lib/flow-ilufab");
    let run = waterflood(&format!(
        "env LD_LIBRARY_PATH={} {}",
        libraries.display(),
        moved.display()
    ));
    assert!(run.status == Some(2) && run.said.contains("preload.so"));
}

mod on_request {
    use super::*;

    const SPE9: &str = "decks/spe9/SPE9_CP.DATA";

    #[test]
    #[ignore = "takes minutes; needs Flow with its headers, OpenCL, mpirun and ../shared"]
    fn spe9_agrees_with_stock_flow() {
        let cases = [
            ("", "", "bicgstab with ilu0 on cpu"),
            ("", "--ilufab-precond=cpr", "bicgstab with cpr on cpu"),
            ("", "--ilufab-backend=gpu", "bicgstab with ilu0 on gpu"),
        ];
        compare(SPE9, "", &cases);
        let shared = [("", "", "bicgstab with ilu0 on cpu, rank 0 of 2")];
        compare(SPE9, &format!("{MPIRUN} -n 2"), &shared);
    }

    #[cfg(feature = "sim")]
    #[test]
    #[ignore = "takes minutes; needs Flow with its headers and the decks in ../shared"]
    fn spe1_runs_on_the_simulated_hardware() {
        let ours = "--ilufab-backend=sim --ilufab-config=small";
        compare(SPE1, "", &[(IN_MATRIX, ours, "bicgstab with ilu0 on sim")]);
    }
}
