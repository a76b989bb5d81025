//! The command under `mpirun`, which uses the library's distributed solver.

#![cfg(feature = "mpi")]

use std::fs::File;
use std::path::Path;
use std::process::{Command, Output};

use ilufab::distributed::mpi::traits::Communicator;
use ilufab::distributed::{DistributedSolver, mpi};
use ilufab::generate::{Reservoir, laplacian};
use ilufab::matrix::relative_difference;
use ilufab::{BackendKind, Options, mtx};
use ilufab_support::{MPIRUN, corpus};
use serde_json::Value;

fn launcher(ranks: usize) -> Command {
    let mut words = MPIRUN.split(' ');
    let mut command = Command::new(words.next().unwrap());
    command.args(words).args(["-n", &ranks.to_string()]);
    command
}

fn mpirun(ranks: usize, folder: &Path, args: &[&str]) -> Output {
    launcher(ranks)
        .args([
            env!("CARGO_BIN_EXE_ilufab"),
            "solve",
            "--json",
            "--threads",
            "1",
        ])
        .args(args)
        .current_dir(folder)
        .output()
        .unwrap()
}

/// Solves, checks the residual of the `x` that is written, and gives the one JSON object.
fn solve(ranks: usize, folder: &Path, [a, b]: [&Path; 2], backend: &str) -> Value {
    let [a_name, b_name] = [a, b].map(|path| path.to_str().unwrap());
    let args = [
        a_name,
        b_name,
        "--backend",
        backend,
        "--config",
        "small",
        "-o",
        "x.mtx",
    ];
    let output = mpirun(ranks, folder, &args);
    assert!(output.status.success(), "{output:?}");
    let a = mtx::read(a).unwrap().into_blocks(None).unwrap();
    let [b, x] =
        [b, &folder.join("x.mtx")].map(|path| mtx::read_vector(path, a.scalar_rows()).unwrap());
    assert!(relative_difference(&a.times(&x), &b) <= 1e-6);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["blocks"], a.pattern().blocks());
    report
}

fn write(folder: &Path, name: &str, text: &str) -> std::path::PathBuf {
    let path = folder.join(name);
    std::fs::write(&path, format!("%%MatrixMarket matrix {text}\n")).unwrap();
    path
}

#[test]
#[ignore = "needs mpirun and the matrices in ../shared"]
fn norne_converges_on_1_2_and_4_ranks() {
    let [a, b] = ["norne", "norne.rhs"].map(corpus::file);
    let folder = tempfile::tempdir().unwrap();
    for ranks in [1, 2, 4] {
        let report = solve(ranks, folder.path(), [&a, &b], "cpu");
        println!("{ranks} ranks: {} iterations", report["iterations"]);
        assert!(report["iterations"].as_f64().unwrap() <= 75.0);
    }
}

/// Equal runs of these rows would each hold cells from all over the grid, and few of their links.
#[test]
#[ignore = "needs mpirun"]
fn parts_follow_the_graph_and_not_the_numbering() {
    let (a, b) = Reservoir::new([12, 12, 6]).system().unwrap();
    let (rows, size) = (a.pattern().rows(), a.block_size());
    let mut order = Vec::from_iter(0..rows);
    order.sort_by_key(|row| (row % 3, *row));
    let (mut place, mut moved) = (vec![0; b.len()], b.clone());
    for at in 0..b.len() {
        let old = order[at / size] * size + at % size;
        (place[old], moved[at]) = (at as u32, b[old]);
    }
    let entries = (a.triplets()).map(|(i, j, it)| (place[i as usize], place[j as usize], it));
    let a = ilufab::matrix::BlockCsr::from_triplets(b.len(), size, entries).unwrap();
    let folder = tempfile::tempdir().unwrap();
    let [a_path, b_path] = ["a.mtx", "b.mtx"].map(|name| folder.path().join(name));
    mtx::write_matrix(&mut File::create(&a_path).unwrap(), &a).unwrap();
    mtx::write_vectors(&mut File::create(&b_path).unwrap(), moved.len(), &moved).unwrap();
    let [one, three] = [1, 3].map(|ranks| {
        let report = solve(ranks, folder.path(), [&a_path, &b_path], "cpu");
        report["iterations"].as_f64().unwrap()
    });
    assert!(three <= 1.25 * one, "{one} and {three}");
}

