use serde::{Deserialize, Serialize};

use super::ScheduleError;
use crate::Config;

/// Which lane owns each block row, and in what order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Placement {
    /// For each lane, its block rows, colour by colour.
    pub lanes: Vec<Vec<u32>>,
    /// `colorSizes`: for each colour, how many rows it gives to each lane.
    pub color_sizes: Vec<u32>,
}

impl Placement {
    /// How many block rows there are.
    pub fn rows(&self) -> usize {
        self.lanes.iter().map(Vec::len).sum()
    }

    /// The most rows that a lane owns.
    pub fn longest(&self) -> usize {
        self.lanes.iter().map(Vec::len).max().unwrap_or(0)
    }

    /// How many colours there are.
    pub fn colors(&self) -> usize {
        self.color_sizes.len() / self.lanes.len().max(1)
    }

    /// A vector that holds the rows in that direction.
    pub fn layout(&self, direction: Direction) -> Layout<'_> {
        Layout {
            placement: self,
            direction,
        }
    }

    /// Checks that every row has one place on a lane of `config`.
    pub fn validate(&self, config: &Config) -> Result<(), ScheduleError> {
        if self.lanes.len() != config.lanes {
            return Err(ScheduleError::Shape(
                "the placement is for another number of lanes",
            ));
        }
        let mut seen = vec![false; self.rows()];
        for &row in self.lanes.iter().flatten() {
            match seen.get_mut(row as usize) {
                Some(seen @ false) => *seen = true,
                _ => return Err(ScheduleError::Shape("the placement is not a permutation")),
            }
        }
        if seen.is_empty() {
            return Err(ScheduleError::Shape("the placement has no rows"));
        }
        let colored = |lane| -> usize {
            let sizes = self.color_sizes.iter().skip(lane).step_by(config.lanes);
            sizes.map(|&size| size as usize).sum()
        };
        if (0..config.lanes).any(|lane| colored(lane) != self.lanes[lane].len()) {
            return Err(ScheduleError::Shape(
                "colorSizes does not add up to the rows",
            ));
        }
        Ok(())
    }
}

/// The order in which a vector holds each lane's rows. A sweep finishes rows in its output's order,
/// so U's output runs backward.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Direction {
    /// As the placement lists them.
    Forward,
    /// Last first.
    Backward,
}

/// How a vector lies in the lanes' buffers. Its methods need a valid placement.
#[derive(Clone, Copy, Debug)]
pub struct Layout<'a> {
    /// Which rows each lane holds.
    pub placement: &'a Placement,
    /// In which order.
    pub direction: Direction,
}

/// Where a vector holds a row.
#[derive(Clone, Copy, Debug, Default)]
pub struct Home {
    /// The lane.
    pub lane: u8,
    /// How many rows come before it there.
    pub position: u32,
}

impl Layout<'_> {
    /// How many rows a lane holds.
    pub fn count(self, lane: usize) -> usize {
        self.placement.lanes[lane].len()
    }

    /// The block row at `position` of a lane.
    pub fn row_at(self, lane: usize, position: usize) -> u32 {
        let rows = &self.placement.lanes[lane];
        match self.direction {
            Direction::Forward => rows[position],
            Direction::Backward => rows[rows.len() - 1 - position],
        }
    }

    /// A lane's block rows, by position.
    pub fn rows(self, lane: usize) -> impl Iterator<Item = u32> {
        (0..self.count(lane)).map(move |position| self.row_at(lane, position))
    }

    /// The home of each block row.
    pub fn homes(self) -> Vec<Home> {
        let mut homes = vec![Home::default(); self.placement.rows()];
        for lane in 0..self.placement.lanes.len() as u8 {
            for (position, row) in (0..).zip(self.rows(lane.into())) {
                homes[row as usize] = Home { lane, position };
            }
        }
        homes
    }

    /// All block rows, colour by colour, with the lanes taking turns.
    pub fn order(self) -> Vec<u32> {
        let Placement { lanes, color_sizes } = self.placement;
        let mut lanes: Vec<_> = lanes.iter().map(|rows| rows.iter()).collect();
        let mut order = Vec::new();
        for sizes in color_sizes.chunks(lanes.len()) {
            for turn in 0..sizes.iter().copied().max().unwrap_or(0) {
                let left = lanes
                    .iter_mut()
                    .zip(sizes)
                    .filter(|(_, size)| turn < **size);
                order.extend(left.filter_map(|(rows, _)| rows.next()));
            }
        }
        if self.direction == Direction::Backward {
            order.reverse();
        }
        order
    }
}
