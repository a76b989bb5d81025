//! The validator's view of a lane's [fused](crate::fused) work: which row lies where, and what has
//! been done with the latest sum.

use super::Hazard;
use crate::fused::{Fusion, Measure, Side};
use crate::latency;
use crate::slot::ACCUMULATORS;

/// The rows beside one accumulator.
#[derive(Clone, Copy, Default)]
struct Place {
    /// By [`Side::index`].
    loaded: [Option<u32>; 2],
    kept: Option<u32>,
    /// The slot from which the row before has left the pipeline.
    free: usize,
}

pub struct Sides {
    fusion: Fusion,
    places: Vec<Place>,
    /// The measures that the latest sum still lacks.
    due: Vec<Measure>,
}

impl Sides {
    pub fn new(fusion: Fusion) -> Self {
        Self {
            fusion,
            places: vec![Place::default(); ACCUMULATORS],
            due: Vec::new(),
        }
    }

    pub fn load(&mut self, side: Side, place: usize, row: u32, now: usize) -> Result<(), Hazard> {
        self.writable(place, now)?.loaded[side.index()] = Some(row);
        Ok(())
    }

    /// `input` is the operand's row, if it is one of the input.
    pub fn keep(&mut self, place: usize, input: Option<u32>, now: usize) -> Result<(), Hazard> {
        self.writable(place, now)?.kept = input;
        Ok(())
    }

    /// The row that an accumulator starts from.
    pub fn start(&self, place: usize) -> Result<u32, Hazard> {
        self.places[place].loaded[Side::Start.index()].ok_or(Hazard::Unwritten)
    }

    pub fn finish(&mut self, place: usize, row: u32, adds: bool, now: usize) -> Result<(), Hazard> {
        let freed = Place {
            free: now + latency::REUSE,
            ..Place::default()
        };
        let Place { loaded, kept, .. } = std::mem::replace(&mut self.places[place], freed);
        if adds != self.fusion.adds_input || !self.is_measured() {
            return Err(Hazard::Kind);
        }
        self.due.extend(self.fusion.measures);
        let has_partner = loaded[Side::Partner.index()] == Some(row);
        match (adds && kept != Some(row)) || (self.due.contains(&Measure::Partner) && !has_partner)
        {
            true => Err(Hazard::Unwritten),
            false => Ok(()),
        }
    }

    pub fn measure(&mut self, measure: Measure, now: usize) -> Result<(), Hazard> {
        let due = self.due.iter().position(|&due| due == measure);
        let due = due.filter(|_| self.fusion.measure_at(now) == Some(measure));
        self.due.swap_remove(due.ok_or(Hazard::Kind)?);
        Ok(())
    }

    pub fn is_measured(&self) -> bool {
        self.due.is_empty()
    }

    fn writable(&mut self, place: usize, now: usize) -> Result<&mut Place, Hazard> {
        Some(&mut self.places[place])
            .filter(|place| place.free <= now)
            .ok_or(Hazard::AccumulatorTooEarly)
    }
}
