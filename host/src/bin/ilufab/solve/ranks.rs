//! `ilufab solve` under `mpirun`: each rank reads and solves its share of the rows.

use std::ops::{ControlFlow, Range};

use ilufab::distributed::mpi::datatype::PartitionMut;
use ilufab::distributed::mpi::topology::SimpleCommunicator;
use ilufab::distributed::mpi::traits::{Communicator, CommunicatorCollectives, Root};
use ilufab::distributed::{DistributedSolver, agree, mpi};
use ilufab::matrix::BlockCsr;
use ilufab::{Error, Options, Result, mtx};

use super::summary::describe;
use super::{Args, failed};
use crate::files::NamedFiles;
use crate::link::Link;
use crate::outcome::{Outcome, Style};
use crate::progress::Progress;
use crate::system::System;

/// Only rank 0 has anything to say. It says it before any rank may end, since `mpirun` stops all
/// of them at the first that fails.
pub fn run(args: &Args, files: &NamedFiles, style: Style) -> std::process::ExitCode {
    let Some(universe) = mpi::initialize() else {
        return failed(Error::Device("MPI does not start".into())).print(style);
    };
    let world = universe.world();
    let outcome = (agree(&world, files.check()).and_then(|()| read_and_solve(&world, args)))
        .unwrap_or_else(failed);
    let status = match world.rank() {
        0 => outcome.print(style),
        _ => outcome.status(),
    };
    world.barrier();
    status
}

fn read_and_solve(world: &SimpleCommunicator, args: &Args) -> Result<Outcome> {
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    if args.verify || args.report.is_some() || args.recording.vcd.is_some() || args.plan.is_some() {
        let message =
            "--plan, --verify, --report and --vcd need the whole matrix; run them without mpirun";
        return Err(Error::Unsupported(message.into()));
    }
    if args.precond_matrix.is_some() {
        let message = "--precond-matrix is for one process; run it without mpirun";
        return Err(Error::Unsupported(message.into()));
    }
    if !args.numbering.is_plain() {
        let message = "--unknowns and --extra-rows are for one process; run them without mpirun";
        return Err(Error::Unsupported(message.into()));
    }
    let options = agree(world, args.options())?;
    let progress = (rank == 0).then(|| Progress::start("solving"));
    // No rank sees the whole pattern, so none guesses a block size.
    let system = agree(world, args.system(rank, ranks, 1))?;
    let outcome = solve(world, args, options, &system, progress).unwrap_or_else(failed);
    Ok(outcome.worded_for(system.matrix.block_size()))
}

fn solve(
    world: &SimpleCommunicator,
    args: &Args,
    options: Options,
    system: &System,
    progress: Option<Progress>,
) -> Result<Outcome> {
    let (rank, ranks) = (world.rank() as usize, world.size() as usize);
    let (Some((b, x0)), 1) = (system.columns().next(), system.count()) else {
        let message = "several right-hand sides are for one process; run them without mpirun";
        return Err(Error::Unsupported(message.into()));
    };
    let matrix = &system.matrix;
    let (pattern, size) = (matrix.pattern(), matrix.block_size());
    let rows = mtx::share(pattern.rows(), rank, ranks);
    let starts = &pattern.row_starts()[rows.start..=rows.end];
    let blocks = starts[0] as usize..starts[rows.len()] as usize;
    let row_starts: Vec<_> = starts.iter().map(|start| start - starts[0]).collect();
    let columns = &pattern.columns()[blocks.clone()];
    let link = Link::new(&args.device);
    let mut solver =
        DistributedSolver::new_with(world, &row_starts, columns, size, &options, |own| {
            link.analysis(own, None, size, &options)
        })?;
    solver.factorise(&matrix.values()[scaled(&blocks, size * size)])?;
    let mut x = x0[scaled(&rows, size)].to_vec();
    let report = solver.solve_with(&b[scaled(&rows, size)], &mut x, |step| {
        progress
            .iter()
            .for_each(|bar| bar.iterating(step, options.tol));
        ControlFlow::Continue(())
    })?;

    let mut outcome = Outcome::default();
    let mut all_blocks = 0_u64;
    let sum = mpi::collective::SystemOperation::sum();
    world.all_reduce_into(&(blocks.len() as u64), &mut all_blocks, sum);
    outcome.matrix_of(
        &system.name,
        matrix.scalar_rows(),
        all_blocks as usize,
        size,
    );
    system.describe_vectors(&mut outcome);
    outcome.line(
        "ranks",
        format!("{ranks}, block-Jacobi; the times and cycles are rank 0's"),
    );
    outcome.field("ranks", ranks);
    let _ = describe(&mut outcome, &options, &[report], args.device.clock_mhz());
    if let Some(path) = &args.out {
        let write = |x: Vec<f64>| outcome.write_vectors(Some(path), x.len(), &x);
        agree(world, collect(world, matrix, &x).map_or(Ok(()), write))?;
    }
    Ok(outcome)
}

fn scaled(range: &Range<usize>, factor: usize) -> Range<usize> {
    range.start * factor..range.end * factor
}

/// The whole vector, on rank 0.
fn collect(world: &SimpleCommunicator, matrix: &BlockCsr, own: &[f64]) -> Option<Vec<f64>> {
    let (root, ranks) = (world.process_at_rank(0), world.size() as usize);
    if world.rank() != 0 {
        root.gather_varcount_into(own);
        return None;
    }
    let (counts, starts): (Vec<_>, Vec<_>) = (0..ranks)
        .map(|rank| {
            scaled(
                &mtx::share(matrix.pattern().rows(), rank, ranks),
                matrix.block_size(),
            )
        })
        .map(|rows| (rows.len() as mpi::Count, rows.start as mpi::Count))
        .unzip();
    let mut whole = vec![0.0; matrix.scalar_rows()];
    root.gather_varcount_into_root(own, &mut PartitionMut::new(&mut whole[..], counts, starts));
    Some(whole)
}
