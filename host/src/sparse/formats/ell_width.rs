//! The width of ELL, alone or as a part of HYB.

use std::str::FromStr;

use super::traits::Scalar;
use crate::error::{Error, FormatError, Result};
use crate::sparse::matrix::{Coo, check_count};

/// How the width of HYB's ELL part is chosen.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum EllWidth {
    /// The mean number of entries in a row, rounded up.
    #[default]
    Auto,
    /// The longest row. Refused above `(2 entries - 1) / rows + 1`.
    Max,
    /// This width, refused likewise.
    User(usize),
    /// The smallest width at which the rows that are still longer are fewer than
    /// `rows / relative_speed`, or fewer than `breakeven`.
    Optimal {
        /// How many times faster a product gets through a place of ELL than through a triplet.
        relative_speed: f64,
        /// The fewest rows that make another ELL column pay.
        breakeven: usize,
    },
}

impl EllWidth {
    /// The usual `relative_speed` of [`Self::Optimal`].
    pub const RELATIVE_SPEED: f64 = 3.0;
    /// The usual `breakeven` of [`Self::Optimal`].
    pub const BREAKEVEN: usize = 4096;
    /// [`Self::Optimal`] with those two.
    pub const OPTIMAL: Self = Self::Optimal {
        relative_speed: Self::RELATIVE_SPEED,
        breakeven: Self::BREAKEVEN,
    };

    /// The width for a sorted matrix.
    pub(super) fn resolve<T: Scalar>(self, sorted: &Coo<T>) -> Result<usize> {
        let (rows, entries) = (sorted.rows(), sorted.entries().len());
        let mut lengths: Vec<usize> = sorted.filled_rows().map(<[_]>::len).collect();
        lengths.sort_unstable();
        let longest = lengths.last().copied().unwrap_or(0);
        let within_limit = |width: usize| {
            let limit = (2 * entries).saturating_sub(1) / rows.max(1) + 1;
            if width > limit {
                return Err(FormatError::EllWidth {
                    width,
                    limit,
                    entries,
                    rows,
                });
            }
            Ok(width)
        };
        let width = match self {
            Self::Auto => entries.div_ceil(rows.max(1)),
            Self::Max => within_limit(longest)?,
            Self::User(width) => within_limit(width)?,
            Self::Optimal {
                relative_speed,
                breakeven,
            } => {
                if !(relative_speed.is_finite() && relative_speed > 0.0) {
                    return Err(Error::Unsupported(format!(
                        "the relative speed must be finite and above 0, not {relative_speed}"
                    )));
                }
                let few_are_longer = |&width: &usize| {
                    let longer = lengths.len() - lengths.partition_point(|&length| length <= width);
                    longer < breakeven || longer as f64 * relative_speed < rows as f64
                };
                (0..longest).find(few_are_longer).unwrap_or(longest)
            }
        };
        check_count("places of ELL", rows * width)?;
        Ok(width)
    }
}

impl FromStr for EllWidth {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text {
            "auto" => Ok(Self::Auto),
            "max" => Ok(Self::Max),
            "optimal" => Ok(Self::OPTIMAL),
            _ => text.parse().map(Self::User).map_err(|_| {
                Error::Unsupported(format!("`{text}` is not auto, max, optimal or a width"))
            }),
        }
    }
}
