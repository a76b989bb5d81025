//! Storage formats, SciPy's files, OPM's layout and RDF files.

mod commands;
mod golden;
mod npz;
mod opm_layout;
mod opm_limits;
mod rdf_file;
mod rdf_run;
mod storage;
mod support;
