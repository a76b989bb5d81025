//! Flattening block rows into the arrays of a stream.

use super::{
    BLOCK, Block, Buffers, COLUMN_LINE, DIAGONAL_LINE, DROP_THRESHOLD, ENTRY, Error, HEADER, Limit,
    Limits, OFFSET_LINE, Part, Stream, TABLE_LINE, VALUE_LINE, declared_columns, diagonal_segment,
};

/// What the pattern decides about one colour of one matrix.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Capacity {
    /// Block rows.
    pub rows: usize,
    /// Stored blocks.
    pub blocks: usize,
    /// The block columns that the kernel fetches.
    pub columns: Vec<u32>,
}

impl Capacity {
    fn scalars(&self) -> usize {
        self.blocks * BLOCK * BLOCK
    }

    /// One matrix's six result sizes after analysis, from its colours.
    pub fn result_sizes(colors: &[Self], limits: &Limits) -> [i32; 6] {
        let sum = |each: fn(&Self) -> usize| colors.iter().map(each).sum::<usize>();
        [
            sum(|color| color.rows * BLOCK),
            sum(|color| color.scalars().next_multiple_of(VALUE_LINE)),
            colors.len(),
            colors.len() * limits.of(Limit::ColumnsPerColor),
            sum(|color| color.scalars().next_multiple_of(OFFSET_LINE)),
            sum(|color| diagonal_segment(color.rows)),
        ]
        .map(|size| i32::try_from(size).unwrap_or(i32::MAX))
    }
}

/// Refills a [`Stream`], keeping its memory, and checks the limits that depend on the values.
///
/// For each colour in stream order call [`begin_color`](Self::begin_color), then
/// [`block_row`](Self::block_row) for each of its rows in stream order, then
/// [`end_color`](Self::end_color); at last [`finish`](Self::finish).
pub struct StreamWriter<'a> {
    stream: &'a mut Stream,
    part: Part,
    colors: &'a [Capacity],
    limits: Limits,
    /// The stream position of the open colour.
    position: usize,
    /// Where its segments of the values and of the offsets start.
    first_value: usize,
    first_offset: usize,
    /// Its values, its rows with a value, and the empty rows since the last of those.
    kept: usize,
    filled_rows: usize,
    empty_run: usize,
}

impl<'a> StreamWriter<'a> {
    /// Starts the stream of `part`, whose `colors` are in ascending order even for U.
    pub fn new(stream: &'a mut Stream, part: Part, colors: &'a [Capacity], limits: Limits) -> Self {
        stream.color_sizes.clear();
        stream.color_sizes.resize(HEADER, 0);
        stream.p_indices_addr.clear();
        stream.nnz_values.clear();
        stream.col_indices.clear();
        stream.nr_offsets.clear();
        Self {
            stream,
            part,
            colors,
            limits,
            position: 0,
            first_value: 0,
            first_offset: 0,
            kept: 0,
            filled_rows: 0,
            empty_run: 0,
        }
    }

    fn color(&self) -> usize {
        self.part.in_stream_order(self.position, self.colors.len())
    }

    #[inline]
    fn check(&self, limit: Limit, need: usize) -> Result<(), Error> {
        self.limits
            .check(limit, need, Some((self.part, self.color())))
    }

    /// Opens the next colour, with zeroed room for all its scalars.
    pub fn begin_color(&mut self) {
        let room = self.colors[self.color()].scalars();
        self.first_value = self.stream.nnz_values.len();
        self.first_offset = self.stream.nr_offsets.len();
        (self.kept, self.filled_rows, self.empty_run) = (0, 0, 0);
        self.stream.nnz_values.resize(self.first_value + room, 0.0);
        self.stream.col_indices.resize(self.first_value + room, 0);
        self.stream.nr_offsets.resize(self.first_offset + room, 0);
    }

    /// Adds a block row: its `blocks` by ascending column, and where the first scalar column of
    /// each stands in the colour's list.
    #[inline]
    pub fn block_row(&mut self, blocks: &[Block], places: &[i16]) -> Result<(), Error> {
        for step in 0..BLOCK {
            let row = self.part.in_stream_order(step, BLOCK);
            let count = self.compact(blocks, places, row);
            if count == 0 {
                self.empty_run += 1;
                continue;
            }
            let offset = self.empty_run + 1;
            self.check(Limit::ValuesPerRow, count)?;
            self.check(Limit::RowOffset, offset)?;
            self.stream.nr_offsets[self.first_offset + self.kept] = offset as u8;
            self.kept += count;
            self.filled_rows += 1;
            self.empty_run = 0;
        }
        Ok(())
    }

