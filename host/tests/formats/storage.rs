//! Each format keeps the matrix and its product, and refuses to swell.

use ilufab::formats::{Bsr, Coo, Csr, Dia, Ell, EllWidth, Hyb, IndexBase, Info, Sparse};
use ilufab::generate::{Reservoir, laplacian};
use ilufab::matrix::BlockCsr;
use ilufab_support::assert_says;
use ilufab_support::formats::{any_matrix, coo, exactly};
use proptest::prelude::*;

fn ramp(length: usize) -> Vec<f64> {
    (1..=length).map(|at| at as f64).collect()
}

fn plain_product(matrix: &Coo) -> Vec<f64> {
    let mut y = vec![0.0; matrix.rows()];
    for &(row, column, value) in matrix.entries() {
        y[row as usize] += value * f64::from(column + 1);
    }
    y
}

#[track_caller]
fn assert_keeps(format: &impl Sparse<f64>, matrix: &Coo) {
    assert_eq!(exactly(format), exactly(matrix));
    assert_eq!(
        format.times(&ramp(matrix.columns())).unwrap(),
        plain_product(matrix)
    );
}

fn rows_of_lengths(lengths: &[u32]) -> Coo {
    let entries = (0..)
        .zip(lengths)
        .flat_map(|(row, &length)| (0..length).map(move |column| (row, column, 1.0)));
    coo(
        lengths.len(),
        *lengths.iter().max().unwrap() as usize,
        entries,
    )
}

fn triplets(matrix: &BlockCsr) -> Coo {
    coo(
        matrix.scalar_rows(),
        matrix.scalar_rows(),
        matrix.triplets(),
    )
}

proptest! {
    #[test]
    fn scalar_formats_round_trip_and_keep_the_product(matrix in any_matrix()) {
        assert_keeps(&matrix.to_coo(), &matrix);
        assert_keeps(&Csr::from_coo(&matrix), &matrix);
        assert_keeps(&Dia::from_coo(&matrix, Dia::MAX_FILL).unwrap(), &matrix);
        let eager = EllWidth::Optimal { relative_speed: 3.0, breakeven: 0 };
        for width in [EllWidth::Auto, EllWidth::OPTIMAL, eager, EllWidth::User(0), EllWidth::User(1)] {
            assert_keeps(&Hyb::from_coo(&matrix, width).unwrap(), &matrix);
        }
        let info = Info::new(&matrix, 1, EllWidth::Auto).unwrap();
        match Ell::from_coo(&matrix) {
            Ok(ell) => assert_keeps(&ell, &matrix),
            Err(_) => prop_assert!(info.row_lengths.max * info.rows > 2 * info.entries),
        }
    }

    #[test]
    fn blocks_round_trip_and_keep_the_product(matrix in any_matrix(), height in 1..5_usize, width in 1..5_usize) {
        let (rows, columns) = (matrix.rows().next_multiple_of(height), matrix.columns().next_multiple_of(width));
        let matrix = coo(rows, columns, matrix.entries().iter().copied());
        let bsr = Bsr::from_coo(&matrix, (height, width)).unwrap();
        prop_assert_eq!(bsr.times(&ramp(columns)).unwrap(), plain_product(&matrix));
        prop_assert_eq!(&Bsr::from_coo(&bsr.to_coo(), (height, width)).unwrap(), &bsr);
        let but_zeros = |entries: Vec<(u32, u32, u64)>| -> Vec<_> { entries.into_iter().filter(|entry| entry.2 != 0).collect() };
        prop_assert_eq!(but_zeros(exactly(&bsr).1), but_zeros(exactly(&matrix).1));
    }

    #[test]
    fn single_precision_keeps_the_product_in_half_the_bytes_of_values(matrix in any_matrix()) {
        let single = Hyb::from_coo(&matrix.to_f32().unwrap(), EllWidth::Auto).unwrap();
        let x: Vec<f32> = ramp(matrix.columns()).iter().map(|&value| value as f32).collect();
        let y: Vec<f64> = single.times(&x).unwrap().into_iter().map(f64::from).collect();
        prop_assert_eq!(y, plain_product(&matrix));
        prop_assert_eq!(single.bytes(), 8 * single.ell().values().len() + 12 * single.rest().entries().len());
    }

    #[test]
    fn info_foretells_the_bytes_of_each_format(matrix in any_matrix()) {
        let info = Info::new(&matrix, 1, EllWidth::Auto).unwrap();
        let side = info.likely_block_size;
        prop_assert_eq!(info.bytes.bsr, Bsr::from_coo(&matrix, (side, side)).unwrap().bytes());
        prop_assert_eq!(info.bytes.dia, Dia::from_coo(&matrix, Dia::MAX_FILL).unwrap().bytes());
        prop_assert_eq!(info.bytes.hyb, Hyb::from_coo(&matrix, EllWidth::Auto).unwrap().bytes());
        let ell = (!info.refused.contains(&"ell")).then_some(info.bytes.ell);
        prop_assert_eq!(ell, Ell::from_coo(&matrix).ok().map(|ell| ell.bytes()));
    }
}

