//! Generates the simulators from the design's syntax tree.

mod emit;
mod flatten;
mod limb;
mod memory;
mod plan;
mod program;
mod specimen;
mod word;

use std::error::Error;
use std::path::PathBuf;
use std::{env, fs, process, thread};

use ilufab_hdl::netlist::Netlist;
use ilufab_hdl::prelude::Block;
use ilufab_rdf::Config;

use crate::program::Program;

/// The graph walks recurse once for each operation on a path through the design.
const STACK_BYTES: usize = 256 << 20;

type Failure = Box<dyn Error + Send + Sync>;

fn main() {
    println!("cargo::rerun-if-changed=build");
    let worker = thread::Builder::new().stack_size(STACK_BYTES);
    let worker = worker.spawn(generate_all).expect("a thread can start");
    if let Err(error) = worker.join().expect("the generator does not panic") {
        eprintln!("{error}");
        process::exit(1);
    }
}

fn generate_all() -> Result<(), Failure> {
    let kernel = |config: Config| (config.name, ilufab_hdl::kernel(&config));
    generate("kernels.rs", Config::KNOWN.iter().copied().map(kernel))?;
    generate("specimens.rs", specimen::all())
}

/// Writes a file that defines `DESIGNS`, a table of names and designs.
fn generate(
    file: &str,
    blocks: impl IntoIterator<Item = (&'static str, Box<dyn Block>)>,
) -> Result<(), Failure> {
    let (mut program, mut table) = (Program::default(), String::new());
    for (name, block) in blocks {
        let design = program.design(&Netlist::of(&*block, name)?);
        table += &format!("({name:?}, {design}),\n");
    }
    let functions = program.code;
    let code = format!("{functions}pub static DESIGNS: &[(&str, Design)] = &[\n{table}];\n");
    Ok(fs::write(
        PathBuf::from(env::var("OUT_DIR")?).join(file),
        code,
    )?)
}
