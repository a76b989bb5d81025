//! What callers cannot reach: the portable kernels, and the promises of schedule and team.

use std::ops::ControlFlow;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::*;
use crate::options::{BackendKind, Precision};
use crate::sparse::generate::{Reservoir, laplacian};
use crate::sparse::matrix::{MAX_BLOCK_SIZE, relative_difference};

#[test]
fn portable_kernels_agree_with_the_fastest() -> Result<()> {
    for block_size in 1..=MAX_BLOCK_SIZE {
        let mut model = Reservoir::new([7, 6, 5]);
        model.block_size = block_size;
        let (a, b) = model.system()?;
        for factors in [Precision::F64, Precision::F32] {
            let mut options = Options::new(BackendKind::Cpu);
            options.factors = factors;
            let results = |kernels| -> Result<_> {
                let mut cpu = Cpu::new(a.pattern(), block_size, &options)?;
                cpu.engine.kernels = kernels;
                cpu.update(a.values())?;
                let [mut applied, mut product, mut x] = [(); 3].map(|()| vec![0.0; b.len()]);
                cpu.apply(&b, &mut applied)?;
                cpu.product(&b, &mut product)?;
                let stop = Stop {
                    residual: 0.0,
                    half_steps: 3,
                };
                cpu.iterate(&b, &mut x, stop, &mut |_, _| ControlFlow::Continue(()))?;
                Ok([applied, product, x])
            };
            let portable = results(Kernels::portable(block_size, factors))?;
            let fastest = results(Kernels::fastest(block_size, factors))?;
            for (found, expected) in portable.iter().zip(&fastest) {
                assert!(relative_difference(found, expected) < 1e-10);
            }
        }
    }
    Ok(())
}

#[test]
fn the_layers_of_a_grid_overlap() -> Result<()> {
    let (schedule, _) = Schedule::new(laplacian(&[30, 70, 20])?.pattern());
    assert!(schedule.width() >= 4, "{}", schedule.width());
    Ok(())
}

#[test]
fn each_row_runs_once_a_pass_and_after_those_that_it_needs() -> Result<()> {
    let (a, _) = Reservoir::new([15, 20, 12]).system()?;
    let pattern = a.pattern();
    for threads in [1, 2, 7] {
        let (schedule, order) = Schedule::new(pattern);
        let mut options = Options::new(BackendKind::Cpu);
        options.threads = threads;
        let mut team = Team::new(schedule, a.values().len(), &options)?;
        assert_eq!(team.threads(), threads);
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