#[test]
fn ell_is_column_major_and_the_rest_is_in_row_order() {
    let matrix = coo(
        3,
        4,
        [
            (2, 3, 6.0),
            (0, 3, 3.0),
            (0, 0, 1.0),
            (0, 1, 2.0),
            (2, 0, 4.0),
            (2, 2, 5.0),
        ],
    );
    let hyb = Hyb::from_coo(&matrix, EllWidth::Auto).unwrap();
    assert_eq!(hyb.ell().columns(), [0, -1, 0, 1, -1, 2]);
    assert_eq!(hyb.ell().values(), [1.0, 0.0, 4.0, 2.0, 0.0, 5.0]);
    assert_eq!(hyb.rest().entries(), [(0, 3, 3.0), (2, 3, 6.0)]);
}

#[test]
fn each_rule_gives_its_ell_width() {
    let matrix = rows_of_lengths(&[1, 1, 1, 2, 4, 5]);
    let width = |rule| Hyb::from_coo(&matrix, rule).map(|hyb| hyb.ell().width());
    let optimal = |relative_speed, breakeven| {
        width(EllWidth::Optimal {
            relative_speed,
            breakeven,
        })
        .unwrap()
    };
    assert_eq!(width(EllWidth::Auto).unwrap(), 3);
    assert_eq!(width(EllWidth::Max).unwrap(), 5);
    assert_eq!(width(EllWidth::User(5)).unwrap(), 5);
    assert_says(
        width(EllWidth::User(6)).unwrap_err(),
        &["width of 6", "limit of 5"],
    );
    // Two rows are longer than 2 and 3, which is not fewer than 6 / 3.
    assert_eq!(
        [
            optimal(3.0, 0),
            optimal(2.9, 0),
            optimal(3.0, 3),
            optimal(3.0, 4)
        ],
        [4, 2, 2, 1]
    );
    assert_eq!(width(EllWidth::OPTIMAL).unwrap(), 0);
}

#[test]
fn hyb_with_an_empty_ell_part_keeps_its_shape() {
    let matrix = coo(2, 3, [(0, 0, 1.0), (0, 2, 2.0), (1, 1, 3.0)]);
    let hyb = Hyb::from_coo(&matrix, EllWidth::User(0)).unwrap();
    assert_eq!((hyb.shape(), hyb.rest().entries().len()), ((2, 3), 3));
    assert_keeps(&hyb, &matrix);
}

#[test]
fn one_full_row_is_refused_by_ell_and_taken_by_hyb() {
    let matrix = coo(65_536, 65_536, (0..65_536).map(|column| (0, column, 1.0)));
    assert_says(
        Ell::from_coo(&matrix).unwrap_err(),
        &["width of 65536", "limit of 2"],
    );
    assert_keeps(&Hyb::from_coo(&matrix, EllWidth::Auto).unwrap(), &matrix);
    let info = Info::new(&matrix, 1, EllWidth::Auto).unwrap();
    assert_eq!(
        (info.bytes.ell, info.refused),
        (12 << 32, vec!["ell", "dia"])
    );
}

#[test]
fn an_anti_diagonal_is_refused_by_dia_unless_overridden() {
    let matrix = coo(1000, 1000, (0..1000).map(|row| (row, 999 - row, 1.0)));
    assert_says(
        Dia::from_coo(&matrix, Dia::MAX_FILL).unwrap_err(),
        &["1000.0 values", "fill ratio"],
    );
    assert_keeps(&Dia::from_coo(&matrix, 1000.0).unwrap(), &matrix);
}

#[test]
fn padding_does_not_turn_an_infinity_into_nan() {
    let matrix = coo(2, 2, [(0, 0, 1.0), (0, 1, 1.0)]);
    let (x, y) = ([1.0, f64::INFINITY], [f64::INFINITY, 0.0]);
    assert_eq!(Ell::from_coo(&matrix).unwrap().times(&x).unwrap(), y);
    assert_eq!(
        Dia::from_coo(&matrix, Dia::MAX_FILL)
            .unwrap()
            .times(&x)
            .unwrap(),
        y
    );
}

