//! What callers cannot reach: the portable kernels, and the promises of schedule and team.

use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::thread;

use super::device::Cpu;
use super::kernels::Kernels;
use super::schedule::{Flow, Schedule};
use super::team::{NO_SUMS, Team};
use crate::device::backend::Backend;
use crate::device::composed::Composed;
use crate::device::reference::Reference;
use crate::device::shape::Shape;
use crate::device::threads::Threads;
use crate::error::Result;
use crate::method::run::Stop;
use crate::options::{BackendKind, Options, Precision, Precond};
use crate::sparse::generate::{Reservoir, laplacian};
use crate::sparse::matrix::{BlockCsr, MAX_BLOCK_SIZE, relative_difference};

/// An apply, a product and three steps.
fn results(mut backend: impl Backend, a: &BlockCsr, b: &[f64]) -> Result<[Vec<f64>; 3]> {
    backend.update(a.values())?;
    let [mut applied, mut product, mut x] = [(); 3].map(|()| vec![0.0; b.len()]);
    backend.apply(b, &mut applied)?;
    backend.product(b, &mut product)?;
    let stop = Stop {
        residual: 0.0,
        half_steps: 3,
    };
    backend.iterate(b, &mut x, stop, &mut |_, _| ControlFlow::Continue(()))?;
    Ok([applied, product, x])
}

#[test]
fn portable_kernels_agree_with_the_reference() -> Result<()> {
    for size in 1..=MAX_BLOCK_SIZE {
        let mut model = Reservoir::new([7, 6, 5]);
        model.block_size = size;
        let (a, b) = model.system()?;
        // The two round different blocks to `f32`.
        for (precond, factors, limit) in [
            (Precond::Ilu0, Precision::F64, 1e-10),
            (Precond::Dilu, Precision::F64, 1e-10),
            (Precond::Ilu0, Precision::F32, 1e-4),
        ] {
            let options = &Options {
                precond,
                factors,
                ..Options::new(BackendKind::Cpu)
            };
            let shape = || Shape::new(a.pattern().clone(), size);
            let mut cpu = Cpu::new(a.pattern(), size, options)?;
            cpu.engine.kernels = Kernels::portable(size, factors);
            let reference = Reference::new(a.pattern(), size, options);
            let found = results(Composed::plan(cpu, shape(), options)?, &a, &b)?;
            let expected = results(Composed::plan(reference, shape(), options)?, &a, &b)?;
            for (found, expected) in found.iter().zip(&expected) {
                let difference = relative_difference(found, expected);
                assert!(difference < limit, "{size}, {options:?}: {difference:e}");
            }
        }
    }
    Ok(())
}

#[test]
fn a_run_in_f32_follows_one_in_f64_with_every_kernel() -> Result<()> {
    for size in 1..=MAX_BLOCK_SIZE {
        let mut model = Reservoir::new([30, 30, 60 / size.pow(2) + 1]);
        model.block_size = size;
        let (a, b) = model.system()?;
        let run = |factors, kernels: fn(usize, Precision) -> Kernels| {
            let options = &Options {
                factors,
                ..Options::new(BackendKind::Cpu)
            };
            let mut cpu = Cpu::new(a.pattern(), size, options)?;
            cpu.engine.kernels = kernels(size, factors);
            let shape = Shape::new(a.pattern().clone(), size);
            results(Composed::plan(cpu, shape, options)?, &a, &b).map(|[_, _, x]| x)
        };
        let expected = run(Precision::F64, Kernels::fastest)?;
        for kernels in [Kernels::fastest, Kernels::portable] {
            let x = run(Precision::F32, kernels)?;
            assert!(x.iter().all(|&x| x == f64::from(x as f32)), "{size}");
            let difference = relative_difference(&x, &expected);
            assert!(difference < 1e-3, "{size}: {difference:e}");
        }
    }
    Ok(())
}

