//! Systems as other programs hand them over: no block size, unknowns by equation, wells as rows.

use ilufab::generate::Reservoir;
use ilufab::matrix::{BlockCsr, Coo};
use ilufab::mtx;
use ilufab_support::*;
use serde_json::Value;

/// A system in scalars, whose file states no block size.
#[derive(Clone)]
pub struct Saved {
    entries: Vec<(u32, u32, f64)>,
    b: Vec<f64>,
}

impl Saved {
    /// Written by rows, as for [`matrix`].
    pub fn small(text: &str, b: &[f64]) -> Self {
        let (entries, b) = (matrix(text, 1).triplets().collect(), b.into());
        Self { entries, b }
    }

    fn without_zeros((a, b): &(BlockCsr, Vec<f64>)) -> Self {
        let (entries, b) = (a.triplets().filter(|it| it.2 != 0.0).collect(), b.clone());
        Self { entries, b }
    }

    fn by_equation(&self, side: u32, wells: u32) -> Self {
        let cells = (self.b.len() as u32 - wells) / side;
        let place = |at: u32| match at < cells * side {
            true => at % side * cells + at / side,
            false => at,
        };
        let mut moved = self.clone();
        for (row, column, _) in &mut moved.entries {
            (*row, *column) = (place(*row), place(*column));
        }
        (0..)
            .zip(&self.b)
            .for_each(|(at, &b)| moved.b[place(at) as usize] = b);
        moved
    }

    /// Each well is tied to three cells, at a hundredth of their own largest coefficients.
    fn with_wells(&self, side: u32, wells: u32) -> Self {
        let (mut more, rows) = (self.clone(), self.b.len() as u32);
        for (well, perforation) in (0..wells).flat_map(|well| [0, 1, 2].map(|it| (well, it))) {
            let cell = (3 * well + perforation) * (rows / side) / (3 * wells);
            let within = |at: u32| at / side == cell;
            let own = self
                .entries
                .iter()
                .filter(|it| within(it.0) && within(it.1));
            let &(row, column, value) = own.max_by(|a, b| a.2.abs().total_cmp(&b.2.abs())).unwrap();
            let (well, link) = (rows + well, value / 100.0);
            more.entries.extend([
                (row, well, -link),
                (well, column, -link),
                (well, well, link),
                (row, column, link),
            ]);
        }
        more.b.resize((rows + wells) as usize, 0.0);
        more
    }

    /// In a new folder, as `A` and `b`.
    pub fn folder(&self) -> Folder {
        let (folder, rows) = (Folder::new(), self.b.len());
        let (mut a, mut b) = (Vec::new(), Vec::new());
        mtx::write_coo(&mut a, &Coo::new(rows, rows, self.entries.clone()).unwrap()).unwrap();
        mtx::write_vectors(&mut b, rows, &self.b).unwrap();
        folder.write("A", a);
        folder.write("b", b);
        folder
    }

    /// Solves with these options, and checks `x` in the caller's order.
    #[track_caller]
    fn solve(&self, folder: &Folder, options: &str) -> (Vec<f64>, Value) {
        let report = folder.ok(format!("solve A b --backend cpu -o x {options}").trim_end());
        let x = mtx::read_vector(folder.path("x"), self.b.len()).unwrap();
        let a = BlockCsr::from_triplets(x.len(), 1, self.entries.clone()).unwrap();
        assert_solves(&a, &self.b, &x, 1e-6);
        (x, report)
    }
}

/// The exit status of a command, and all that it prints.
pub fn said(folder: &Folder, line: &str) -> (i32, String) {
    let output = ilufab(&folder.path(""), line).output().unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    (output.status.code().unwrap(), text)
}

/// The options that a command advises.
#[track_caller]
fn advice(folder: &Folder, line: &str, status: i32) -> String {
    let (found, text) = said(folder, line);
    assert_eq!(found, status, "{text}");
    let (_, options) = text.split_once(": try ").expect(&text);
    options.lines().next().unwrap().into()
}

#[test]
fn solve_and_bench_take_the_block_size_that_shows_and_the_others_give_a_hint() {
    let system = Saved::small("0 2 1; 1 0 3; 1 1 1", &[7.0, 10.0, 6.0]);
    let folder = system.folder();
    let (x, report) = system.solve(&folder, "");
    assert_close(&x, &[1.0, 2.0, 3.0], 1e-14);
    assert!(report["block_size"] == 3 && report["block_size_detected"] == true);
    for line in ["solve A b", "bench A b --seconds 0"] {
        let (_, text) = said(&folder, &format!("{line} --backend cpu"));
        assert_says(text, &["block size  3, as the pattern shows", "converged"]);
    }
    for (line, status) in [
        ("solve A b --block-size 1 --backend cpu", 1),
        ("apply A b --backend cpu", 1),
        ("apply A b --precond none --backend cpu", 0),
        ("trsv A b --lower --unit-diag --backend cpu", 0),
        ("rdf encode A -o plan", 1),
        ("convert A --to bsr -o A.npz", 0),
        ("info A", 0),
    ] {
        assert_eq!(advice(&folder, line, status), "--block-size 3", "{line}");
    }
}

