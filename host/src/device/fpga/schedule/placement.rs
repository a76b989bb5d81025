//! Which lane owns each row, and in what order.

use ilufab_rdf::Config;
use ilufab_rdf::native::Placement;

use crate::sparse::matrix::Pattern;
use crate::sparse::order;

/// The product reads three colours at once and loads ahead, and the rings need a margin.
const COLORS_IN_WINDOW: usize = 5;

/// Places the rows colour by colour, so that every lane has as much to do as the others in each
/// sweep, and at each point of it. Linked rows keep their order, and so ILU0 its values.
pub fn place(config: &Config, pattern: &Pattern) -> Placement {
    place_by(config, pattern, |row| work(pattern, row))
}

/// [`place`] for another count of a row's slots in three kinds of pass.
pub fn place_by(config: &Config, pattern: &Pattern, work: impl Fn(u32) -> [usize; 3]) -> Placement {
    let widest = config.lanes * config.gathered_rows / COLORS_IN_WINDOW;
    let coloring = order::tiled_levels(pattern, widest);
    let mut placement = Placement {
        lanes: vec![Vec::new(); config.lanes],
        color_sizes: vec![0; coloring.count() * config.lanes],
    };
    let mut loads = vec![[0; 3]; config.lanes];
    for &row in coloring.permutation().old_of_new() {
        let work = work(row).map(|slots| slots as u64);
        // This lane adds least to the sum of the loads' squares.
        let cost = |&lane: &usize| (0..3).map(|k| loads[lane][k] * work[k]).sum::<u64>();
        let lane = (0..config.lanes).min_by_key(cost).unwrap_or_default();
        (0..3).for_each(|k| loads[lane][k] += work[k]);
        placement.lanes[lane].push(row);
        let color = coloring.color_of_row()[row as usize] as usize;
        placement.color_sizes[color * config.lanes + lane] += 1;
    }
    placement
}

/// A row's slots in the lower sweep, the upper sweep, and half an iteration's vector work.
fn work(pattern: &Pattern, row: u32) -> [usize; 3] {
    let columns = pattern.row_columns(row as usize);
    let lower = columns.partition_point(|&column| column < row);
    [lower.max(1), columns.len() - lower, 4]
}
