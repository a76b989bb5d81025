//! A BiCGStab run as launches of bounded length, each of which goes on where the last has paused.
//!
//! OpenCL can neither see nor stop a running kernel, so that is how a board shows its progress and
//! is cancelled.

use std::ops::ControlFlow;

use ilufab_rdf::memory::PROGRAM_WORDS;
use ilufab_rdf::report::Account;

use super::driver::{Driver, LOG_WORDS};
use super::program::bicgstab::{ENDS, Leg, PAUSED};
use super::program::writer::Program;
use super::space::Workload;
use super::tally::Tally;
use crate::error::{Error, Result};
use crate::method::run::{End, Progress, Run, Stop};

/// About what an iteration takes beside its sweeps' slots, on a system of one row.
const LEAST_CYCLES: u64 = 6000;

/// Runs the `program` of one leg after another. `sweeps` are those of a half step. A cancelled run
/// counts no steps.
pub fn run(
    (driver, tally): (&mut Driver, &mut Tally),
    sweeps: &[(Account, Workload)],
    program: impl Fn(&Leg) -> Program,
    stop: Stop,
    progress: &mut Progress,
) -> Result<Run> {
    // Two half steps, and as long again for vector work and stalls.
    let cycles = LEAST_CYCLES + 4 * sweeps.iter().map(|it| it.1.slots).sum::<u64>();
    let iterations = (driver.transport.launch_cycles() / cycles) as usize;
    let mut leg = Leg {
        stop,
        iterations: iterations.clamp(1, LOG_WORDS / 4),
        carried: None,
    };
    // An estimate of a square may have been rounded to below zero.
    let norm = |square: f64| square.abs().sqrt();
    let (mut history, cancelled) = (Vec::new(), Run::new(End::Cancelled, Vec::new()));
    loop {
        let (done, most) = (history.len(), 2 * leg.iterations);
        let mut told = done;
        let program = program(&leg);
        if program.words().len() > PROGRAM_WORDS {
            let message = "the multigrid has too many levels for the hardware's program memory";
            return Err(Error::Unsupported(message.into()));
        }
        let outcome = driver.run_watched(program.words(), &mut |logged, word| {
            if logged > most {
                return ControlFlow::Continue(());
            }
            told = done + logged;
            progress(told, norm(f64::from_bits(word)))
        })?;
        let Some(mut outcome) = outcome else {
            return Ok(cancelled);
        };
        leg.carried = Some(outcome.log.split_off(most.min(outcome.log.len())));
        leg.stop.half_steps = leg.stop.half_steps.saturating_sub(most);
        tally.add(&outcome.report, sweeps);
        tally.mark_loop(&outcome.report, outcome.log.len());
        history.extend(outcome.log.into_iter().map(norm));
        let flow =
            ((1..).zip(&history).skip(told)).try_for_each(|(step, &norm)| progress(step, norm));
        match (outcome.report.code, ENDS.get(outcome.report.code)) {
            (_, Some(&end)) => return Ok(Run::new(end, history)),
            (PAUSED, _) if flow.is_break() => return Ok(cancelled),
            (PAUSED, _) => {}
            (code, _) => {
                let message = format!("the kernel halted with the unknown code {code}");
                return Err(Error::Device(message));
            }
        }
    }
}
