//! Storage formats, SciPy's files, OPM's layout and RDF files.

mod commands;
mod golden;
mod npz;
mod opm_layout;
mod opm_limits;
mod rdf_file;
mod rdf_run;
mod storage;

use ilufab::BackendKind;

/// The back ends of this build that run a file, the simulator last.
fn backends() -> impl Iterator<Item = BackendKind> {
    let sim = cfg!(feature = "sim").then_some(BackendKind::Sim);
    std::iter::once(BackendKind::Reference).chain(sim)
}