/// It starts itself under `mpirun`.
#[test]
#[ignore = "needs mpirun"]
fn the_library_takes_runs_of_rows_with_global_columns() {
    if std::env::var_os("OMPI_COMM_WORLD_SIZE").is_none() {
        let mut ranks = launcher(3);
        let output = (ranks.arg(std::env::current_exe().unwrap()))
            .args(["--ignored", "takes_runs_of_rows"])
            .output();
        let said = String::from_utf8(output.unwrap().stdout).unwrap();
        return assert_eq!(said.matches("1 passed").count(), 3, "{said}");
    }
    let (universe, a) = (mpi::initialize().unwrap(), laplacian(&[9, 7]).unwrap());
    let (world, whole) = (universe.world(), Vec::from_iter((0..63).map(f64::from)));
    let rows = mtx::share(63, world.rank() as usize, 3);
    let starts = &a.pattern().row_starts()[rows.start..=rows.end];
    let blocks = starts[0] as usize..starts[rows.len()] as usize;
    let starts = Vec::from_iter(starts.iter().map(|start| start - starts[0]));
    let (columns, options) = (
        &a.pattern().columns()[blocks.clone()],
        Options::new(BackendKind::Cpu),
    );
    let mut solver = DistributedSolver::new(&world, &starts, columns, 1, &options).unwrap();
    solver.factorise(&a.values()[blocks]).unwrap();
    let mut x = vec![0.0; rows.len()];
    assert!(
        solver
            .solve(&a.times(&whole)[rows.clone()], &mut x)
            .unwrap()
            .converged
    );
    assert!(relative_difference(&x, &whole[rows]) < 1e-4);
}

#[test]
#[ignore = "needs mpirun"]
fn any_back_end_serves_even_with_more_ranks_than_rows() {
    let folder = tempfile::tempdir().unwrap();
    let entries = "coordinate real symmetric\n3 3 6\n1 1 4\n2 1 -1\n2 2 5\n3 1 1\n3 2 -2\n3 3 6";
    let a = write(folder.path(), "a.mtx", entries);
    let b = write(folder.path(), "b.mtx", "array real general\n3 1\n1\n0\n0");
    for (ranks, backend) in [(2, "sim"), (4, "reference")] {
        let report = solve(ranks, folder.path(), [&a, &b], backend);
        assert!(report["ranks"] == ranks && report["iterations"].as_f64() > Some(0.5));
    }
}

#[test]
#[ignore = "needs mpirun"]
fn the_coupling_adds_no_rounding_to_the_true_residual() {
    let folder = tempfile::tempdir().unwrap();
    let entries = "coordinate real general\n2 2 3\n1 1 1\n2 1 0.1\n2 2 1";
    write(folder.path(), "a.mtx", entries);
    // In plain `f64`, 0.1 times 10 is 1, and `x = (10, 0)` leaves no residual.
    write(folder.path(), "b.mtx", "array real general\n2 1\n10\n1");
    write(folder.path(), "x0.mtx", "array real general\n2 1\n10\n0");
    let line = "a.mtx b.mtx --x0 x0.mtx --max-iter 0 --backend cpu";
    let output = mpirun(2, folder.path(), &line.split(' ').collect::<Vec<_>>());
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(report["status"], "iteration_limit");
}

#[test]
#[ignore = "needs mpirun"]
fn a_failure_on_one_rank_ends_all_with_one_message() {
    let folder = tempfile::tempdir().unwrap();
    let diagonal =
        |last| format!("coordinate real general\n4 4 5\n1 1 1\n2 2 1\n3 3 1\n1 4 1\n4 4 {last}");
    write(folder.path(), "singular.mtx", &diagonal("0"));
    write(folder.path(), "tiny.mtx", &diagonal("6e-309"));
    write(folder.path(), "sound.mtx", &diagonal("1"));
    write(
        folder.path(),
        "b.mtx",
        "array real general\n4 1\n0\n0\n0\n1.9",
    );
    for (args, status, message) in [
        (
            &["singular.mtx"][..],
            1,
            "rank 2: numerical zero pivot in row 4",
        ),
        // The factors are finite, so this one fails within the loop.
        (&["tiny.mtx", "b.mtx"], 1, "the iteration overflowed"),
        (&["absent.mtx"], 2, "absent.mtx"),
        (&["sound.mtx", "--verify"], 2, "--verify"),
        (&["sound.mtx", "--extra-rows", "1"], 2, "--extra-rows"),
        (&["sound.mtx", "sound.mtx"], 2, "several right-hand sides"),
        (&["x.mtx"], 2, "named twice"),
    ] {
        let output = mpirun(
            3,
            folder.path(),
            &[args, &["--backend", "cpu", "-o", "x.mtx"]].concat(),
        );
        let errors = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(status), "{errors}");
        assert!(
            errors.matches("error:").count() == 1 && errors.contains(message),
            "{errors}"
        );
        assert!(!folder.path().join("x.mtx").exists());
    }
}

#[test]
#[ignore = "needs mpirun"]
fn gmres_needs_a_step_for_each_unknown_on_more_ranks_than_rows() {
    let folder = tempfile::tempdir().unwrap();
    let entries = "coordinate real symmetric\n3 3 6\n1 1 4\n2 1 -1\n2 2 5\n3 1 1\n3 2 -2\n3 3 6";
    write(folder.path(), "a.mtx", entries);
    let line = ["a.mtx", "--backend", "cpu", "--method", "gmres"];
    let report: Value = serde_json::from_slice(&mpirun(4, folder.path(), &line).stdout).unwrap();
    assert!(
        report["converged"] == true && report["iterations"] == 3.0,
        "{report}"
    );
}
