//! Jacobians like those of a fully implicit reservoir simulator.
//!
//! A cell's first unknown is its pressure, and the others are saturations. Each equation
//! conserves one phase, which flows between cells with the mobility of the upstream one.

use std::array::from_fn;
use std::f64::consts::TAU;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::grid::cell_count;
use crate::error::{Error, Result};
use crate::sparse::matrix::block::{Block, blocks_mut, with_block_size};
use crate::sparse::matrix::{BlockCsr, Pattern, check_block_size};
use crate::sparse::memory;

/// Pore volume over the time step, in units of the typical transmissibility.
const STORAGE: f64 = 0.5;
/// Smaller values leave the pressure more nearly elliptic, and so cost iterations.
const COMPRESSIBILITY: f64 = 0.004;
/// Cells are flat, so vertical transmissibility is this much larger.
const VERTICAL: f64 = 2.0;
/// Pressure is in small units, so its column is tiny beside those of the saturations.
const PRESSURE_UNIT: f64 = 1e-6;
const MAX_PERFORATIONS: usize = 12;

/// A faulted, layered reservoir with wells. The default is the command's built-in model.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reservoir {
    /// Cells along x, y and depth; x runs fastest.
    pub grid: [usize; 3],
    /// Unknowns in a cell.
    pub block_size: usize,
    /// The chance that a cell is inactive, and so has no row.
    pub inactive: f64,
    /// Vertical faults, across which a cell meets two cells of other layers.
    pub faults: usize,
    /// Vertical wells, each of which couples all the cells that it perforates.
    pub wells: usize,
    /// The seed of all that is random.
    pub seed: u64,
}

impl Default for Reservoir {
    fn default() -> Self {
        Self::new([16, 16, 8])
    }
}

struct Cell {
    permeability: f64,
    pressure: f64,
    saturation: f64,
}

/// Two cells, and the factor on their mean permeability.
type Link = (u32, u32, f64);

impl Reservoir {
    /// A model of 3x3 blocks on that grid, with 8% of inactive cells, 2 faults and 5 wells.
    pub fn new(grid: [usize; 3]) -> Self {
        Self {
            grid,
            block_size: 3,
            inactive: 0.08,
            faults: 2,
            wells: 5,
            seed: 1,
        }
    }

    /// The Jacobian, and a right-hand side like the residual of a Newton step.
    pub fn system(&self) -> Result<(BlockCsr, Vec<f64>)> {
        self.check()?;
        let mut random = ChaCha8Rng::seed_from_u64(self.seed);
        let (cells, row_at) = self.cells(&mut random)?;
        let mut links = self.faces(&row_at)?;
        self.add_wells(&row_at, &mut links, &mut random)?;

        let diagonal = (0..cells.len() as u32).map(|row| (row, row));
        let pairs = links.iter().flat_map(|&(a, b, _)| [(a, b), (b, a)]);
        let pattern = Pattern::from_entries(cells.len(), diagonal.chain(pairs))?;
        let values =
            with_block_size!(self.block_size, B => assemble::<B>(&pattern, &cells, &links))?;
        let matrix = BlockCsr::new(pattern, self.block_size, values)?;
        let b = memory::collect((0..matrix.scalar_rows()).map(|_| random.random_range(-1.0..1.0)))?;
        Ok((matrix, b))
    }

    fn check(&self) -> Result<()> {
        check_block_size(self.block_size)?;
        let cells = cell_count(&self.grid)?;
        let refuse = |message| Err(Error::Unsupported(message));
        if !(0.0..1.0).contains(&self.inactive) {
            return refuse(format!(
                "the inactive share must be from 0 to below 1, not {}",
                self.inactive
            ));
        }
        if self.faults.max(self.wells) > cells.max(1000) {
            return refuse(format!("{cells} cells cannot hold so many faults or wells"));
        }
        Ok(())
    }

    /// The active cells, and the row of each place in the grid.
    fn cells(&self, random: &mut ChaCha8Rng) -> Result<(Vec<Cell>, Vec<Option<u32>>)> {
        let [nx, ny, nz] = self.grid;
        let (mut cells, mut row_at) = (Vec::new(), memory::with_capacity(nx * ny * nz)?);
        for _ in 0..nz {
            let layer = normal(random);
            let [phase_x, phase_y] = from_fn(|_| random.random_range(0.0..TAU));
            for (y, x) in (0..ny).flat_map(|y| (0..nx).map(move |x| (y as f64, x as f64))) {
                // The first cell is always active, so that no model is empty.
                let active = !random.random_bool(self.inactive) || cells.is_empty();
                row_at.push(active.then_some(cells.len() as u32));
                if active {
                    let channels = (0.4 * x + phase_x).sin() * (0.25 * y + phase_y).sin();
                    memory::reserve(&mut cells, 1)?;
                    cells.push(Cell {
                        permeability: (layer + channels + 0.7 * normal(random)).exp(),
                        pressure: (0.15 * x).cos() + (0.1 * y).sin() + 0.05 * normal(random),
                        saturation: random.random_range(0.2..0.8),
                    });
                }
            }
        }
        Ok((cells, row_at))
    }