#[test]
fn a_guess_loses_no_solve() {
    // The block cancels to the noise at which it counts as singular. The scalar pivots are exact.
    let system = Saved::small("1 1; 1 1.0000000000000002", &[1.0, 1.0]);
    let folder = system.folder();
    assert_eq!(said(&folder, "solve A b --block-size 2 --backend cpu").0, 1);
    assert_eq!(system.solve(&folder, "").1["block_size"], 1);

    let system = Saved::small("4 1; 1 3", &[6.0, 7.0]);
    let folder = system.folder();
    folder.ok("rdf encode A -o plan");
    assert_eq!(system.solve(&folder, "--plan plan").1["block_size"], 1);
}

#[cfg(feature = "sim")]
#[test]
fn no_block_size_is_guessed_that_the_hardware_refuses() {
    let folder = Saved::small("9 1 1 1; 1 9 1 1; 1 1 9 1; 1 1 1 9", &[1.0; 4]).folder();
    assert_eq!(folder.ok("solve A b --config small")["block_size"], 1);
}

#[test]
fn unknowns_by_equation_come_back_in_the_callers_order() {
    let text = ". . 2 -1; . . -1 2; 2 -1 . .; -1 2 . .";
    let system = Saved::small(text, &[0.0, 6.0, -1.0, 5.0]);
    let (folder, options) = (system.folder(), "--block-size 2 --unknowns by-equation");
    for (line, status) in [
        ("solve A b --backend cpu", 1),
        ("solve A b --backend cpu --block-size 2", 1),
        ("info A", 0),
    ] {
        assert_eq!(advice(&folder, line, status), options, "{line}");
    }
    for options in [
        options,
        "--unknowns by-equation --precond-matrix A --verify",
    ] {
        assert_close(
            &system.solve(&folder, options).0,
            &[1.0, 3.0, 2.0, 4.0],
            1e-14,
        );
    }
    folder.ok(&format!("apply A b --backend cpu -o z {options}"));
    let z = mtx::read_vector(folder.path("z"), 4).unwrap();
    assert_close(&z, &[1.0, 3.0, 2.0, 4.0], 1e-14);
    folder.write(
        "x0",
        "%%MatrixMarket matrix array real general\n4 1\n1\n3\n2\n4\n",
    );
    let from_x = folder.ok(&format!("solve A b --backend cpu --x0 x0 {options}"));
    assert_eq!(from_x["iterations"], 0.0);
    assert_says(folder.refusal("solve --unknowns by-equation"), &["<A>"]);
}

#[test]
fn well_equations_may_follow_the_cells() {
    let system = Saved::small("0 2 .; 2 0 -1; . -1 2", &[4.0, -1.0, 4.0]);
    let (folder, options) = (system.folder(), "--block-size 2 --extra-rows 1");
    assert_eq!(advice(&folder, "solve A b --block-size 2", 2), options);
    assert_eq!(advice(&folder, "info A --block-size 2", 0), options);
    let (x, report) = system.solve(&folder, options);
    assert_close(&x, &[1.0, 2.0, 3.0], 1e-14);
    assert_eq!(report["rows"], 3);
    for rows in ["2", "3", "18446744073709551615"] {
        let refusal = folder.refusal(&format!("solve A --block-size 2 --extra-rows {rows}"));
        assert_says(refusal, &["3 rows are not whole blocks of 2"]);
    }
}

#[test]
fn a_scalar_stencil_shows_no_layout() {
    let folder = Folder::new();
    for grid in [
        "laplace2d --grid 6x7",
        "laplace3d --grid 6x6x2",
        "laplace3d --grid 5x4x3",
    ] {
        folder.ok(&format!("generate {grid} -o A"));
        assert_eq!(folder.ok("info A")["layout"], Value::Null, "{grid}");
    }
}

/// Saved in each way, a system solves about as fast as the clean one, with the options of `info`.
fn solves_however_it_is_saved(clean: &(BlockCsr, Vec<f64>)) {
    let cpu = ilufab::Options::new(ilufab::BackendKind::Cpu);
    let limit = 1.3 * solved(&clean.0, &clean.1, cpu).1.iterations;
    let (plain, side) = (Saved::without_zeros(clean), clean.0.block_size() as u32);
    let with_wells = plain.with_wells(side, 5);
    for (system, option) in [
        (plain.by_equation(side, 0), "--unknowns by-equation"),
        (
            with_wells.by_equation(side, 5),
            "by-equation --extra-rows 5",
        ),
        (with_wells, "--extra-rows"),
        (plain, ""),
    ] {
        let folder = system.folder();
        let options = match option {
            "" => String::new(),
            _ => advice(&folder, "info A", 0),
        };
        assert_says(&options, &[option]);
        if !option.is_empty() {
            let failure = "solve A b --backend cpu --max-iter 1";
            assert_eq!(advice(&folder, failure, 1), options);
        }
        let report = system.solve(&folder, &options).1;
        let iterations = report["iterations"].as_f64().unwrap();
        println!("{iterations} iterations, of at most {limit:.1}, with `{options}`");
        assert!(iterations <= limit && report["block_size"] == side);
    }
}

#[test]
fn a_generated_model_solves_however_it_is_saved() {
    for block_size in [2, 3, 4] {
        let mut model = Reservoir::new([6, 5, 4]);
        model.block_size = block_size;
        solves_however_it_is_saved(&model.system().unwrap());
    }
}

#[test]
#[ignore = "needs the matrices in ../shared"]
fn norne_spe9_and_spe1_solve_however_they_are_saved() {
    for name in ["spe1_newton1", "spe9", "norne"] {
        println!("{name}");
        solves_however_it_is_saved(&corpus::system(name));
    }
}