#[test]
fn an_apply_that_is_not_finite_leaves_its_result_alone() -> Result<()> {
    let (a, b) = Reservoir::new([9, 8, 7]).system()?;
    let options = &Options::new(BackendKind::Cpu);
    let cpu = Cpu::new(a.pattern(), 3, options)?;
    let mut backend = Composed::plan(cpu, Shape::new(a.pattern().clone(), 3), options)?;
    backend.update(a.values())?;
    let (mut z, mut expected) = (b.clone(), b.clone());
    backend.apply(&b, &mut expected)?;
    assert!(backend.apply_if_finite(&b, &mut z) && z == expected);
    for (at, value) in (0..b.len()).zip([f64::NAN, f64::INFINITY].repeat(b.len())) {
        let mut r = b.clone();
        r[at] = value;
        assert!(
            !backend.apply_if_finite(&r, &mut z) && z == expected,
            "{at}"
        );
    }
    Ok(())
}

fn team(a: &BlockCsr, threads: usize) -> Result<(Team, Vec<u32>)> {
    let (schedule, order) = Schedule::new(a.pattern())?;
    let options = &Options {
        threads,
        ..Options::new(BackendKind::Cpu)
    };
    let team = Team::new(schedule, a.values().len(), options, &Threads::new(options))?;
    assert_eq!(team.size(), threads);
    Ok((team, order))
}

#[test]
fn a_helpers_panic_reaches_the_caller_and_the_team_works_on() -> Result<()> {
    let a = laplacian(&[40, 40])?;
    let (mut team, _) = team(&a, 2)?;
    let (caller, has_panicked) = (thread::current().id(), AtomicBool::new(false));
    let panic = catch_unwind(AssertUnwindSafe(|| {
        team.run(Flow::Free, &|_| {
            if thread::current().id() != caller && !has_panicked.swap(true, Relaxed) {
                panic!("on a helper");
            }
            while !has_panicked.load(Relaxed) {
                thread::yield_now();
            }
            NO_SUMS
        })
    }));
    assert_eq!(panic.unwrap_err().downcast_ref(), Some(&"on a helper"));
    let [rows, _] = team.run(Flow::Down, &|rows| [rows.len() as f64, 0.0]);
    assert_eq!(rows, 1600.0);
    Ok(())
}

#[test]
fn the_layers_of_a_grid_overlap() -> Result<()> {
    let (schedule, _) = Schedule::new(laplacian(&[30, 70, 20])?.pattern())?;
    assert!(schedule.width() >= 4, "{}", schedule.width());
    Ok(())
}

#[test]
fn each_row_runs_once_a_pass_and_after_those_that_it_needs() -> Result<()> {
    let (a, _) = Reservoir::new([15, 20, 12]).system()?;
    let pattern = a.pattern();
    for threads in [1, 2, 7] {
        let (mut team, order) = team(&a, threads)?;
        let visits: Vec<_> = order.iter().map(|_| AtomicU32::new(0)).collect();
        let flows = [Flow::Down, Flow::Up, Flow::Free].repeat(100);
        for (pass, flow) in (1..).zip(flows) {
            let [rows, faults] = team.run(flow, &|rows| {
                let mut own = order[rows].to_vec();
                if flow == Flow::Up {
                    own.reverse();
                }
                let faulty = |&&row: &&u32| {
                    let needs = |&&other: &&u32| match flow {
                        Flow::Down => other < row,
                        Flow::Up => other > row,
                        Flow::Free => false,
                    };
                    let mut needed = pattern.row_columns(row as usize).iter().filter(needs);
                    needed.any(|&other| visits[other as usize].load(Relaxed) != pass)
                        | (visits[row as usize].fetch_add(1, Relaxed) + 1 != pass)
                };
                [own.len() as f64, own.iter().filter(faulty).count() as f64]
            });
            assert_eq!([rows, faults], [pattern.rows() as f64, 0.0]);
        }
    }
    Ok(())
}
