//! Patterns on which orderings and schedules tend to go wrong.

use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab::{Options, Ordering, order};
use ilufab_support::*;

fn both_orderings(options: Options) -> [Options; 2] {
    [Ordering::Level, Ordering::Color]
        .map(|ordering| with(options, |options| options.ordering = ordering))
}

pub fn an_unsymmetric_pattern_solves_in_colours(options: Options) {
    for a in ["2 1; . 2", "2 .; 1 2"].map(|text| matrix(text, 1)) {
        assert_eq!(order::colors(a.pattern()).count(), 2);
        assert_eq!(order::levels(a.pattern()).count(), 2);
        for options in both_orderings(options) {
            assert_eq!(solved(&a, &a.times(&[1.0, 2.0]), options).0, [1.0, 2.0]);
        }
    }
}

pub fn runs_give_the_same_bits(options: Options) {
    // The large model is for back ends that use threads only above some size.
    let grid = if is_hardware(options) {
        [5, 5, 4]
    } else {
        [24, 24, 12]
    };
    let short = (chain(8), (1..=8).map(f64::from).collect());
    for (a, b) in [short, Reservoir::new(grid).system().unwrap()] {
        for options in both_orderings(options) {
            let runs = [1, 4, 4].map(|threads| {
                let options = with(options, |options| options.threads = threads);
                let order = analyse(&a, options)
                    .unwrap()
                    .arrangement()
                    .permutation()
                    .cloned();
                (order, solved(&a, &b, options).0)
            });
            assert!(runs.iter().all(|run| *run == runs[0]));
        }
    }
}

pub fn extreme_shapes_solve(options: Options) {
    let diagonal = |rows| (0..rows).map(|row| (row, row, 2.0 + f64::from(row)));
    let star = |hub: u32| {
        let spokes = (0..500)
            .filter(|&other| other != hub)
            .flat_map(|other| [(hub, other, 0.01), (other, hub, -0.02)]);
        BlockCsr::from_triplets(500, 1, diagonal(500).chain(spokes)).unwrap()
    };
    let isolated = BlockCsr::from_triplets(1000, 1, diagonal(1000)).unwrap();
    for a in [
        chain(5000),
        isolated,
        star(0),
        star(250),
        star(499),
        matrix("3 1; 1 2", 2),
    ] {
        let b = a.times(&vec![1.0; a.scalar_rows()]);
        for options in both_orderings(options) {
            let _ = solved(&a, &b, options);
        }
    }
}
