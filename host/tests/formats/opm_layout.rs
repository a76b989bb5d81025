//! OPM's layout: the bytes of a small case, the way back, and arrays that cannot be trusted.

use ilufab::factor::IluFactors;
use ilufab::matrix::BlockCsr;
use ilufab::opm::{self, Buffers, ColorOrder, Encoder, Limits};
use ilufab::{Arrangement, ErrorKind, Ordering, Precond};
use ilufab_support::assert_says;
use ilufab_support::formats::{blocks_at, chain, encode};
use proptest::collection::vec;
use proptest::prelude::*;

fn by_levels(matrix: &BlockCsr) -> ilufab::Result<Buffers> {
    Ok(encode(matrix, Ordering::Level, Limits::default())?.1)
}

fn one_block(block: [f64; 9]) -> BlockCsr {
    BlockCsr::from_triplets(3, 3, (0..9).map(|at| (at / 3, at % 3, block[at as usize]))).unwrap()
}

proptest! {
    #[test]
    fn decoding_gives_back_the_matrix_and_its_factors(
        rows in 1..40_u32,
        places in vec(any::<(u32, u32)>(), 0..90),
        ordering in prop_oneof![Just(Ordering::Level), Just(Ordering::Color)],
        max_rows_per_color in 3..30_u32,
    ) {
        let matrix = blocks_at(rows, places.iter().map(|place| (place.0 % rows, place.1 % rows)));
        let limits = Limits { max_rows_per_color, ..Limits::default() };
        let (order, buffers) = encode(&matrix, ordering, limits).unwrap();
        let decoded = opm::decode(&buffers, &limits).unwrap();

        let permutation = Some(order.permutation().clone());
        let mut arrangement = Arrangement::with_permutation(matrix.pattern(), 3, permutation).unwrap();
        let mut factors = IluFactors::new(arrangement.pattern().clone(), 3, Precond::Ilu0).unwrap();
        let values = arrangement.values(matrix.values()).unwrap();
        factors.factorise(values).unwrap();
        prop_assert_eq!(decoded.matrix.values(), values);
        prop_assert_eq!(decoded.factors.pattern(), factors.pattern());
        for (found, expected) in decoded.factors.values().iter().zip(factors.values()) {
            prop_assert!((found - expected).abs() < 1e-14, "{found} is not {expected}");
        }
    }

    #[test]
    fn no_change_to_an_index_makes_decoding_panic(
        changes in vec((0..13_usize, any::<usize>(), prop_oneof![-2..300, any::<i32>()]), 1..4),
    ) {
        let mut buffers = by_levels(&chain(5)).unwrap();
        for (array, at, value) in changes {
            let Buffers { a, l, u, result_sizes, .. } = &mut buffers;
            let stream = [a, l, u].into_iter().nth(array % 3).unwrap();
            fn set<T>(array: &mut [T], at: usize, value: T) {
                array[at % array.len()] = value;
            }
            match array / 3 {
                0 => set(&mut stream.color_sizes, at, value),
                1 => set(&mut stream.p_indices_addr, at, value),
                2 => set(&mut stream.col_indices, at, value as i16),
                3 => set(&mut stream.nr_offsets, at, value as u8),
                _ => set(result_sizes, at, value),
            }
        }
        let limits = Limits::default();
        prop_assert_eq!(opm::decode(&buffers, &limits).is_ok(), buffers.validate(&limits).is_ok());
    }
}

#[test]
fn two_cells_give_the_arrays_worked_out_by_hand() {
    let diagonal = (0..6).map(|row| (row, row, if row == 5 { 5.0 } else { 2.0 }));
    let matrix = BlockCsr::from_triplets(6, 3, diagonal.chain([(0, 5, 1.0), (5, 0, 2.0)])).unwrap();
    let Buffers {
        result_sizes,
        a,
        l,
        u,
        block_diag,
        ..
    } = by_levels(&matrix).unwrap();
    assert_eq!(result_sizes[..6], [6, 64, 2, 96, 128, 32]);
    assert_eq!(
        a.color_sizes[8..],
        [3, 3, 6, 32, 3, 3, 6, 32, 0, 0, 0, 0, 0, 0, 0, 0]
    );
    assert_eq!(a.p_indices_addr[..8], [0, 1, 2, 3, 4, 5, 5, 5]);
    assert_eq!(a.nnz_values[..5], [2.0, 1.0, 2.0, 2.0, 0.0]);
    assert_eq!(a.col_indices[..6], [0, 5, 1, 2, 2, 2]);
    assert_eq!(a.nr_offsets[..5], [1, 0, 1, 1, 0]);
    assert_eq!(
        (l.nnz_values[0], l.col_indices[0], l.nr_offsets[0]),
        (1.0, 0, 3)
    );
    assert_eq!(u.color_sizes[8..16], [0, 3, 0, 0, 1, 3, 3, 32]);
    assert_eq!(
        (u.nnz_values[0], u.col_indices[0], u.nr_offsets[0]),
        (1.0, 2, 3)
    );
    assert_eq!(block_diag[..8], [0.0, 0.0, 0.25, 0.0, 0.0, 0.5, 0.0, 0.0]);
}

#[test]
fn a_level_is_ordered_by_its_neighbours_in_the_level_before() {
    let matrix = blocks_at(5, [(4, 0), (1, 2), (3, 0)]);
    let order = ColorOrder::new(matrix.pattern(), Ordering::Level, &Limits::default());
    assert_eq!(order.permutation().old_of_new(), [0, 1, 3, 4, 2]);
    assert_eq!(order.rows_per_color(), [2, 3]);
}

