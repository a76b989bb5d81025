//! What only the `gpu` back end has: two ways to run a sweep, and a choice of device.

use std::ops::ControlFlow;
use std::process::Command;

use ilufab::generate::Reservoir;
use ilufab::krylov::Stop;
use ilufab::matrix::{BlockCsr, MAX_BLOCK_SIZE, norm};
use ilufab::opencl::PinnedValues;
use ilufab::{BackendKind, ErrorKind, Options, Ordering, Precision, Precond, Sweeps};
use ilufab_support::*;
use serde_json::Value;

use crate::command::Desk;

fn compare_paths(block_size: usize, change: impl FnOnce(&mut Options)) {
    let mut model = Reservoir::new([9, 8, 14]);
    model.block_size = block_size;
    let (a, b) = model.system().unwrap();
    compare_on(&a, &b, with(Options::new(BackendKind::Gpu), change));
}

/// Both paths must match the reference, and each other in every bit.
fn compare_on(a: &BlockCsr, b: &[f64], options: Options) {
    let expected = apply(a, b, on_reference(options)).unwrap();
    let limit = if options.factors == Precision::F32 {
        1e-5
    } else {
        1e-10
    };
    let paths = [
        (Sweeps::SyncFree, "sync-free sweeps"),
        (Sweeps::Levels, "a launch per level"),
    ];
    let [sync_free, levels] = paths.map(|(sweeps, name)| {
        let options = with(options, |options| options.sweeps = sweeps);
        let z = apply(a, b, options).unwrap();
        assert_close(&z, &expected, limit);
        let (x, report) = solved(a, b, options);
        assert!(report.device.ends_with(name), "{}", report.device);
        (z, x, report.history)
    });
    assert!(sync_free == levels, "the paths differ");
}

#[test]
#[ignore = "needs an OpenCL device"]
fn the_paths_agree_at_each_block_size() {
    (1..=MAX_BLOCK_SIZE).for_each(|size| compare_paths(size, |_| {}));
}

#[test]
#[ignore = "needs an OpenCL device"]
fn the_paths_agree_for_each_preconditioner() {
    compare_paths(3, |options| options.precond = Precond::Dilu);
    compare_paths(3, |options| options.factors = Precision::F32);
    compare_paths(3, |options| options.ordering = Ordering::Color);
}

#[test]
#[ignore = "needs an OpenCL device"]
fn rows_that_fill_a_whole_warp_are_right_on_both_paths() {
    // An arrow: the first and the last row, and their columns, are full.
    let (rows, last) = (700, 699);
    let links = (1..last).flat_map(|row| [(0, row), (row, 0), (last, row), (row, last)]);
    let links = links.map(|(row, column)| (row, column, 1.0 / f64::from(row + 2 * column)));
    let diagonal = (0..rows).map(|row| (row, row, 9.0));
    let a = BlockCsr::from_triplets(rows as usize, 1, diagonal.chain(links)).unwrap();
    let b: Vec<_> = (0..rows).map(f64::from).collect();
    compare_on(&a, &b, Options::new(BackendKind::Gpu));
}

#[track_caller]
fn json(command: &mut Command, status: i32) -> Value {
    let output = command.arg("--json").output().unwrap();
    assert_eq!(output.status.code(), Some(status), "{output:?}");
    serde_json::from_slice(&output.stdout).unwrap()
}

#[test]
#[ignore = "needs an OpenCL device"]
fn the_summary_names_the_device_that_the_list_promises() {
    let desk = Desk::new();
    let list = json(&mut desk.command("devices"), 0);
    let device = &list["devices"][list["gpu_device"].as_u64().unwrap() as usize];
    let report = json(&mut desk.command("solve A b --backend gpu --verify"), 0);
    assert_eq!(report["verify"]["passed"], true);
    let [used, promised] = [&report["device"], &device["name"]].map(|it| it.as_str().unwrap());
    assert!(used.starts_with(promised), "{used}");

    let refusal = json(&mut desk.command("solve A b --backend gpu --device 99"), 3);
    assert!(
        refusal["error"]
            .as_str()
            .unwrap()
            .contains("no OpenCL device 99")
    );
}

