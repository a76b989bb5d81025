//! The dies on which instances lie, and those that a net touches.

use std::collections::HashMap;

use ilufab_hdl::verilog::Placed;
use ilufab_rdf::card::Card;

/// The die of each placed instance, by its path with dots.
pub type Sites = HashMap<String, usize>;

pub fn sites(placed: &[Placed], card: &Card) -> Sites {
    let site = |it: &Placed| (it.path.join("."), card.nearest_die(it.die));
    placed.iter().map(site).collect()
}

/// Where a net goes, as a bit for each die.
#[derive(Clone, Copy, Default)]
pub struct Reach {
    /// None for a constant or the clock.
    driver: u8,
    is_from_logic: bool,
    readers: u8,
    /// Of those, the dies on which it does not go straight into a register.
    logic: u8,
}

impl Reach {
    pub fn driven(&mut self, die: usize, by_register: bool) {
        (self.driver, self.is_from_logic) = (1 << die, !by_register);
    }

    pub fn read(&mut self, die: usize, by_register: bool) {
        self.readers |= 1 << die;
        self.logic |= u8::from(!by_register) << die;
    }

    /// A pin of the kernel, in either direction, ends in logic on die 0.
    pub fn pin(&mut self) {
        self.read(0, false);
        if self.driver == 0 {
            self.driven(0, false);
        }
    }

    /// Takes in the same wire's part in one instance, which may be the one that drives it.
    pub fn join(&mut self, part: Self, is_source: bool) {
        if is_source {
            (self.driver, self.is_from_logic) = (part.driver, part.is_from_logic);
        }
        self.readers |= part.readers;
        self.logic |= part.logic;
    }

    /// The boundaries that it crosses, each by the die below it.
    pub fn boundaries(self) -> std::ops::Range<usize> {
        let dies = self.driver | self.readers;
        match self.driver {
            0 => 0..0,
            _ => dies.trailing_zeros() as usize..dies.ilog2() as usize,
        }
    }

    /// Whether it goes from a register straight into registers, and no further than the next die.
    pub fn is_registered(self) -> bool {
        let near = self.driver << 1 | self.driver | self.driver >> 1;
        !self.is_from_logic && self.logic & !self.driver == 0 && self.readers & !near == 0
    }
}
