//! What OPM's kernel can hold.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Error, Part};

/// The limits that a build of OPM's kernel reports. The default is the published kernel's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    /// Scalar rows in a colour.
    pub max_rows_per_color: u32,
    /// Scalar columns in a colour's list, counted in whole lines of 16 blocks.
    pub max_cols_per_color: u32,
    /// Kept scalars in a row.
    #[serde(rename = "maxNNZsPerRow")]
    pub max_nnzs_per_row: u32,
    /// Colours.
    pub max_num_colors: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            max_rows_per_color: 2048,
            max_cols_per_color: 8192,
            max_nnzs_per_row: 121,
            max_num_colors: 256,
        }
    }
}

/// A quantity that the kernel bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// Scalar rows in a colour.
    RowsPerColor,
    /// The declared length of a colour's column list.
    ColumnsPerColor,
    /// Values in a colour, padding included.
    ValuesPerColor,
    /// Kept scalars in a row.
    ValuesPerRow,
    /// A byte of `NROffsets`.
    RowOffset,
    /// Colours.
    Colors,
    /// Scalar rows.
    Rows,
    /// Values in a stream, padding included.
    Values,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::RowsPerColor => "rows in a colour (maxRowsPerColor)",
            Self::ColumnsPerColor => "columns in a colour (maxColsPerColor)",
            Self::ValuesPerColor => "values in a colour",
            Self::ValuesPerRow => "values in a row (maxNNZsPerRow)",
            Self::RowOffset => "as a row offset (one more than a run of empty rows)",
            Self::Colors => "colours (maxNumColors)",
            Self::Rows => "rows in a vector",
            Self::Values => "values in a matrix",
        })
    }
}

impl Limits {
    /// The most that is allowed.
    pub fn of(&self, limit: Limit) -> usize {
        let allowed = match limit {
            Limit::RowsPerColor => self.max_rows_per_color,
            // The kernel reads 13 bits of a column index.
            Limit::ColumnsPerColor => self.max_cols_per_color.min(1 << 13),
            Limit::ValuesPerColor => 1 << 15,
            Limit::ValuesPerRow => self.max_nnzs_per_row,
            Limit::RowOffset => 254,
            // The kernel reports 256, but counts lines of four colours in six bits.
            Limit::Colors => self.max_num_colors.min(4 * 63),
            Limit::Rows => 163_840,
            Limit::Values => 1 << 21,
        };
        allowed as usize
    }

    /// Refuses a `need` above the limit, blaming `color` if the limit is on one.
    #[inline]
    pub fn check(
        &self,
        limit: Limit,
        need: usize,
        color: Option<(Part, usize)>,
    ) -> Result<(), Error> {
        let allowed = self.of(limit);
        if need <= allowed {
            return Ok(());
        }
        Err(Error::Exceeds {
            limit,
            allowed,
            need,
            color,
        })
    }
}