    /// Writes the kept scalars of one row of the blocks, and counts them. About half are zeros,
    /// in no order that a branch could predict, so each is written and only a kept one advances.
    #[inline]
    fn compact(&mut self, blocks: &[Block], places: &[i16], row: usize) -> usize {
        let start = self.first_value + self.kept;
        let room = start..start + blocks.len() * BLOCK;
        let values = &mut self.stream.nnz_values[room.clone()];
        let indices = &mut self.stream.col_indices[room];
        let mut count = 0;
        for (block, &place) in blocks.iter().zip(places) {
            for column in 0..BLOCK {
                let value = block[row * BLOCK + column];
                values[count] = value;
                indices[count] = place + column as i16;
                count += usize::from(value.abs() > DROP_THRESHOLD);
            }
        }
        count
    }

    /// Pads the open colour's segments and enters it in the table.
    pub fn end_color(&mut self) -> Result<(), Error> {
        let padded = self.kept.next_multiple_of(VALUE_LINE);
        self.check(Limit::ValuesPerColor, padded)?;
        let color = &self.colors[self.color()];
        let stream = &mut *self.stream;

        stream.nnz_values.truncate(self.first_value + self.kept);
        stream.nnz_values.resize(self.first_value + padded, 0.0);
        stream.col_indices.truncate(self.first_value + self.kept);
        repeat_last(&mut stream.col_indices, VALUE_LINE);
        let offsets = self.kept.next_multiple_of(OFFSET_LINE);
        stream.nr_offsets.resize(self.first_offset + offsets, 0);

        for &column in &color.columns {
            let first = column as i32 * BLOCK as i32;
            stream.p_indices_addr.extend(first..first + BLOCK as i32);
        }
        repeat_last(&mut stream.p_indices_addr, COLUMN_LINE);

        let (rows, columns) = (color.rows * BLOCK, color.columns.len() * BLOCK);
        let entry: [usize; ENTRY] = [self.filled_rows, rows, columns, padded];
        stream.color_sizes.extend(entry.map(|size| size as i32));
        self.position += 1;
        Ok(())
    }

    /// Writes the header.
    pub fn finish(self) -> Result<(), Error> {
        let stream = self.stream;
        let values = stream.nnz_values.len();
        self.limits.check(Limit::Values, values, None)?;
        let lists = self.colors.iter().map(|color| color.columns.len());
        let declared: usize = lists.map(declared_columns).sum();
        stream.p_indices_addr.resize(declared, 0);

        let [rows, _, colors, _, _, diagonal] = Capacity::result_sizes(self.colors, &self.limits);
        let (declared, values) = (declared as i32, values as i32);
        let offsets = stream.nr_offsets.len() as i32;
        let header = [
            rows,
            rows,
            declared,
            values,
            colors,
            offsets,
            diagonal,
            values / 2,
        ];
        stream.color_sizes[..HEADER].copy_from_slice(&header);
        let table = (ENTRY * self.colors.len()).next_multiple_of(TABLE_LINE);
        stream.color_sizes.resize(HEADER + table, 0);
        Ok(())
    }
}

/// Pads to a whole line. Every earlier segment ends on one, so an empty segment gets no padding.
fn repeat_last<T: Copy>(array: &mut Vec<T>, line: usize) {
    if let Some(&last) = array.last() {
        array.resize(array.len().next_multiple_of(line), last);
    }
}

impl Buffers {
    /// Completes buffers whose three streams are written: `blockDiag`, from the inverted pivots
    /// in ascending order, and the result sizes.
    pub fn complete(&mut self, inverses: &[Block], colors: &[Capacity]) {
        self.block_diag.clear();
        let mut rest = inverses;
        for color in colors.iter().rev() {
            let (before, own) = rest.split_at(rest.len() - color.rows);
            for row in own
                .iter()
                .rev()
                .flat_map(|block| block.rchunks_exact(BLOCK))
            {
                self.block_diag.extend([row[0], row[1], row[2], 0.0]);
            }
            let padded = self.block_diag.len().next_multiple_of(DIAGONAL_LINE);
            self.block_diag.resize(padded, 0.0);
            rest = before;
        }
        let sizes = Part::ALL.map(|part| self.stream(part).result_sizes());
        self.result_sizes.copy_from_slice(sizes.as_flattened());
    }
}
