//! `ilufab solve` under `mpirun`: each rank reads a run of the rows, and solves a part of the graph.

use std::ops::ControlFlow;

use ilufab::distributed::mpi::topology::SimpleCommunicator;
use ilufab::distributed::mpi::traits::{Communicator, CommunicatorCollectives};
use ilufab::distributed::{RankSolver, Share, Terms, agree, mpi};
use ilufab::{Error, Options, Result};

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
    // The solver has threads, and only this one calls MPI.
    let Some((universe, _)) = mpi::initialize_with_threading(mpi::Threading::Funneled) else {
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
    let ranks = world.size() as usize;
    let (Some((b, x0)), 1) = (system.columns().next(), system.count()) else {
        let message = "several right-hand sides are for one process; run them without mpirun";
        return Err(Error::Unsupported(message.into()));
    };
    let matrix = &system.matrix;
    let (share, size) = (Share::new(&world, matrix)?, matrix.block_size());
    let analyse = |own: &_, options: &_| Link::new(&args.device).analysis(own, None, size, options);
    let mut solver = RankSolver::new_with(world, &share.part(), size, &options, analyse)?;
    solver.factorise(&share.values)?;
    let mut x = share.pick(x0);
    let report = solver.solve_with(&share.pick(b), &mut x, Terms::default(), |step| {
        progress
            .iter()
            .for_each(|bar| bar.iterating(step, options.tol));
        ControlFlow::Continue(())
    })?;

    let mut outcome = Outcome::default();
    let mut all_blocks = 0_u64;
    let sum = mpi::collective::SystemOperation::sum();
    world.all_reduce_into(&(matrix.pattern().blocks() as u64), &mut all_blocks, sum);
    outcome.matrix_of(
        &system.name,
        matrix.scalar_rows(),
        all_blocks as usize,
        size,
    );
    system.describe_vectors(&mut outcome);
    outcome.line(
        "ranks",
        format!("{ranks}, additive Schwarz; the times and cycles are rank 0's"),
    );
    outcome.field("ranks", ranks);
    let _ = describe(&mut outcome, &options, &[report], args.device.clock_mhz());
    if let Some(path) = &args.out {
        let write = |x: Vec<f64>| outcome.write_vectors(Some(path), x.len(), &x);
        agree(world, share.collect(&world, &x).map_or(Ok(()), write))?;
    }
    Ok(outcome)
}
