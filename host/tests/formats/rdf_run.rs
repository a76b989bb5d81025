//! Encoding, showing and running RDF files, and solving with one as a plan.

use ilufab::generate::Reservoir;
use ilufab::opm::{ColorOrder, Limits};
use ilufab::rdf::RdfFile;
use ilufab::{Options, Ordering, Precond};
use ilufab_support::formats::{assert_close, blocks_at, ramp, reference_apply};
use ilufab_support::{Folder, assert_says};
use proptest::collection::vec;
use proptest::prelude::*;
use serde_json::json;

use crate::backends;

proptest! {
    #![proptest_config(ProptestConfig::with_cases(24))]

    #[test]
    fn a_file_of_either_layout_applies_the_factors_of_its_matrix(
        rows in 1..30_u32,
        places in vec(any::<(u32, u32)>(), 0..70),
        ordering in prop_oneof![Just(Ordering::Level), Just(Ordering::Color)],
        precond in prop_oneof![Just(Precond::Ilu0), Just(Precond::Dilu), Just(Precond::None)],
    ) {
        let a = blocks_at(rows, places.iter().map(|place| (place.0 % rows, place.1 % rows)));
        let (mut options, limits) = (Options::default(), Limits::default());
        (options.ordering, options.precond) = (ordering, precond);
        let native = RdfFile::native(&a, None, &options).unwrap();
        let opm = RdfFile::opm(&a, ColorOrder::new(a.pattern(), ordering, &limits), limits).unwrap();
        let (folder, r) = (Folder::new(), ramp(a.scalar_rows()));
        for (file, precond) in [(native, precond), (opm, Precond::Ilu0)] {
            file.write(folder.path("A.rdf")).unwrap();
            let read = RdfFile::read(folder.path("A.rdf")).unwrap();
            prop_assert!(read == file);
            options.precond = precond;
            for backend in backends() {
                let z = read.apply(&r, &Options::new(backend)).unwrap().z;
                assert_close(&z, &reference_apply(&a, &r, options));
            }
        }
    }
}

#[test]
fn a_native_file_takes_smaller_blocks_and_refuses_larger_ones() {
    for block_size in 1..=4 {
        let mut model = Reservoir::new([3, 3, 2]);
        model.block_size = block_size;
        let (a, b) = model.system().unwrap();
        let file = RdfFile::native(&a, None, &Options::default());
        if block_size == 4 {
            return assert_says(file.unwrap_err(), &["u280-b4"]);
        }
        let options = Options::new(backends().last().unwrap());
        let z = file.unwrap().apply(&b, &options).unwrap().z;
        assert_close(&z, &reference_apply(&a, &b, options));
    }
}

fn with_model() -> Folder {
    let folder = Folder::new();
    folder.ok("generate reservoir --grid 5x4x3 -o A.mtx --rhs b.mtx");
    folder
}

#[test]
fn a_dump_counts_the_bytes_and_gives_an_order_to_reuse() {
    let folder = with_model();
    folder.ok("rdf encode A.mtx --layout opm --ordering color -o A.rdf");
    let dump = folder.ok("rdf dump A.rdf");
    let values = dump["A"]["nnzValues"].as_array().unwrap();
    let zeros = values.iter().filter(|&value| value == 0.0).count();
    let size = json!({ "name": "A.nnzValues", "bytes": 8 * values.len(), "padding": 8 * zeros });
    assert_eq!(dump["arrays"][2], size);

    folder.write("order.json", format!("\u{feff}{dump:#}"));
    folder.ok("rdf encode A.mtx --layout opm --order-from order.json -o again.rdf");
    assert!(folder.read("again.rdf") == folder.read("A.rdf"));
    let blocks = &folder.ok("rdf encode A.mtx --order-from order.json -o native.rdf")["blocks"];
    let native = folder.ok("rdf dump native.rdf");
    assert_eq!(native["fromOrder"], dump["fromOrder"]);
    assert_eq!(native["arrays"][10]["name"], "A.nnzValues");
    assert_eq!(native["arrays"][10]["bytes"], 72 * blocks.as_u64().unwrap());
}

