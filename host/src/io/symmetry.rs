//! Matrices of which a file holds one triangle.

use super::lines::Parsed;

#[derive(Clone, Copy, PartialEq)]
pub enum Symmetry {
    General,
    Symmetric,
    Skew,
}

impl Symmetry {
    /// Gives for each stored entry in turn the one across the diagonal, if it stands for one.
    pub fn mirror(self) -> impl FnMut(u32, u32, f64) -> Parsed<Option<(u32, u32, f64)>> {
        let mut stored_below = None;
        move |row, column, value| {
            match self {
            Self::General => Ok(None),
            Self::Skew if row == column && value != 0.0 => {
                Err("a skew-symmetric matrix has only zeros on its diagonal".into())
            }
            _ if row == column => Ok(None),
            _ if *stored_below.get_or_insert(row > column) != (row > column) => {
                Err("the file has entries on both sides of the diagonal; keep one side, or call it \"general\"".into())
            }
            Self::Symmetric => Ok(Some((column, row, value))),
            Self::Skew => Ok(Some((column, row, -value))),
        }
        }
    }
}
