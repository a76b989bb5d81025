//! `ilufab bench`, and the script that sets it beside the peers.

use std::path::Path;
use std::process::Command;

use crate::command::Desk;

#[test]
fn each_step_is_timed_and_the_solve_is_the_real_one() {
    let desk = Desk::new();
    let report = desk.json("bench --seconds 0", 0);
    assert_eq!(report["history"], desk.json("solve", 0)["history"]);
    for step in ["factor", "apply", "product", "triangular", "iteration"] {
        for table in ["seconds", "gb_per_second"] {
            assert!(report[table][step].as_f64().unwrap() > 0.0, "{report}");
        }
    }
}

#[test]
fn a_solve_that_fails_is_no_benchmark() {
    let desk = Desk::new();
    let report = desk.json("bench --grid 6 --max-iter 1 --seconds 0", 1);
    assert_eq!(report["status"], "iteration_limit");
    assert_eq!(desk.json("bench --seconds -1", 2)["status"], "input_error");
}

#[test]
#[ignore = "needs g++, dune-istl and PETSc"]
fn the_peers_run_the_same_method() {
    let desk = Desk::new();
    desk.run("generate reservoir -o A.gz --rhs b");
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/peers/compare.py");
    let output = Command::new(script)
        .current_dir(&desk.0)
        .args(["A.gz", "b", "--seconds", "0"])
        .args(["--ilufab", env!("CARGO_BIN_EXE_ilufab")])
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let table = String::from_utf8(output.stdout).unwrap();
    let iterations = |solver: &str| -> f64 {
        let (_, cells) = table.split_once(&format!("| {solver} | ")).unwrap();
        cells.split(' ').next().unwrap().parse().unwrap()
    };
    for peer in ["dune-istl", "PETSc"] {
        let difference = iterations(peer) - iterations("ilufab ILU0");
        assert!(difference.abs() <= 1.0, "{table}");
    }
}
