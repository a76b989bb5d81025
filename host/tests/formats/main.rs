//! Storage formats, the files of other programs, OPM's layout and RDF files.

mod commands;
mod golden;
mod npz;
mod opm_layout;
mod opm_limits;
mod parts;
mod rdf_file;
mod rdf_run;
mod samples;
mod storage;
mod systems;
mod vectors;

use ilufab::BackendKind;

/// The back ends of this build that run a file, the simulator last.
fn backends() -> impl Iterator<Item = BackendKind> {
    let sim = cfg!(feature = "sim").then_some(BackendKind::Sim);
    std::iter::once(BackendKind::Reference).chain(sim)
}
