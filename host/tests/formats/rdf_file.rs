//! The bytes of RDF files: old ones, damaged ones, and ones that are sealed but wrong.

use std::path::Path;

use ilufab::generate::Reservoir;
use ilufab::hardware::{Interpreted, apply_stored};
use ilufab::matrix::BlockCsr;
use ilufab::rdf::{RdfFile, Schedule};
use ilufab::{BackendKind, Config, Options, Ordering, mtx};
use ilufab_rdf::file::{File, Layout, Native};
use ilufab_support::formats::{assert_close, ramp, reference_apply};
use ilufab_support::{Folder, assert_says};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::backends;

const NATIVE: &[u8] = include_bytes!("fixtures/v1-native.rdf");
const NINE_LANES: &[u8] = include_bytes!("fixtures/v1-nine-lanes.rdf");
const OPM: &[u8] = include_bytes!("fixtures/v1-opm.rdf");

/// The matrix of all fixtures.
fn matrix() -> BlockCsr {
    let text = include_bytes!("fixtures/v1.mtx");
    let contents = mtx::parse(&text[..], Path::new("v1.mtx")).unwrap();
    contents.to_blocks(None).unwrap()
}

fn open(bytes: &[u8]) -> ilufab::Result<RdfFile> {
    let folder = Folder::new();
    folder.write("A.rdf", bytes);
    RdfFile::read(folder.path("A.rdf"))
}

/// Puts the checksum right after a change.
fn resealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let mut crc = flate2::Crc::new();
    bytes.truncate(bytes.len() - 4);
    crc.update(&bytes);
    bytes.extend(crc.sum().to_le_bytes());
    bytes
}

fn changed(change: impl FnOnce(&mut Vec<u32>, &mut Native)) -> Vec<u8> {
    let mut file = File::read(NATIVE).unwrap();
    let Layout::Native(native) = &mut file.layout else {
        panic!("the fixture is native");
    };
    change(&mut file.from_order, native);
    file.to_bytes()
}

#[test]
fn version_1_files_open_and_run() {
    let (a, mut options) = (matrix(), Options::default());
    let r = ramp(a.scalar_rows());
    for (bytes, ordering) in [(NATIVE, Ordering::Color), (OPM, Ordering::Level)] {
        options.ordering = ordering;
        let file = open(bytes).unwrap();
        assert_eq!(file.summary().unwrap().rows, a.scalar_rows());
        for backend in backends() {
            let z = file.apply(&r, &Options::new(backend)).unwrap().z;
            assert_close(&z, &reference_apply(&a, &r, options));
        }
    }
}

#[test]
fn a_plan_for_the_nine_lanes_of_version_1_gives_the_same_bits_on_todays() {
    let mut then = Options::default();
    (
        then.config.lanes,
        then.config.result_rows,
        then.config.gathered_rows,
    ) = (9, 384, 512);
    let (a, _) = Reservoir::new([9, 8, 7]).system().unwrap();
    let larger = RdfFile::native(&a, None, &then).unwrap();
    for file in [open(NINE_LANES).unwrap(), larger] {
        let r = ramp(file.scalar_rows());
        let [before, now] = [then, Options::default()].map(|options| {
            let board = Box::new(Interpreted::new(&options.config));
            file.apply_with_transport(&r, &options, board).unwrap()
        });
        assert_eq!(
            (before.schedule, now.schedule),
            (Schedule::Stored, Schedule::Renewed)
        );
        assert_eq!(before.z, now.z);
    }
}

#[test]
fn a_version_1_file_is_still_a_plan() {
    let (a, file) = (matrix(), open(NATIVE).unwrap());
    let (mut options, b) = (file.options().unwrap(), a.times(&ramp(a.scalar_rows())));
    (options.tol, options.backend) = (1e-11, backends().last().unwrap());
    let (mut analysis, _) = file.analysis(a.pattern(), 3, &options).unwrap();
    let mut x = vec![0.0; b.len()];
    let mut solver = analysis.factorise(a.values()).unwrap();
    assert!(solver.solve(&b, &mut x).unwrap().converged);
    assert_close(&a.times(&x), &b);
}

#[test]
fn the_bytes_are_those_of_the_manual() {
    for bytes in [NATIVE, OPM] {
        assert_eq!(bytes[..12], *b"\x89RDF\r\n\x1a\n\x01\0\0\0");
        assert_eq!(bytes[12..20], (bytes.len() as u64 - 24).to_le_bytes());
        assert!(resealed(bytes.to_vec()) == bytes);
        assert!(File::read(bytes).unwrap().to_bytes() == bytes);
    }
    let rows = matrix().pattern().rows();
    assert_eq!(NATIVE[20..28], (rows as u64).to_le_bytes());
    assert!(NATIVE[28 + 4 * rows..].starts_with(b"\0\0\0\0\x04\0\0\0\0\0\0\0u280"));
    assert!(OPM[28 + 4 * rows..].starts_with(b"\x01\0\0\0\0\x08\0\0\0\x20\0\0"));
}

#[test]
fn every_cut_and_every_changed_byte_is_noticed() {
    for bytes in [NATIVE, OPM] {
        for at in 0..bytes.len() {
            assert_says(File::read(&bytes[..at]).unwrap_err(), &["cut short"]);
            let mut damaged = bytes.to_vec();
            damaged[at] ^= 1 << (at % 8);
            File::read(&damaged[..]).unwrap_err();
        }
    }
}

