//! The wells' part of the product.
//!
//! It goes between the two passes of a product: the upward one has finished the input and begun
//! the result, and the downward one has yet to sweep that. Wells touch few cells, so one thread
//! does them all, and two wells in one cell cannot race.

use super::layout::Layout;
use super::steps::Workspace;
use crate::sparse::wells::Wells;

/// The wells, in the layout's row order.
pub fn arrange(wells: &Wells, layout: &Layout) -> Wells {
    let mut new_of_old = vec![0; layout.order.len()];
    for (new, &old) in (0..).zip(&layout.order) {
        new_of_old[old as usize] = new;
    }
    wells.renumbered(|cell| new_of_old[cell as usize])
}

/// Subtracts `C^T D^-1 B` times the first scratch vector from the second.
///
/// # Safety
/// No pass is running.
pub unsafe fn subtract(workspace: &Workspace, layout: &Layout) {
    let all = 0..layout.scalars();
    // SAFETY: the two vectors differ, and only passes touch them otherwise.
    let [input, product] = (workspace.scratch()).map(|view| unsafe { view.slice(all.clone()) });
    workspace.wells.subtract_product(input, product);
}