#[test]
fn arrays_are_imported_from_either_base_and_in_any_order() {
    let expected = coo(2, 3, [(0, 0, 1.0), (0, 2, 2.0), (1, 1, 3.0)]);
    let values = [2.0, 0.5, 0.5, 3.0];
    assert_keeps(
        &Csr::from_arrays((2, 3), IndexBase::Zero, &[0, 3, 4], &[2, 0, 0, 1], &values).unwrap(),
        &expected,
    );
    assert_keeps(
        &Csr::from_arrays((2, 3), IndexBase::One, &[1, 4, 5], &[3, 1, 1, 2], &values).unwrap(),
        &expected,
    );
    assert_keeps(
        &Coo::from_arrays(
            (2, 3),
            IndexBase::One,
            &[1, 1, 1, 2],
            &[3, 1, 1, 2],
            &values,
        )
        .unwrap(),
        &expected,
    );
}

#[test]
fn bad_arrays_and_vectors_are_refused() {
    let csr = |base, starts: &[i64], columns: &[i64]| {
        Csr::from_arrays((2, 2), base, starts, columns, &[1.0, 1.0])
    };
    assert_says(
        csr(IndexBase::One, &[1, 2, 3], &[0, 1]).unwrap_err(),
        &["column index 0", "1 to 2"],
    );
    assert_says(
        csr(IndexBase::Zero, &[0, 1, 2], &[0, 2]).unwrap_err(),
        &["column index 2", "0 to 1"],
    );
    assert_says(
        csr(IndexBase::Zero, &[0, 2, 1], &[0, 1]).unwrap_err(),
        &["row starts"],
    );
    assert_says(
        csr(IndexBase::Zero, &[0, 2], &[0, 1]).unwrap_err(),
        &["row starts", "3 are needed"],
    );
    assert_says(
        coo(2, 3, []).times(&[1.0; 2]).unwrap_err(),
        &["3 are needed"],
    );
    assert_says(
        Bsr::from_coo(&coo(4, 3, []), (2, 2)).unwrap_err(),
        &["4 x 3", "2 x 2"],
    );
    for value in [1e60, 1e-60] {
        assert_says(
            coo(1, 2, [(0, 1, value)]).to_f32().unwrap_err(),
            &["column 2", "f32"],
        );
    }
}

#[test]
fn info_describes_a_laplacian() {
    let info = Info::new(&triplets(&laplacian(&[12, 12]).unwrap()), 1, EllWidth::Auto).unwrap();
    assert!(info.symmetric_pattern && info.symmetric_values);
    assert_eq!(
        (info.entries, info.diagonals, info.likely_block_size),
        (672, 5, 1)
    );
    assert_eq!((info.row_lengths.min, info.row_lengths.max), (3, 5));
    assert_eq!(
        (info.levels, info.colors, info.recommended),
        (Some(23), Some(2), "dia")
    );
}

#[test]
fn info_tells_symmetry_of_pattern_from_that_of_values() {
    let symmetry = |matrix: Coo| {
        let info = Info::new(&matrix, 1, EllWidth::Auto).unwrap();
        (info.symmetric_pattern, info.symmetric_values, info.levels)
    };
    assert_eq!(
        symmetry(coo(2, 2, [(0, 1, 1.0), (1, 0, 2.0)])),
        (true, false, Some(2))
    );
    assert_eq!(
        symmetry(coo(2, 2, [(0, 0, 1.0), (1, 0, 0.0)])),
        (false, true, Some(2))
    );
    assert_eq!(symmetry(coo(2, 3, [])), (false, false, None));
}

#[test]
fn info_finds_the_block_size_with_or_without_the_zeros() {
    for block_size in 1..=6 {
        let mut model = Reservoir::new([6, 5, 4]);
        (model.block_size, model.inactive) = (block_size, 0.0);
        let full = triplets(&model.system().unwrap().0);
        let thinned = full
            .entries()
            .iter()
            .copied()
            .filter(|entry| (3 * entry.0 + entry.1) % 7 != 0);
        for matrix in [coo(full.rows(), full.columns(), thinned), full] {
            assert_eq!(
                Info::new(&matrix, 1, EllWidth::Auto)
                    .unwrap()
                    .likely_block_size,
                block_size
            );
        }
    }
}
