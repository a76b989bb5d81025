//! Checks that reach into the device's buffers.

use std::ops::ControlFlow;

use super::device::Gpu;
use super::fused::FusedLoop;
use super::planner::GpuPlanner;
use super::schedule::Tile;
use crate::device::backend::Backend;
use crate::device::composed::Composed;
use crate::device::opencl::{self, DeviceKind};
use crate::device::shape::Shape;
use crate::method::run::{End, Stop};
use crate::options::{BackendKind, Options, Sweeps};
use crate::sparse::generate::Reservoir;
use crate::sparse::matrix::{BlockCsr, norm, relative_difference};

fn factorised(a: &BlockCsr, sweeps: Sweeps) -> Composed<Gpu> {
    let options = Options {
        sweeps,
        ..Options::new(BackendKind::Gpu)
    };
    let planner = GpuPlanner::new(a.pattern(), a.block_size(), &options).unwrap();
    let shape = Shape::new(a.pattern().clone(), a.block_size());
    let mut gpu = Composed::plan(planner, shape, &options).unwrap();
    gpu.update(a.values()).unwrap();
    gpu
}

/// Solves to 1e-6, and checks the true residual.
fn solved(gpu: &mut Composed<Gpu>, a: &BlockCsr, b: &[f64]) -> Vec<u64> {
    let stop = Stop {
        residual: 1e-6 * norm(b),
        half_steps: 400,
    };
    let mut x = vec![f64::NAN; b.len()];
    let run = gpu.iterate(b, &mut x, stop, &mut |_, _| ControlFlow::Continue(()));
    assert_eq!(run.unwrap().end, End::Reached);
    assert!(relative_difference(&a.times(&x), b) < 1.1e-6);
    x.into_iter().map(f64::to_bits).collect()
}

#[test]
#[ignore = "needs an OpenCL device"]
fn a_wait_that_never_ends_falls_back_to_levels() {
    // The first half is too wide for one tile, and the second half waits for it.
    let links = (0..300).map(|row| (row + 300, row, 1.0));
    let a =
        BlockCsr::from_triplets(600, 1, (0..600).map(|row| (row, row, 2.0)).chain(links)).unwrap();
    let mut gpu = factorised(&a, Sweeps::SyncFree);
    let factors = gpu.preconditioner.factors().unwrap();
    let (_, lower) = &mut factors.triangles.as_mut().unwrap().0.triangles[0];
    // As if the first work-group never ran.
    (gpu.device
        .engine
        .queue
        .write(&mut lower.tiles, &[Tile::default()]))
    .unwrap();
    solved(&mut gpu, &a, &[1.0; 600]);
    assert!(gpu.device().ends_with("after a sync-free wait timed out"));
}

/// A race shows only at full size, which only a GPU has the speed for.
#[test]
#[ignore = "needs an OpenCL device"]
fn repeated_solves_into_poisoned_buffers_give_the_same_bits() {
    let (grid, solves) = match opencl::choose(&opencl::devices().unwrap(), None)
        .unwrap()
        .kind
    {
        DeviceKind::Gpu => ([60, 220, 85], 100),
        _ => ([20, 22, 24], 2),
    };
    let (a, b) = Reservoir::new(grid).system().unwrap();
    let expected = solved(&mut factorised(&a, Sweeps::Levels), &a, &b);
    let mut gpu = factorised(&a, Sweeps::SyncFree);
    for solve in 0..solves {
        // Finite, so that no poll takes it for a missing result.
        let poison = 1e30 * f64::from(solve + 1);
        let Gpu { engine, fused, .. } = &mut gpu.device;
        let FusedLoop {
            x, r, p, v, t, z, ..
        } = fused;
        for vector in [x, r, p, v, t, z] {
            engine.fill(vector, poison).unwrap();
        }
        let factors = gpu.preconditioner.factors().unwrap();
        for (triangle, _) in &mut factors.triangles.as_mut().unwrap().0.triangles {
            engine.queue.fill(&mut triangle.blocks, poison).unwrap();
        }
        gpu.update(a.values()).unwrap();
        assert!(
            solved(&mut gpu, &a, &b) == expected,
            "solve {solve} differs"
        );
    }
    assert!(gpu.device().ends_with("sync-free sweeps"));
    println!("{solves} solves of {grid:?} agree on {}", gpu.device());
}