#[test]
fn what_cannot_be_encoded_is_refused_and_nothing_is_written() {
    let folder = Folder::new();
    folder.ok("generate laplace2d --grid 3x3 -o A.mtx");
    let opm = "rdf encode A.mtx --layout opm -o A.rdf";
    assert_says(folder.refusal(opm), &["not 1x1", "native"]);
    assert_says(
        folder.refusal(&format!("{opm} --precond dilu")),
        &["only ilu0"],
    );
    for (order, cause) in [
        (r#"{"fromOrder": [0, 1, 2]}"#, "rowsPerColor"),
        (
            r#"{"fromOrder": [1, 2, 3], "rowsPerColor": [1, 1, 1]}"#,
            "from 0",
        ),
        (
            r#"{"fromOrder": [0, 1, 2], "rowsPerColor": [2, 1]}"#,
            "not a valid colouring",
        ),
        (
            r#"{"fromOrder": [0, 2, 1], "rowsPerColor": [2, 1], "limits": {"maxRows": 3}}"#,
            "maxRowsPerColor",
        ),
        (
            r#"{"fromOrder": [0, 2, 1], "rowsPerColor": [2, 1], "limits": {"maxRowsPerColor": 3}}"#,
            "colour 1 of A needs 6",
        ),
    ] {
        folder.write("order.json", order);
        let message = folder.refusal(&format!("{opm} --block-size 3 --order-from order.json"));
        assert_says(message, &[cause]);
    }
    assert!(!folder.path("A.rdf").exists());
}

#[test]
fn a_plan_serves_new_values_and_refuses_another_pattern() {
    let folder = Folder::new();
    let write = |name: &str, a| {
        let mut text = Vec::new();
        ilufab::mtx::write_matrix(&mut text, a).unwrap();
        folder.write(name, text);
    };
    let links = [(0, 1), (1, 0), (1, 2), (2, 3), (3, 0), (0, 4)];
    let (old, moved) = (
        blocks_at(5, links),
        blocks_at(5, links.map(|(a, b)| (b, a))),
    );
    let (mut new, longer) = (old.clone(), blocks_at(6, links));
    new.values_mut().iter_mut().for_each(|value| *value += 0.3);
    for (name, a) in [
        ("old", &old),
        ("new", &new),
        ("moved", &moved),
        ("longer", &longer),
    ] {
        write(name, a);
    }
    folder.ok("rdf encode old --ordering color -o plan");
    for backend in backends() {
        folder.ok(&format!(
            "solve new --backend {backend} --ordering color -o x"
        ));
        folder.ok(&format!(
            "solve new --backend {backend} --plan plan --verify -o y"
        ));
        assert!(folder.read("x") == folder.read("y"));
    }
    folder.ok("rdf encode old --layout opm -o opm");
    for (arguments, cause) in [
        ("moved --plan plan", "another pattern: block row 1"),
        ("longer --plan plan", "another pattern: it has 5"),
        ("new --plan plan --block-size 1", "another pattern"),
        ("new --plan plan --ordering level", "ordering"),
        ("new --plan opm", "native layout"),
        ("new --plan old", "not an RDF file"),
    ] {
        assert_says(
            folder.refusal(&format!("solve {arguments} --backend reference")),
            &[cause],
        );
    }
}

#[cfg(feature = "sim")]
#[test]
fn a_file_runs_on_its_own_configuration_like_its_matrix() {
    let folder = with_model();
    folder.ok("rdf encode A.mtx --config small -o A.rdf");
    // A file holds the host's factors.
    let direct = folder.ok("apply A.mtx b.mtx --config small --factorise host -o direct.mtx");
    let stored = folder.ok("rdf apply A.rdf b.mtx --verify -o stored.mtx");
    assert!(folder.read("stored.mtx") == folder.read("direct.mtx"));
    assert_eq!(stored["cycles"]["apply"], direct["cycles"]["apply"]);
    assert_eq!(stored["schedule"], "stored");
    assert_eq!(
        folder.ok("solve A.mtx --plan A.rdf --precond dilu")["schedule"],
        "stored"
    );
    for command in ["rdf apply A.rdf b.mtx", "solve A.mtx --plan A.rdf"] {
        let message = folder.refusal(&format!("{command} --config u280"));
        assert_says(message, &["\"small\", not \"u280\""]);
    }
}

#[test]
fn an_order_may_come_as_utf_16() {
    let folder = with_model();
    folder.ok("rdf encode A.mtx --layout opm --ordering color -o A.rdf");
    let text = format!("\u{feff}{}", folder.ok("rdf dump A.rdf"));
    for bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        folder.write(
            "order.json",
            text.encode_utf16().flat_map(bytes).collect::<Vec<_>>(),
        );
        folder.ok("rdf encode A.mtx --layout opm --order-from order.json -o again.rdf");
        assert!(folder.read("again.rdf") == folder.read("A.rdf"));
    }
}