#[test]
fn an_encoder_keeps_nothing_of_earlier_values_or_failures() {
    let full = chain(6);
    let (mut thin, mut singular) = (full.clone(), full.clone());
    thin.values_mut()
        .iter_mut()
        .filter(|value| **value < -0.1)
        .for_each(|value| *value = 0.0);
    singular.values_mut()[90..].fill(0.0);
    let order = ColorOrder::new(full.pattern(), Ordering::Level, &Limits::default());
    let mut encoder = Encoder::new(full.pattern().clone(), order, Limits::default()).unwrap();
    encoder.encode(&full).unwrap();
    encoder.encode(&singular).unwrap_err();
    assert_eq!(*encoder.encode(&thin).unwrap(), by_levels(&thin).unwrap());
    assert_says(encoder.encode(&chain(7)).unwrap_err(), &["another pattern"]);
}

#[test]
fn a_pivot_without_an_inverse_is_named() {
    let scaled = |scale: f64| {
        one_block([2.0, 1.0, 0.0, 1.0, 2.0, 0.0, 0.0, 0.0, 1.0].map(|entry| entry * scale))
    };
    let singular =
        by_levels(&one_block([0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9])).unwrap_err();
    assert_eq!(singular.kind(), ErrorKind::Numerical);
    assert_says(singular, &["block row 1", "singular"]);
    by_levels(&scaled(1e-70)).unwrap();
    assert_says(
        by_levels(&scaled(1e-85)).unwrap_err(),
        &["empties the pivot of block row 1"],
    );
    assert_says(
        by_levels(&scaled(1e110)).unwrap_err(),
        &["cofactors", "block row 1"],
    );
}

#[test]
fn nan_and_infinity_are_refused_with_their_position() {
    for value in [f64::NAN, f64::INFINITY] {
        for (block, position) in [
            (0, "row 1, column 2"),
            (1, "row 1, column 5"),
            (2, "row 4, column 2"),
        ] {
            let mut matrix = chain(3);
            matrix.values_mut()[9 * block + 1] = value;
            assert_says(by_levels(&matrix).unwrap_err(), &[position]);
        }
    }
}

#[test]
fn a_missing_diagonal_block_is_inserted() {
    let identities = |blocks: &[(u32, u32)]| {
        let triplets = blocks
            .iter()
            .flat_map(|&(row, column)| (0..3).map(move |at| (3 * row + at, 3 * column + at, 1.0)));
        BlockCsr::from_triplets(6, 3, triplets).unwrap()
    };
    assert_eq!(
        by_levels(&identities(&[(0, 0), (0, 1), (1, 0)]))
            .unwrap()
            .block_diag[2],
        -1.0
    );
    assert_says(
        by_levels(&identities(&[(0, 0), (1, 0)])).unwrap_err(),
        &["structural", "block row 2"],
    );
}

#[test]
fn other_block_sizes_are_sent_to_the_native_layout() {
    let matrix = BlockCsr::from_triplets(4, 2, (0..4).map(|row| (row, row, 1.0))).unwrap();
    assert_says(by_levels(&matrix).unwrap_err(), &["not 2x2", "native"]);
}

#[test]
fn a_given_order_must_be_a_colouring() {
    let matrix = blocks_at(3, [(0, 2)]);
    let given = |order: &[u32], sizes: &[u32]| {
        ColorOrder::given(matrix.pattern(), order.into(), sizes.into())
    };
    given(&[2, 1, 0], &[2, 1]).unwrap();
    assert_says(
        given(&[1, 2, 0], &[1, 2]).unwrap_err(),
        &["block rows 1 and 3", "colour 2"],
    );
    assert_says(given(&[0, 1, 1], &[2, 1]).unwrap_err(), &["once"]);
    assert_says(given(&[0, 1], &[2]).unwrap_err(), &["3 are needed"]);
    assert_says(given(&[0, 1, 2], &[2, 2]).unwrap_err(), &["3 block rows"]);
    assert_says(given(&[0, 1, 2], &[2, 0, 1]).unwrap_err(), &["empty"]);
}

#[test]
fn arrays_that_the_kernel_would_misread_are_refused() {
    let refusal = |change: fn(&mut Buffers)| {
        let mut buffers = by_levels(&chain(3)).unwrap();
        change(&mut buffers);
        opm::decode(&buffers, &Limits::default()).unwrap_err()
    };
    assert_says(refusal(|b| b.a.color_sizes.clear()), &["no header"]);
    assert_says(
        refusal(|b| b.l.nnz_values.truncate(32)),
        &["L's nnzValues has 32"],
    );
    assert_says(
        refusal(|b| b.u.col_indices[0] = 3),
        &["colour 2 of U", "outside its list"],
    );
    assert_says(
        refusal(|b| b.a.p_indices_addr[0] = 9),
        &["beyond the matrix"],
    );
    assert_says(refusal(|b| b.a.nr_offsets[0] = 0), &["row offset"]);
    assert_says(refusal(|b| b.a.nr_offsets[1] = 9), &["row offset"]);
    assert_says(refusal(|b| b.u.p_indices_addr[0] = 3), &["own colour"]);
    assert_says(
        refusal(|b| b.l.p_indices_addr.swap(0, 1)),
        &["previous colour"],
    );
    assert_says(refusal(|b| b.l.nnz_values[0] = f64::NAN), &["NaN"]);
    assert_says(refusal(|b| b.block_diag[0] = f64::INFINITY), &["blockDiag"]);
    assert_says(refusal(|b| b.block_diag.truncate(8)), &["blockDiag"]);
    assert_says(refusal(|b| b.result_sizes[7] = 0), &["resultSizes"]);
}
