//! Compiles Verilog into a shared library, once.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use ilufab_hdl::verilog::Rtl;
use tempfile::NamedTempFile;

use crate::device::pin_count;
use crate::{Error, Port};

const SHIM: &str = include_str!("shim.cpp");

/// Warnings stay fatal, so each build is also a lint.
const OPTIONS: &str = "--cc --exe --build -j 0 -O3 --prefix Vtop -o model.so -Wno-WIDTH \
    --output-split-cfuncs 2000 -CFLAGS -fPIC -LDFLAGS -shared -MAKEFLAGS OPT_FAST=-O1 shim.cpp";

/// The library for `rtl`, from `cache` if it is there.
pub fn library(rtl: &Rtl, ports: &[Port], cache: &Path) -> Result<PathBuf, Error> {
    let header = header(rtl, ports)?;
    let build = || {
        let version = run(Command::new("verilator").arg("--version"))?;
        let mut hasher = DefaultHasher::new();
        (rtl, &header, SHIM, OPTIONS, version).hash(&mut hasher);
        let name = format!("{}-{:016x}.so", rtl.top, hasher.finish());
        let path = std::path::absolute(cache.join(name))?;
        if !path.exists() {
            fs::create_dir_all(cache)?;
            let unfinished = NamedTempFile::new_in(cache)?;
            compile(rtl, &header, unfinished.path())?;
            unfinished.persist(&path)?;
        }
        Ok(path)
    };
    build().map_err(|error: io::Error| Error::Verilator(error.to_string()))
}

/// Builds in a temporary folder, since Verilator's makefile cannot work under a name with a space.
fn compile(rtl: &Rtl, header: &str, library: &Path) -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let sources = rtl.files.iter().map(|file| (&*file.name, &*file.text));
    for (name, text) in sources.chain([("shim.cpp", SHIM), ("pins.h", header)]) {
        fs::write(folder.path().join(name), text)?;
    }
    run(Command::new("verilator")
        .current_dir(&folder)
        .args(OPTIONS.split(' '))
        .args(["--top-module", &rtl.top])
        .args(rtl.files.iter().map(|file| &file.name)))?;
    fs::copy(folder.path().join("obj_dir/model.so"), library).map(drop)
}

fn run(verilator: &mut Command) -> io::Result<Vec<u8>> {
    let absent = |error| io::Error::other(format!("`verilator` does not start: {error}"));
    let output = verilator.output().map_err(absent)?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr))),
    }
}

/// What the shim needs to know of this design.
fn header(rtl: &Rtl, ports: &[Port]) -> Result<String, Error> {
    let pin = |port: &str| {
        let pin = rtl.pins.iter().find(|pin| pin.port == port);
        pin.ok_or_else(|| Error::NoPort(port.into()))
    };
    let (mut inputs, mut outputs) = (String::new(), String::new());
    for port in ports {
        let pin = pin(port.name)?;
        let (list, action) = match (port.is_input, pin.is_inverted) {
            (true, false) => (&mut inputs, "PUT"),
            (true, true) => (&mut inputs, "PUT_INVERTED"),
            (false, _) => (&mut outputs, "GET"),
        };
        *list += &format!(" {action}({}, {})", pin.name, port.offset);
    }
    let (clock, words) = (&pin("clock")?.name, pin_count(ports));
    Ok(format!(
        "#define CLOCK {clock}\n#define PIN_WORDS {words}\n\
         #define INPUTS{inputs}\n#define OUTPUTS{outputs}\n"
    ))
}