#[test]
fn each_fault_of_the_frame_is_named() {
    let with = |at: usize, patch: &[u8]| {
        let mut bytes = NATIVE.to_vec();
        bytes[at..][..patch.len()].copy_from_slice(patch);
        bytes
    };
    let name = 32 + 4 * matrix().pattern().rows();
    let huge = (1_u64 << 40).to_le_bytes();
    for (bytes, cause) in [
        (b"%%MatrixMarket".to_vec(), "not an RDF file"),
        ([&NATIVE[..4], &NATIVE[5..]].concat(), "copied as text"),
        (with(8, &[2]), "version 2"),
        (with(12, &[0xff; 8]), "cut short"),
        ([NATIVE, &[0]].concat(), "goes on"),
        (with(28, &[0xff]), "checksum"),
        (resealed(with(20, &huge)), "malformed"),
        (resealed(with(name, &huge)), "malformed"),
    ] {
        assert_says(open(&bytes).unwrap_err(), &["A.rdf", cause]);
    }
    let endless = std::io::repeat(0);
    assert_says(File::read(endless).unwrap_err(), &["not an RDF file"]);
}

#[test]
fn sealed_nonsense_is_refused() {
    let refusal = |change: fn(&mut Vec<u32>, &mut Native)| open(&changed(change)).unwrap_err();
    assert_says(refusal(|order, _| order[0] = order[1]), &["once"]);
    assert_says(refusal(|_, n| n.blocks.rows = u32::MAX), &["once"]);
    assert_says(refusal(|_, n| n.blocks.block = 0), &["block size"]);
    assert_says(refusal(|_, n| n.blocks.block = 2), &["one block for each"]);
    assert_says(
        refusal(|_, n| n.blocks.places[0][0].reverse()),
        &["outside"],
    );
    assert_says(refusal(|_, n| n.blocks.places[2][0][1] = 99), &["outside"]);
    assert_says(
        refusal(|_, n| n.blocks.places[2].fill([0, 0])),
        &["one place"],
    );
    assert_says(
        refusal(|_, n| n.blocks.block_diag[0] = f64::NAN),
        &["finite"],
    );
    let unknown = open(&changed(|_, native| native.config = "u999".into()));
    assert_says(unknown.unwrap().options().unwrap_err(), &["u999"]);
}

#[test]
fn a_schedule_that_does_not_suit_the_hardware_is_made_anew() {
    let board = || Box::new(Interpreted::new(&Config::U280));
    let (a, mut options) = (matrix(), Options::default());
    options.ordering = Ordering::Color;
    let schedule_of = |options: Options| {
        let folder = Folder::new();
        let file = RdfFile::native(&a, None, &options).unwrap();
        file.write(folder.path("A.rdf")).unwrap();
        match File::read(&folder.read("A.rdf")[..]).unwrap().layout {
            Layout::Native(native) => native.schedule,
            Layout::Opm { .. } => panic!("it is native"),
        }
    };
    let (mut one_lane, mut other_order) = (options, options);
    (one_lane.config, other_order.ordering) = (Config::SMALL, Ordering::Level);
    let r = ramp(a.scalar_rows());
    for (schedule, origin) in [
        (schedule_of(options), Schedule::Stored),
        (schedule_of(one_lane), Schedule::Renewed),
        (schedule_of(other_order), Schedule::Renewed),
        (b"of a later day".to_vec(), Schedule::Renewed),
    ] {
        let file = open(&changed(|_, native| native.schedule = schedule)).unwrap();
        let applied = file.apply_with_transport(&r, &options, board()).unwrap();
        assert_eq!(applied.schedule, origin);
        assert_close(&applied.z, &reference_apply(&a, &r, options));
        let analysis = file.analysis_with_transport(a.pattern(), 3, &options, board());
        assert_eq!(analysis.unwrap().1, origin);
    }
}

proptest! {
    #[test]
    fn no_sealed_change_causes_a_panic(
        bytes in prop_oneof![Just(NATIVE), Just(OPM)],
        changes in vec(any::<(usize, u8)>(), 1..4),
    ) {
        let mut bytes = bytes.to_vec();
        let body = bytes.len() - 24;
        for (at, byte) in changes {
            bytes[20 + at % body] = byte;
        }
        if let Ok(file) = open(&resealed(bytes)) {
            let r = ramp(file.scalar_rows());
            if let Ok(applied) = file.apply(&r, &Options::new(BackendKind::Reference)) {
                prop_assert!(applied.z.iter().all(|z| z.is_finite()));
            }
            if let Ok(summary) = file.summary() {
                prop_assert!(summary.arrays.iter().all(|array| array.padding <= array.bytes));
            }
        }
    }

    /// However a schedule is changed, what reaches the hardware is proved to compute the blocks.
    #[test]
    fn a_changed_schedule_is_dropped_or_still_right(changes in vec(any::<(usize, u8)>(), 1..3)) {
        let (a, options) = (matrix(), Options::default());
        let (plan, values) = ilufab::hardware::encode(a.pattern(), 3, a.values(), &options).unwrap();
        let terms = plan.validate(&Config::U280).unwrap();
        let mut native = Native::new(&Config::U280, &plan, &terms, values);
        let length = native.schedule.len();
        for (at, bit) in changes {
            native.schedule[at % length] ^= 1 << (bit % 8);
        }
        if let Some((plan, values)) = native.fit(&Config::U280) {
            let (r, mut z) = (ramp(a.scalar_rows()), ramp(a.scalar_rows()));
            let transport = Box::new(Interpreted::new(&Config::U280));
            apply_stored(&plan, &values, &options, transport, &r, &mut z).unwrap();
            assert_close(&z, &reference_apply(&a, &r, options));
        }
    }
}
