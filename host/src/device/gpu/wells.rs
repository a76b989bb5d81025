//! Standard wells on the device: two more kernels after each product.

use super::engine::{Engine, Vector};
use super::slices::GROUP;
use super::state::State;
use crate::device::opencl::{Buffer, Kernel, Queue};
use crate::error::Result;
use crate::sparse::wells::{Well, Wells};

const SOURCE: &str = concat!(
    include_str!("kernels/common.cl"),
    include_str!("kernels/wells.cl")
);

/// The current wells. Without any, it takes no room on the device and launches nothing.
#[derive(Default)]
pub struct DeviceWells {
    new_of_old: Vec<u32>,
    count: usize,
    /// `solve_wells` and `subtract_wells`, and the number of equations that they were built for.
    kernels: Option<([Kernel; 2], usize)>,
    /// Where each well begins among the perforations.
    starts: Array<u32>,
    cells: Array<u32>,
    b: Array<f64>,
    c: Array<f64>,
    d_inverse: Array<f64>,
    solved: Array<f64>,
    /// Where each row begins in `perforations`.
    row_starts: Array<u32>,
    /// Row by row, the place and the well of each perforation.
    perforations: Array<u32>,
}

impl DeviceWells {
    pub fn new(new_of_old: &[u32]) -> Self {
        Self {
            new_of_old: new_of_old.to_vec(),
            ..Self::default()
        }
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    pub fn set(&mut self, engine: &Engine, wells: &Wells) -> Result<()> {
        self.count = 0;
        if wells.is_empty() {
            return Ok(());
        }
        let (queue, equations) = (&engine.queue, wells.equations());
        if self
            .kernels
            .as_ref()
            .is_none_or(|built| built.1 != equations)
        {
            let shape = [("GROUP", GROUP), ("B", engine.block_size), ("E", equations)];
            let define = |(name, value)| format!("-D{name}={value} ");
            let options: String = State::constants().chain(shape).map(define).collect();
            let kernel = |name| queue.kernel(SOURCE, &options, name);
            self.kernels = Some((
                [kernel("solve_wells")?, kernel("subtract_wells")?],
                equations,
            ));
        }

        let (mut starts, mut cells, mut by_row) = (vec![0], Vec::new(), Vec::new());
        let mut row_starts = vec![0; self.new_of_old.len() + 1];
        for (index, well) in (0..).zip(wells.iter()) {
            for row in well
                .cells
                .iter()
                .map(|&cell| self.new_of_old[cell as usize])
            {
                by_row.push((row, [cells.len() as u32, index]));
                row_starts[row as usize + 1] += 1;
                cells.push(row);
            }
            starts.push(cells.len() as u32);
        }
        by_row.sort_unstable();
        for row in 1..row_starts.len() {
            row_starts[row] += row_starts[row - 1];
        }
        let perforations: Vec<_> = by_row.iter().flat_map(|entry| entry.1).collect();
        let joined =
            |part: fn(Well<'_>) -> &[f64]| wells.iter().flat_map(part).copied().collect::<Vec<_>>();

        self.starts.set(queue, &starts)?;
        self.cells.set(queue, &cells)?;
        self.b.set(queue, &joined(|well| well.b))?;
        self.c.set(queue, &joined(|well| well.c))?;
        self.d_inverse.set(queue, &joined(|well| well.d_inverse))?;
        self.solved
            .set(queue, &vec![0.0; wells.len() * equations])?;
        self.row_starts.set(queue, &row_starts)?;
        self.perforations.set(queue, &perforations)?;
        self.count = wells.len();
        Ok(())
    }

    /// Queues `w -= C^T D^-1 B z`, and replaces the product's `groups` partial sums.
    pub fn subtract(
        &self,
        engine: &Engine,
        [z, w, u]: [&Vector; 3],
        partials: &Buffer<f64>,
        groups: usize,
    ) -> Result<()> {
        assert!(2 * groups <= partials.len());
        let Some(([solve, subtract], _)) = self.kernels.as_ref().filter(|_| self.count > 0) else {
            return Ok(());
        };
        let (state, rows) = (&engine.state, &engine.rows);
        let [b, c, d_inverse, solved] =
            [&self.b, &self.c, &self.d_inverse, &self.solved].map(Array::get);
        let [starts, cells, row_starts, perforations] = [
            &self.starts,
            &self.cells,
            &self.row_starts,
            &self.perforations,
        ]
        .map(Array::get);
        // SAFETY: these are the two kernels' parameters. `set` has filled the arrays for `count`
        // wells of the shape that the kernels were built for, on the engine's rows.
        unsafe {
            engine.run(
                solve,
                self.count,
                &[state, &starts, &cells, &b, &d_inverse, z, rows, &solved],
            )?;
            engine.run(
                subtract,
                groups,
                &[
                    state,
                    &row_starts,
                    &perforations,
                    &c,
                    &solved,
                    w,
                    u,
                    rows,
                    partials,
                ],
            )
        }
    }
}

/// A buffer with its capacity. It is reused, because each new one counts against the device's memory.
#[derive(Default)]
struct Array<T>(Option<(Buffer<T>, usize)>);

impl<T: bytemuck::Pod> Array<T> {
    fn set(&mut self, queue: &Queue, data: &[T]) -> Result<()> {
        let (buffer, _) = match &mut self.0 {
            Some(old) if old.1 >= data.len() => old,
            slot => {
                let capacity = data.len().next_power_of_two();
                slot.insert((queue.buffer(capacity)?, capacity))
            }
        };
        queue.write(buffer, data)
    }

    fn get(&self) -> Option<&Buffer<T>> {
        self.0.as_ref().map(|(buffer, _)| buffer)
    }
}