    fn row(&self, row_at: &[Option<u32>], [x, y, z]: [usize; 3]) -> Option<u32> {
        let [nx, ny, nz] = self.grid;
        (x < nx && y < ny && z < nz).then(|| row_at[(z * ny + y) * nx + x])?
    }

    fn faces(&self, row_at: &[Option<u32>]) -> Result<Vec<Link>> {
        let [nx, ny, _] = self.grid;
        let mut throw_before = memory::zeros::<usize>(nx + 1)?;
        for fault in 1..=self.faults {
            throw_before[fault * nx / (self.faults + 1)] = 1 + fault % 2;
        }
        let mut links = Vec::new();
        for (place, row) in row_at.iter().enumerate() {
            let (x, y, z) = (place % nx, place / nx % ny, place / (nx * ny));
            // Two across a fault, and one along each other side.
            memory::reserve(&mut links, 4)?;
            let mut link = |other, factor| {
                links.extend(
                    row.zip(self.row(row_at, other))
                        .map(|(a, b)| (a, b, factor)),
                );
            };
            match throw_before[x + 1] {
                0 => link([x + 1, y, z], 1.0),
                throw => (0..2).for_each(|half| link([x + 1, y, z + throw + half], 0.2)),
            }
            link([x, y + 1, z], 1.0);
            link([x, y, z + 1], VERTICAL);
        }
        Ok(links)
    }

    /// Eliminating a well's own unknowns links every pair of its cells.
    fn add_wells(
        &self,
        row_at: &[Option<u32>],
        links: &mut Vec<Link>,
        random: &mut ChaCha8Rng,
    ) -> Result<()> {
        for _ in 0..self.wells {
            let [x, y, top] = self
                .grid
                .map(|side| random.random_range(0..side as u32) as usize);
            let column = (top / 2..self.grid[2]).filter_map(|z| self.row(row_at, [x, y, z]));
            let perforated: Vec<_> = column.take(MAX_PERFORATIONS).collect();
            for (count, &a) in perforated.iter().enumerate() {
                let factor = 5.0 / perforated.len() as f64;
                memory::reserve(links, count)?;
                links.extend(perforated[..count].iter().map(|&b| (a, b, factor)));
            }
        }
        Ok(())
    }
}

fn normal(random: &mut ChaCha8Rng) -> f64 {
    let [radius, angle]: [f64; 2] = from_fn(|_| random.random());
    (-2.0 * (1.0 - radius).ln()).sqrt() * (TAU * angle).cos()
}

/// How a phase's saturation changes with an unknown. Phase 0 fills what the others leave.
fn saturation_slope(phase: usize, unknown: usize) -> f64 {
    match (phase, unknown) {
        (_, 0) => 0.0,
        (0, _) => -1.0,
        _ => f64::from(phase == unknown),
    }
}

fn assemble<const B: usize>(pattern: &Pattern, cells: &[Cell], links: &[Link]) -> Result<Vec<f64>> {
    let mut values = memory::zeros(pattern.blocks() * B * B)?;
    let blocks = blocks_mut::<B>(&mut values);
    let mut add = |row: u32, column: u32, sign: f64, block: &Block<B>| {
        let at = pattern
            .find(row as usize, column as usize)
            .expect("the pattern has every link");
        for (sum, term) in blocks[at]
            .as_flattened_mut()
            .iter_mut()
            .zip(block.as_flattened())
        {
            *sum += sign * term;
        }
    };
    let derivatives = |by_pressure: [f64; B], by_saturation: [f64; B]| -> Block<B> {
        from_fn(|phase| {
            from_fn(|unknown| match unknown {
                0 => PRESSURE_UNIT * by_pressure[phase],
                _ => by_saturation[phase] * saturation_slope(phase, unknown),
            })
        })
    };

    let accumulation = derivatives([STORAGE * COMPRESSIBILITY; B], [STORAGE; B]);
    for row in 0..cells.len() as u32 {
        add(row, row, 1.0, &accumulation);
    }
    for &(a, b, factor) in links {
        let (up, down) = match cells[a as usize].pressure > cells[b as usize].pressure {
            true => (a, b),
            false => (b, a),
        };
        let (source, sink) = (&cells[up as usize], &cells[down as usize]);
        let transmissibility =
            factor * 2.0 / (source.permeability.recip() + sink.permeability.recip());
        let saturation: [f64; B] = from_fn(|phase| match phase {
            0 => source.saturation,
            _ => (1.0 - source.saturation) / (B - 1) as f64,
        });
        // Mobility is the square of saturation.
        let conductance = saturation.map(|s| transmissibility * s * s);
        let drive =
            saturation.map(|s| transmissibility * 2.0 * s * (source.pressure - sink.pressure));
        let by_source = derivatives(conductance, drive);
        let by_sink = derivatives(conductance.map(|c| -c), [0.0; B]);
        for (row, sign) in [(up, 1.0), (down, -1.0)] {
            add(row, up, sign, &by_source);
            add(row, down, sign, &by_sink);
        }
    }
    Ok(values)
}
