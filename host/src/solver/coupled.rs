//! A run with a term or with other processes, on any back end.

use std::cell::RefCell;

use crate::device::backend::Backend;
use crate::error::{Error, Result};
use crate::method::coupling::Coupling;
use crate::method::device::Job;
use crate::method::host::Host;
use crate::method::krylov::Krylov;
use crate::method::run::Run;
use crate::method::system::System;
use crate::options::{Options, Precond};

/// Runs on the back end if that can take the term, and else on the host, around the back end's
/// apply and product. A process without rows has no back end.
pub fn iterate(
    mut backend: Option<&mut dyn Backend>,
    options: &Options,
    coupling: &mut Coupling,
    job: &mut Job,
) -> Result<Run> {
    if let Some(run) = (backend.as_mut()).and_then(|it| it.iterate_coupled(coupling, job)) {
        return run;
    }
    let (space, mut krylov) = (
        &mut Host(job.b.len()),
        Krylov::new(options, coupling.unknowns),
    );
    coupling.begin(krylov.reserve(space, job.stop).map(drop))?;
    let local = RefCell::new(Local {
        backend,
        failure: None,
    });
    let term = RefCell::new(&mut *coupling.term);
    let add_term = |x: &[f64], y: &mut [f64]| term.borrow_mut().add(1.0, |row| row, x, y);
    let mut system = System {
        space,
        operator: &mut |x: &[f64], y: &mut [f64]| {
            (local.borrow_mut()).run(y, |backend, y| backend.product(x, y));
            add_term(x, y);
            Ok(())
        },
        preconditioner: &mut |r: &[f64], z: &mut [f64]| {
            let mut is_due = has_two_stages(options);
            let between = &mut |x: &[f64], y: &mut [f64]| {
                is_due = false;
                add_term(x, y);
                Ok(())
            };
            (local.borrow_mut()).run(z, |backend, z| backend.apply_with(r, z, between));
            // Without rows, or after a failure, a process still has to keep step with the others.
            if is_due {
                add_term(r, z);
            }
            Ok(())
        },
        communicator: coupling.communicator,
    };
    let run = krylov.run(&mut system, job);
    local.into_inner().failure.map_or(run, Err)
}

/// Whether the preconditioner calls the term too, between its stages.
pub fn has_two_stages(options: &Options) -> bool {
    matches!(options.precond, Precond::Cpr | Precond::CprDilu)
}

/// A back end, and its first failure in a run.
struct Local<'a> {
    backend: Option<&'a mut dyn Backend>,
    failure: Option<Error>,
}

impl Local<'_> {
    /// A process that fails must not leave the others waiting. It goes on with NaN, which ends the
    /// run on all at the next dot product.
    fn run(
        &mut self,
        to: &mut [f64],
        run: impl FnOnce(&mut dyn Backend, &mut [f64]) -> Result<()>,
    ) {
        if let (Some(backend), None) = (&mut self.backend, &self.failure) {
            self.failure = run(*backend, to).err();
        }
        if self.failure.is_some() {
            to.fill(f64::NAN);
        }
    }
}
