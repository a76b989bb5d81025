//! The real binary: exit statuses, JSON, files and interruptions.

use std::fs;
use std::process::{Command, Output};

use ilufab::mtx;
use ilufab_support::*;
use serde_json::Value;
use tempfile::TempDir;

/// A folder to run in, with a small system in it.
pub struct Desk(pub TempDir);

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        desk.write(
            "A",
            "coordinate real general\n2 2 4\n1 1 4\n1 2 1\n2 1 2\n2 2 3",
        );
        desk.write("b", "array real general\n2 1\n6\n8");
        desk
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(
            self.0.path().join(name),
            format!("%%MatrixMarket matrix {text}\n"),
        )
        .unwrap();
    }

    fn vectors(&self, name: &str) -> Vec<f64> {
        mtx::read_vectors(self.0.path().join(name), 2).unwrap()
    }

    fn files(&self) -> usize {
        self.0.path().read_dir().unwrap().count()
    }

    pub fn command(&self, line: &str) -> Command {
        ilufab(self.0.path(), line)
    }

    #[track_caller]
    pub fn run(&self, line: &str) {
        let output = self.command(line).output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Runs on the `reference` back end, expects that exit status, and gives the JSON object.
    #[track_caller]
    pub fn json(&self, line: &str, status: i32) -> Value {
        let output = self
            .command(&format!("{line} --backend reference --json"))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(status), "{output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }
}

#[test]
fn the_built_in_model_is_solved_and_verified() {
    let desk = Desk::new();
    let report = desk.json("solve", 0);
    assert_eq!(report["status"], "converged");
    assert_eq!(report["verify"]["passed"], true);
    assert!(report["true_reduction"].as_f64().unwrap() <= 1e-6);
    assert!(
        ["analyse", "factor", "pack", "solve"]
            .iter()
            .all(|step| report["seconds"][step].is_f64())
    );
    let summary = desk
        .command("solve --backend reference")
        .output()
        .unwrap()
        .stdout;
    let iterations = report["iterations"].as_f64().unwrap();
    assert!(
        String::from_utf8(summary)
            .unwrap()
            .contains(&format!("converged after {iterations} iterations"))
    );
}

#[test]
fn solve_apply_and_trsv_write_their_results() {
    let desk = Desk::new();
    desk.write("two", "array real general\n2 2\n6\n6\n4\n0");
    for (line, expected) in [
        ("solve A b", &[1.0, 2.0][..]),
        ("solve A", &[1.0, 1.0]),
        (
            "solve A b --x0 b --block-size 2 --ordering color",
            &[1.0, 2.0],
        ),
        ("apply A b --relaxation 0.5", &[0.5, 1.0]),
        ("trsv A b --lower --unit-diag", &[6.0, -4.0]),
        (
            "trsv A two --lower --transpose --alpha -2",
            &[-1.0, -4.0, -2.0, 0.0],
        ),
    ] {
        desk.json(&format!("{line} --verify -o x.gz"), 0);
        assert_close(&desk.vectors("x.gz"), expected, 1e-14);
    }
}

#[test]
fn a_generated_system_is_the_built_in_one() {
    let desk = Desk::new();
    desk.run("generate reservoir -o A.gz --rhs b");
    assert_eq!(
        desk.json("solve A.gz b", 0)["history"],
        desk.json("solve", 0)["history"]
    );
    desk.run("generate laplace3d --grid 2x3x4 -o A");
    assert_eq!(desk.json("solve A", 0)["rows"], 24);
}

#[test]
fn failures_have_their_exit_status_and_write_nothing() {
    let desk = Desk::new();
    desk.write("singular", "array real general\n2 2\n1\n1\n1\n1");
    desk.write("long", "array real general\n3 1\n1\n1\n1");
    desk.write("broken", "coordinate real general\n1 1 1\n1 1 x");
    for (line, exit, status, words) in [
        ("solve --max-iter 1", 1, "iteration_limit", "no convergence"),
        ("solve singular", 1, "numerical_error", "in row 2"),
        ("solve broken", 2, "input_error", "broken, line 3"),
        ("solve absent", 2, "input_error", "absent"),
        ("solve A long", 2, "input_error", "length 2"),
        ("solve A --block-size 7", 2, "input_error", "1 to 6"),
        ("solve A --tol -1", 2, "input_error", "tolerance"),
        ("solve A --report ./x", 2, "input_error", "named twice"),
        ("solve A --report A", 2, "input_error", "named twice"),
        ("trsv A b", 2, "input_error", "--lower"),
    ] {
        let report = desk.json(&format!("{line} -o x"), exit);
        assert_eq!(report["status"], status);
        assert!(
            report["error"].as_str().unwrap().contains(words),
            "{report}"
        );
        assert_eq!(desk.files(), 5);
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    for line in ["completions bash", "generate laplace2d -o /dev/stdout"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let Output { status, stderr, .. } =
            Desk::new().command(line).stdout(writer).output().unwrap();
        let stderr = String::from_utf8(stderr).unwrap();
        assert!(status.success() && !stderr.contains("error"), "{line}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_to_a_new_file_is_followed() {
    let desk = Desk::new();
    std::os::unix::fs::symlink("x", desk.0.path().join("link")).unwrap();
    desk.json("solve A b -o link", 0);
    assert_close(&desk.vectors("x"), &[1.0, 2.0], 1e-6);
}

#[test]
fn a_scalar_matrix_has_rows_and_a_block_matrix_block_rows() {
    let desk = Desk::new();
    desk.write("singular", "array real general\n2 2\n0\n0\n0\n0");
    for line in [
        "solve singular",
        "apply singular b",
        "trsv singular b --lower",
    ] {
        for (side, words) in [(1, "pivot in row 1"), (2, "pivot in block row 1")] {
            let report = desk.json(&format!("{line} --block-size {side}"), 1);
            assert_says(&report["error"], &[words]);
        }
    }
}

#[test]
fn the_summary_says_that_colours_cost_iterations() {
    for (ordering, says) in [("color", true), ("level", false)] {
        let line = format!("solve A --backend cpu --ordering {ordering}");
        let summary = Desk::new().command(&line).output().unwrap().stdout;
        let summary = String::from_utf8(summary).unwrap();
        assert_eq!(summary.contains("colours cost iterations"), says);
    }
}

/// Each row waits for the one before, so nearly all slots idle, and must take no room.
#[test]
fn a_long_chains_schedule_grows_with_its_blocks() {
    let folder = Folder::new();
    let [short, long] = [1000, 100_000].map(|rows| {
        folder.ok(&format!("generate laplace2d --grid {rows}x1 -o A"));
        folder.ok("rdf encode A -o plan");
        folder.read("plan").len()
    });
    assert!(long < 110 * short, "{long} bytes against {short}");
}

#[test]
fn extreme_matrices_end_without_a_false_alarm_or_an_infinity() {
    let desk = Desk::new();
    desk.write("huge", "coordinate real general\n1 1 1\n1 1 1e160");
    desk.json("solve huge --verify", 0);
    desk.write("empty", "coordinate real general\n3 3 0");
    desk.json("bench empty --precond none --seconds 0", 0);
    desk.write(
        "twice",
        "coordinate real general\n1 1 2\n1 1 1e308\n1 1 1e308",
    );
    let status = desk.command("convert twice -o x").output().unwrap().status;
    assert_eq!(status.code(), Some(2));
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_an_error() {
    let report = Desk::new().json("solve A -o /dev/full", 2);
    assert!(
        report["error"]
            .as_str()
            .unwrap()
            .starts_with("/dev/full: No space")
    );
}

#[cfg(feature = "sim")]
#[test]
fn the_report_shows_names_and_comments_as_text() {
    let folder = tempfile::tempdir().unwrap();
    let [matrix, page] = ["<i>a & b.mtx", "r.html"].map(|name| folder.path().join(name));
    let text = "%%MatrixMarket matrix coordinate real general\n% </pre><script>x()</script>\n\
                2 2 3\n1 1 2\n2 1 1\n2 2 3\n";
    std::fs::write(&matrix, text).unwrap();
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_ilufab"));
    command.arg("solve").arg(&matrix).arg("--report").arg(&page);
    assert!(command.output().unwrap().status.success());
    let page = std::fs::read_to_string(page).unwrap();
    assert!(page.contains("&lt;i&gt;a &amp; b.mtx") && page.contains("&lt;script&gt;x()"));
    assert!(!page.contains("<script") && !page.contains("<i>") && !page.contains("src="));
    assert_eq!(page.matches("<svg").count(), 7);
}
