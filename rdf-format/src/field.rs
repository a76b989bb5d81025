//! Bit fields of the 64-bit words that the hardware decodes.

/// A run of bits in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Field {
    /// The lowest bit.
    pub offset: usize,
    /// How many bits.
    pub width: usize,
}

impl Field {
    /// The field of `width` bits from `offset` up.
    pub const fn at(offset: usize, width: usize) -> Self {
        Self { offset, width }
    }

    /// The field of `width` bits directly above this one.
    pub const fn then(self, width: usize) -> Self {
        Self::at(self.offset + self.width, width)
    }

    /// The largest value that fits.
    pub const fn max(self) -> usize {
        (1 << self.width) - 1
    }

    /// The field's value in `word`.
    pub const fn get(self, word: u64) -> usize {
        (word >> self.offset) as usize & self.max()
    }

    /// A word that holds `value` in this field and zero elsewhere.
    pub const fn put(self, value: usize) -> u64 {
        debug_assert!(value <= self.max());
        (value as u64) << self.offset
    }
}

/// Sets the top bit so that the word has odd parity. The hardware refuses any other slot, gather
/// entry or instruction, so a flipped bit or a blank buffer stops it.
pub const fn seal(word: u64) -> u64 {
    word | (!is_sealed(word) as u64) << 63
}

/// Whether the word has odd parity.
pub const fn is_sealed(word: u64) -> bool {
    word.count_ones() % 2 == 1
}
