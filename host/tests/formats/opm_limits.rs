//! Every limit of OPM's kernel is met by splitting, or refused by name.

use ilufab::generate::Reservoir;
use ilufab::matrix::BlockCsr;
use ilufab::opm::{ColorOrder, Encoder, Limits};
use ilufab::{Ordering, Result};
use ilufab_support::assert_says;
use ilufab_support::formats::{blocks_at, chain, encode, linked};

fn by_levels(matrix: &BlockCsr) -> Result<Vec<u32>> {
    let (order, buffers) = encode(matrix, Ordering::Level, Limits::default())?;
    buffers.validate(&Limits::default())?;
    Ok(order.rows_per_color().to_vec())
}

/// In the natural order, cut as given.
fn in_colors(matrix: &BlockCsr, sizes: &[u32], limits: Limits) -> Result<()> {
    let order = ColorOrder::given(
        matrix.pattern(),
        (0..sizes.iter().sum()).collect(),
        sizes.into(),
    )?;
    Encoder::new(matrix.pattern().clone(), order, limits)?
        .encode(matrix)
        .map(drop)
}

/// Two sides of `rows` each, and `degree` links from every row to the other side.
fn bipartite(rows: u32, degree: u32) -> BlockCsr {
    linked(
        2 * rows,
        (0..rows).flat_map(|row| (0..degree).map(move |step| (row, rows + (row + step) % rows))),
    )
}

#[test]
fn a_level_is_split_at_the_limit_on_rows() {
    let cells = linked(1000, []);
    assert_eq!(by_levels(&cells).unwrap(), [682, 318]);
    assert_says(
        in_colors(&cells, &[317, 683], Limits::default()).unwrap_err(),
        &["2048 rows", "colour 2", "needs 2049"],
    );
}

#[test]
fn a_level_is_split_at_the_limit_on_values() {
    let matrix = bipartite(600, 6);
    assert_eq!(by_levels(&matrix).unwrap(), [520, 80, 520, 80]);
    assert_says(
        in_colors(&matrix, &[600, 600], Limits::default()).unwrap_err(),
        &["32768 values", "colour 1 of A", "needs 37824"],
    );
}

#[test]
fn both_orderings_keep_tight_limits_on_rows_and_columns() {
    let (matrix, _) = Reservoir::new([10, 10, 10]).system().unwrap();
    for ordering in [Ordering::Level, Ordering::Color] {
        for (max_rows_per_color, max_cols_per_color) in [(30, 8192), (2048, 960), (2048, 192)] {
            let limits = Limits {
                max_rows_per_color,
                max_cols_per_color,
                ..Limits::default()
            };
            let (order, buffers) = encode(&matrix, ordering, limits).unwrap();
            buffers.validate(&limits).unwrap();
            assert_eq!(order, ColorOrder::new(matrix.pattern(), ordering, &limits));
        }
    }
}

#[test]
fn the_column_list_of_l_is_checked_too() {
    // A's lists have at most 16 blocks. L's last one has block 0 and all of the second colour.
    let limits = Limits {
        max_cols_per_color: 48,
        ..Limits::default()
    };
    let refusal = in_colors(&linked(18, [(0, 17)]), &[1, 16, 1], limits).unwrap_err();
    assert_says(refusal, &["48 columns", "colour 3 of L", "needs 96"]);
}

#[test]
fn the_kernel_counts_only_252_colours() {
    assert_eq!(by_levels(&chain(252)).unwrap().len(), 252);
    assert_says(
        by_levels(&chain(253)).unwrap_err(),
        &["252 colours", "needs 253", "graph colouring"],
    );
    encode(&chain(5000), Ordering::Color, Limits::default()).unwrap();
}

#[test]
fn a_row_holds_40_full_blocks() {
    let star = |blocks| linked(blocks, (1..blocks).map(|row| (0, row)));
    by_levels(&star(40)).unwrap();
    assert_says(
        by_levels(&star(41)).unwrap_err(),
        &["121 values in a row", "colour 1 of A", "needs 123"],
    );
}

#[test]
fn a_run_of_empty_rows_must_fit_its_byte() {
    // U streams the isolated cells of the first colour before it reaches row 0.
    let isolated = |cells: u32| linked(cells + 2, [(0, cells + 1)]);
    by_levels(&isolated(84)).unwrap();
    assert_says(
        by_levels(&isolated(85)).unwrap_err(),
        &["254", "colour 1 of U", "needs 256"],
    );
}

#[test]
fn the_vector_and_the_matrix_have_limits() {
    assert_says(
        by_levels(&blocks_at(54_614, [])).unwrap_err(),
        &["163840 rows", "needs 163842"],
    );
    assert_says(
        by_levels(&bipartite(15_000, 7)).unwrap_err(),
        &["2097152 values in a matrix"],
    );
}
