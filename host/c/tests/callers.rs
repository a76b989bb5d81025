//! Programs in C and C++, built against an installed copy of the library.

use std::fs;
use std::path::Path;
use std::process::Command;

use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab_support::{MPIRUN, built, corpus};
use tempfile::TempDir;

const CRATE: &str = env!("CARGO_MANIFEST_DIR");
const VALGRIND: &str = "valgrind -q --error-exitcode=9 --leak-check=full";

/// A folder with the library installed in it.
struct Prefix(TempDir);

impl Prefix {
    fn new() -> Self {
        let prefix = Self(TempDir::new().unwrap());
        prefix.shell(r#""$CRATE/install" "$BUILT" ."#);
        prefix
    }

    /// Runs a command line in the folder, and returns its output.
    #[track_caller]
    fn shell(&self, line: &str) -> String {
        let output = Command::new("sh")
            .args(["-ec", line])
            .current_dir(&self.0)
            .env("CRATE", CRATE)
            .env("BUILT", built())
            .env("PKG_CONFIG_PATH", self.0.path().join("lib/pkgconfig"))
            .env("LD_LIBRARY_PATH", self.0.path().join("lib"))
            .output()
            .unwrap();
        let text = String::from_utf8_lossy(&output.stdout).into_owned();
        let errors = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{line}\n{text}{errors}");
        print!("{text}");
        text
    }

    fn compile(&self, compiler: &str, source: &str, packages: &str) {
        self.shell(&format!(
            r#"{compiler} -Wall -Wextra -Werror -pedantic "$CRATE/tests/callers/{source}" \
               -o caller $(pkg-config --cflags --libs {packages})"#
        ));
    }

    /// Writes what `system.h` reads.
    fn write(&self, name: &str, a: &BlockCsr, b: &[f64]) {
        let pattern = a.pattern();
        let sizes = [pattern.rows() as u32, a.block_size() as u32];
        let indices = [&sizes, pattern.row_starts(), pattern.columns()].concat();
        let values = a.values().iter().chain(b).flat_map(|it| it.to_ne_bytes());
        let bytes = indices.iter().flat_map(|it| it.to_ne_bytes()).chain(values);
        fs::write(self.0.path().join(name), bytes.collect::<Vec<_>>()).unwrap();
    }

    fn fetch(&self, name: &str) {
        let (a, b) = corpus::system(name);
        self.write(name, &a, &b);
    }
}

#[test]
fn the_header_matches_the_source() {
    let folder = Path::new(CRATE);
    let generated = Path::new(env!("CARGO_TARGET_TMPDIR")).join("ilufab.h");
    cbindgen::Builder::new()
        .with_config(cbindgen::Config::from_file(folder.join("cbindgen.toml")).unwrap())
        .with_src(folder.join("src/lib.rs"))
        .generate()
        .unwrap()
        .write_to_file(&generated);
    assert!(
        fs::read(&generated).ok() == fs::read(folder.join("include/ilufab.h")).ok(),
        "include/ilufab.h is out of date; copy {} over it",
        generated.display()
    );
}

#[test]
#[ignore = "needs a C compiler, pkg-config and valgrind"]
fn wells_callbacks_and_bad_arguments() {
    let prefix = Prefix::new();
    prefix.compile("cc -std=c99", "cases.c", "ilufab");
    prefix.shell(&format!("{VALGRIND} ./caller"));
}

#[test]
#[ignore = "needs a C compiler, pkg-config, valgrind and the matrices in ../shared"]
fn one_analysis_serves_three_newton_steps_under_valgrind() {
    let prefix = Prefix::new();
    prefix.compile("cc -std=c99", "newton.c", "ilufab");
    let steps = ["spe1_newton0", "spe1_newton1", "spe1_newton2"];
    steps.iter().for_each(|name| prefix.fetch(name));
    for backend in ["reference", "cpu"] {
        let printed = prefix.shell(&format!(
            "{VALGRIND} ./caller {backend} {}",
            steps.join(" ")
        ));
        assert_eq!(printed.lines().count(), 3);
    }
}

#[test]
#[ignore = "needs a C compiler, pkg-config and valgrind"]
fn settings_a_second_matrix_and_kept_factors() {
    let prefix = Prefix::new();
    prefix.compile("cc -std=c99", "settings.c", "ilufab");
    prefix.shell(&format!("{VALGRIND} ./caller"));
}

#[test]
#[ignore = "needs a C compiler, pkg-config and valgrind"]
fn cpr_with_the_callers_weights_and_well_equations() {
    let prefix = Prefix::new();
    prefix.compile("cc -std=c99", "cpr.c", "ilufab");
    prefix.shell(&format!("{VALGRIND} ./caller"));
}

#[test]
#[ignore = "needs a C compiler, pkg-config and an OpenCL device"]
fn a_child_works_with_its_parents_solver_or_says_why_not() {
    let prefix = Prefix::new();
    prefix.compile("cc -std=c99", "fork.c", "ilufab");
    // Large enough for the true residual to use threads too.
    let (a, b) = Reservoir::new([24, 24, 12]).system().unwrap();
    assert!(a.values().len() > 1 << 18);
    prefix.write("model", &a, &b);
    let simulated = cfg!(feature = "sim").then_some("sim");
    for backend in ["reference", "cpu"].into_iter().chain(simulated) {
        assert_eq!(
            prefix.shell(&format!("./caller {backend} model")),
            "the same bits\n"
        );
    }
    let refusals = prefix.shell("./caller gpu model");
    assert_eq!(refusals.matches("OpenCL cannot cross a fork").count(), 2);
}

#[test]
#[ignore = "needs a C compiler, pkg-config, OpenCL's headers and an OpenCL device"]
fn a_callers_own_opencl_buffers() {
    let prefix = Prefix::new();
    prefix.compile("cc -std=c99", "buffers.c", "ilufab OpenCL");
    let (a, b) = Reservoir::new([8, 7, 6]).system().unwrap();
    prefix.write("model", &a, &b);
    prefix.shell("./caller model");
}

/// They are compiled against the release's own headers, and `dune.cpp` against today's too.
#[test]
#[ignore = "needs git, C and C++ compilers, pkg-config, dune-istl and the matrices in ../shared"]
fn the_releases_callers_run_with_this_library() {
    let prefix = Prefix::new();
    ["spe1_newton0", "spe1_newton1", "spe9"]
        .iter()
        .for_each(|name| prefix.fetch(name));
    prefix.shell(
        r#""$CRATE/../../tests/unpack-release" . host/c
        old=host/c/tests/callers link="-Llib -l:libilufab.so.0.1"
        cc -Ihost/c/include $old/cases.c $link && ./a.out || exit
        cc -Ihost/c/include $old/newton.c $link && ./a.out cpu spe1_newton0 spe1_newton1 || exit
        cc -Iinclude $old/cases.c $link && ./a.out || exit
        for headers in host/c/include include; do
            c++ -std=c++17 -I$headers $old/dune.cpp $link $(pkg-config --cflags --libs dune-common)
            ./a.out spe9
        done"#,
    );
}

#[test]
#[ignore = "needs a C++ compiler, pkg-config, dune-istl and the matrices in ../shared"]
fn gmres_and_a_second_matrix_take_the_iterations_of_dunes_own() {
    let prefix = Prefix::new();
    prefix.compile("c++ -std=c++17", "dune_settings.cpp", "ilufab dune-common");
    prefix.fetch("spe1_newton0");
    prefix.shell("./caller spe1_newton0");
}

#[test]
#[ignore = "needs a C compiler and CMake"]
fn cmake_finds_the_shared_and_the_static_library() {
    let prefix = Prefix::new();
    let (a, b) = Reservoir::new([4, 4, 3]).system().unwrap();
    prefix.write("model", &a, &b);
    prefix.shell(r#"cmake -S "$CRATE/tests/callers" -B build -DCMAKE_PREFIX_PATH="$PWD""#);
    prefix.shell("cmake --build build");
    let backend = if cfg!(feature = "sim") { "sim" } else { "cpu" };
    let shared = prefix.shell(&format!("build/shared {backend} model"));
    assert_eq!(
        shared,
        prefix.shell(&format!("rm -r lib; build/static {backend} model"))
    );
}

#[test]
#[ignore = "needs a C++ compiler, pkg-config, dune-istl and the matrices in ../shared"]
fn dune_needs_the_same_iterations_on_spe9_as_with_its_own_ilu() {
    let prefix = Prefix::new();
    prefix.compile("c++ -std=c++17", "dune.cpp", "ilufab dune-common");
    prefix.fetch("spe9");
    prefix.shell("./caller spe9");
}

#[test]
#[ignore = "needs C and C++ compilers, pkg-config, dune-istl and mpirun"]
fn dunes_owner_and_overlap_rows_on_the_callers_communicator() {
    let prefix = Prefix::new();
    prefix.shell(
        "cc -std=c99 -Wall -Wextra -Werror -pedantic -fsyntax-only include/ilufab/mpi.h \
         $(pkg-config --cflags ilufab mpi)",
    );
    prefix.compile("c++ -std=c++17", "dune_ranks.cpp", "ilufab dune-common mpi");
    let said = prefix.shell(&format!("{MPIRUN} -n 4 ./caller"));
    assert_eq!(said.matches("solved, and then refused").count(), 3);
}
