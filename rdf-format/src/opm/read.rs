//! Walking a stream as the kernel would, trusting nothing in it.

use std::ops::Range;

use super::{
    BLOCK, COLUMN_LINE, ENTRY, Error, HEADER, Limit, Limits, OFFSET_LINE, Part, Stream, TABLE_LINE,
    VALUE_LINE, declared_columns,
};

pub(super) fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), Error> {
    if holds {
        Ok(())
    } else {
        Err(Error::Malformed(fault()))
    }
}

/// One colour's share of a stream.
pub(super) struct Segment<'a> {
    part: Part,
    color: usize,
    /// Its scalar rows.
    pub rows: Range<usize>,
    /// Its column list, without padding.
    columns: &'a [i32],
    values: &'a [f64],
    indices: &'a [i16],
    offsets: &'a [u8],
}

impl Stream {
    /// The number of rows and the table of colours, once the header agrees with the arrays.
    fn table(&self, part: Part, limits: &Limits) -> Result<(usize, Vec<[usize; ENTRY]>), Error> {
        let fault = |what: &'static str| move || format!("{part:?}'s colorSizes {what}");
        let sizes: Result<Vec<usize>, _> = self.color_sizes.iter().map(|&n| n.try_into()).collect();
        let sizes = sizes.map_err(|_| Error::Malformed(fault("holds a negative size")()))?;
        let Some((header, table)) = sizes.split_first_chunk::<HEADER>() else {
            return Err(Error::Malformed(fault("has no header")()));
        };
        let [rows, columns, declared, values, colors, offsets, ..] = *header;
        limits.check(Limit::Rows, rows, None)?;
        limits.check(Limit::Colors, colors, None)?;
        limits.check(Limit::Values, values, None)?;
        require(rows == columns, fault("is not that of a square matrix"))?;
        require(
            table.len() == (ENTRY * colors).next_multiple_of(TABLE_LINE),
            fault("has not one entry for each colour"),
        )?;
        for (name, stated, found) in [
            ("PIndicesAddr", declared, self.p_indices_addr.len()),
            ("nnzValues", values, self.nnz_values.len()),
            ("colIndices", values, self.col_indices.len()),
            ("NROffsets", offsets, self.nr_offsets.len()),
        ] {
            require(stated == found, || {
                format!("{part:?}'s {name} has {found} entries, and colorSizes says {stated}")
            })?;
        }
        Ok((rows, table.as_chunks().0[..colors].to_vec()))
    }

    /// Cuts the arrays into colours, returned in ascending order even for U.
    pub(super) fn segments(&self, part: Part, limits: &Limits) -> Result<Vec<Segment<'_>>, Error> {
        let (order, table) = self.table(part, limits)?;
        let mut lists = self.p_indices_addr.as_slice();
        let mut values = self.nnz_values.as_slice();
        let mut indices = self.col_indices.as_slice();
        let mut offsets = self.nr_offsets.as_slice();
        let mut segments = Vec::new();
        let mut done = 0;
        for (position, &[_, rows, columns, count]) in table.iter().enumerate() {
            let color = part.in_stream_order(position, table.len());
            let at = Some((part, color));
            limits.check(Limit::RowsPerColor, rows, at)?;
            let declared = declared_columns(columns.div_ceil(BLOCK));
            limits.check(Limit::ColumnsPerColor, declared, at)?;
            limits.check(Limit::ValuesPerColor, count, at)?;

            let fault =
                |what: &'static str| move || format!("colour {} of {part:?} {what}", color + 1);
            require(
                rows > 0 && rows % BLOCK == 0,
                fault("is not whole block rows"),
            )?;
            require(count % VALUE_LINE == 0, fault("has unpadded values"))?;
            require(done + rows <= order, fault("has rows beyond the matrix"))?;
            let cut = || Error::Malformed(fault("runs past the end of an array")());
            let list = lists.split_off(..columns.next_multiple_of(COLUMN_LINE));
            let list = list.ok_or_else(cut)?;
            require(
                list.iter()
                    .all(|&column| (0..order as i32).contains(&column)),
                fault("lists a column beyond the matrix"),
            )?;
            let first = if part == Part::U {
                order - done - rows
            } else {
                done
            };
            segments.push(Segment {
                part,
                color,
                rows: first..first + rows,
                columns: &list[..columns],
                values: values.split_off(..count).ok_or_else(cut)?,
                indices: indices.split_off(..count).ok_or_else(cut)?,
                offsets: offsets
                    .split_off(..count.next_multiple_of(OFFSET_LINE))
                    .ok_or_else(cut)?,
            });
            done += rows;
        }
        require(
            done == order && values.is_empty() && offsets.is_empty(),
            || format!("the colours of {part:?} do not cover its rows and values"),
        )?;
        segments.sort_by_key(|segment| segment.color);
        Ok(segments)
    }
}

impl Segment<'_> {
    fn require(&self, holds: bool, fault: &str) -> Result<(), Error> {
        require(holds, || {
            format!("colour {} of {:?} {fault}", self.color + 1, self.part)
        })
    }

    /// The kernel writes the results of L's previous colour over the end of the list.
    pub fn check_tail(&self, previous: &Range<usize>) -> Result<(), Error> {
        let tail = self.columns.iter().rev().take(previous.len());
        self.require(
            tail.map(|&column| column as usize)
                .eq(previous.clone().rev()),
            "does not end its column list with the previous colour",
        )
    }

    /// Calls `visit` with the row, column and value of each scalar that is not zero.
    pub fn walk(
        &self,
        limits: &Limits,
        mut visit: impl FnMut(usize, usize, f64),
    ) -> Result<(), Error> {
        let at = Some((self.part, self.color));
        let (mut reached, mut in_row) = (0, 0);
        for ((&value, &index), &offset) in self.values.iter().zip(self.indices).zip(self.offsets) {
            if offset > 0 {
                limits.check(Limit::RowOffset, offset.into(), at)?;
                reached += usize::from(offset);
                in_row = 0;
            }
            let inside = (1..=self.rows.len()).contains(&reached);
            self.require(inside, "has a row offset that leaves the colour")?;
            let listed = usize::try_from(index).is_ok_and(|index| index < self.columns.len());
            self.require(listed, "has a column index outside its list")?;
            self.require(value.is_finite(), "holds a NaN or an infinity")?;
            if value == 0.0 {
                continue;
            }
            in_row += 1;
            limits.check(Limit::ValuesPerRow, in_row, at)?;

            let row = self.rows.start + self.part.in_stream_order(reached - 1, self.rows.len());
            let column = self.columns[index as usize] as usize;
            let allowed = match self.part {
                Part::A => !self.rows.contains(&column) || column / BLOCK == row / BLOCK,
                Part::L => column < self.rows.start,
                Part::U => column >= self.rows.end,
            };
            self.require(
                allowed,
                "refers to a row of its own colour or on the wrong side of it",
            )?;
            visit(row, column, value);
        }
        Ok(())
    }
}