#[test]
#[ignore = "needs an OpenCL device"]
fn bench_times_the_device_alone_and_leaves_the_matrix_whole() {
    let line = "bench --grid 6x5x4 --backend gpu --seconds 0";
    let report = json(&mut Desk::new().command(line), 0);
    assert_eq!(
        (&report["converged"], &report["restarts"]),
        (&true.into(), &0.into())
    );
    for step in ["factor", "apply", "product", "iteration"] {
        assert!(report["on_device"]["seconds"][step].as_f64().unwrap() > 0.0);
    }
    assert!(report["from_host"]["pinned"].as_f64().unwrap() > 0.0);
    assert!(report["from_buffers"].as_f64().unwrap() > 0.0);
}

#[test]
#[cfg(target_os = "linux")]
fn without_a_driver_the_list_is_empty_and_a_solve_fails() {
    let (desk, no_drivers) = (Desk::new(), tempfile::tempdir().unwrap());
    let run = |line, status| {
        let mut command = desk.command(line);
        command.env("OCL_ICD_VENDORS", no_drivers.path());
        json(command.env_remove("OCL_ICD_FILENAMES"), status)
    };
    assert_eq!(run("devices", 0)["devices"], Value::Array(Vec::new()));
    let refusal = run("solve A b --backend gpu", 3);
    assert!(
        refusal["error"]
            .as_str()
            .unwrap()
            .contains("no OpenCL device was found")
    );
}

/// Large enough for the device to confirm convergence itself.
fn large() -> (BlockCsr, Vec<f64>) {
    Reservoir::new([18, 18, 16]).system().unwrap()
}

#[test]
#[ignore = "needs an OpenCL device"]
fn the_devices_true_residual_has_twice_the_precision() {
    // At this tolerance, the rounding of a plain sum would show.
    let (a, b) = large();
    let options = with(Options::new(BackendKind::Gpu), |it| it.tol = 1e-11);
    let mut backend = ilufab::backend::new(a.pattern().clone(), 3, &options).unwrap();
    backend.update(a.values()).unwrap();
    let (mut x, mut go_on) = (vec![0.0; b.len()], |_, _| ControlFlow::Continue(()));
    let stop = Stop {
        residual: options.tol * norm(&b),
        half_steps: 1000,
    };
    backend.iterate(&b, &mut x, stop, &mut go_on).unwrap();
    let found = backend.true_residual().unwrap().unwrap() / norm(&b);
    assert_close(&[found], &[true_reduction(&a, &b, &x)], 1e-12);
}

#[test]
#[ignore = "needs an OpenCL device"]
fn the_device_holds_the_matrix_little_more_than_twice() {
    let (a, b) = large();
    let backend = ilufab::backend::new(a.pattern().clone(), 3, &Options::new(BackendKind::Gpu));
    let matrix = size_of_val(a.values()) + size_of_val(a.pattern().columns());
    let held = backend.unwrap().device_bytes().unwrap() as usize - 9 * size_of_val(&b[..]);
    assert!(
        (2.0..2.4).contains(&(held as f64 / matrix as f64)),
        "{held}"
    );
}

#[test]
#[ignore = "needs an OpenCL device"]
fn pinned_values_are_read_afresh_and_checked() {
    let (a, b) = large();
    let options = with(Options::new(BackendKind::Gpu), |it| it.tol = 1e-2);
    let mut analysis = analyse(&a, options).unwrap();
    let mut values = PinnedValues::new(a.values().to_vec(), &options).unwrap();
    for factor in [1.0, 3.0] {
        let a = scaled_matrix(&a, factor);
        values.copy_from_slice(a.values());
        let mut x = vec![0.0; b.len()];
        let report = analysis
            .factorise(&values)
            .unwrap()
            .solve(&b, &mut x)
            .unwrap();
        assert!(report.converged);
        assert_close(
            &[report.true_reduction],
            &[true_reduction(&a, &b, &x)],
            1e-12,
        );
        assert!(analysis.resume(a.values()).is_ok());
    }
    *values.last_mut().unwrap() = f64::NAN;
    assert_refused(analysis.factorise(&values), ErrorKind::Input, "NaN");
}
