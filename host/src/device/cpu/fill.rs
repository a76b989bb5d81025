//! Which blocks an elimination reaches.

use crate::error::Result;
use crate::sparse::matrix::Pattern;
use crate::sparse::memory;

/// For each block, whether ILU0's elimination changes it.
pub fn updated_blocks(pattern: &Pattern, diagonal: &[u32]) -> Result<Vec<bool>> {
    let columns = pattern.columns();
    let mut updated = memory::zeros(columns.len())?;
    for (row, &pivot) in diagonal.iter().enumerate() {
        let own = pattern.row(row);
        for at in own.start..pivot as usize {
            let earlier = columns[at] as usize;
            let upper = &columns[diagonal[earlier] as usize + 1..pattern.row(earlier).end];
            for_each_common(upper, &columns[at + 1..own.end], |_, target| {
                updated[at + 1 + target] = true;
            });
        }
    }
    Ok(updated)
}

/// Calls `found` with the two positions of each value that is in both rising lists.
///
/// It walks the shorter one, so that one long row does not make the work quadratic.
#[inline(always)]
pub fn for_each_common(a: &[u32], b: &[u32], mut found: impl FnMut(usize, usize)) {
    let swapped = a.len() > b.len();
    let (short, long) = if swapped { (b, a) } else { (a, b) };
    for (i, value) in short.iter().enumerate() {
        if let Ok(j) = long.binary_search(value) {
            let (in_a, in_b) = if swapped { (j, i) } else { (i, j) };
            found(in_a, in_b);
        }
    }
}
