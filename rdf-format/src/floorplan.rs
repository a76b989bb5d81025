//! Which die of a card each part of the kernel lies on.
//!
//! Only die 0 touches HBM. It holds the control and the first stations, each a set of channels with
//! its lanes. The other stations reach their channels over bridges.

use crate::Config;

/// The most dies that a kernel is spread over.
pub const DIES: usize = 3;

/// Where a configuration's parts lie.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Floorplan {
    /// Each station's die, in rising order.
    pub stations: Vec<usize>,
    /// Each lane's die.
    pub lanes: Vec<usize>,
    /// The inverter's die.
    pub inverter: usize,
}

impl Floorplan {
    /// Fills die 0 first, since a station there needs no bridge.
    pub fn of(config: &Config) -> Self {
        let lanes_on_a_die = if config.block == 3 { 6 } else { 3 };
        let room = (lanes_on_a_die / config.lanes_per_channel).max(1);
        let all = config.lanes / config.lanes_per_channel;
        let bridged = all.saturating_sub(room);
        let middle = if bridged > room { bridged / 2 } else { bridged };
        let die = |station| usize::from(station >= room) + usize::from(station >= room + middle);
        Self {
            stations: (0..all).map(die).collect(),
            lanes: (0..config.lanes).map(|lane| die(lane % all)).collect(),
            inverter: usize::from(all >= room),
        }
    }

    /// The stations on die 0.
    pub fn unbridged(&self) -> usize {
        self.stations.partition_point(|&die| die == 0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lowest_die_fills_first_and_lanes_of_one_station_stay_together() {
        let plan = Floorplan::of(&Config::U280);
        assert_eq!(plan.lanes, [0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2]);
        assert_eq!((plan.unbridged(), plan.inverter), (6, 1));
        assert_eq!(Floorplan::of(&Config::U50).lanes, [0, 0, 0, 1, 0, 0, 0, 1]);
        assert_eq!(Floorplan::of(&Config::SMALL).inverter, 0);
    }
}
