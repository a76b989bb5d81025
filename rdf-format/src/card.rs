//! The Alveo cards that a kernel can be built for.

use serde::Serialize;

/// The kernel clock that a build asks for, and at which times are projected. No board has
/// confirmed it.
pub const CLOCK_MHZ: usize = 300;
/// HBM pseudo-channels, on every card. Channel `c` of a kernel is linked to bank `c`.
pub const BANKS: usize = 32;
/// AXI masters that a kernel may have: HBM has an interface for each bank, and the host needs one.
pub const MASTERS: usize = BANKS - 1;
/// The share of each resource that a kernel may take. The platform and routing need the rest.
pub const USABLE_PERCENT: usize = 80;
/// The wires between two neighbouring dies, on every card.
pub const WIRES_BETWEEN_DIES: usize = 23_040;

/// Amounts of an UltraScale+ device's parts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Resources {
    /// Look-up tables, also those that serve as memory or shift register.
    pub lut: usize,
    /// Flip-flops.
    pub ff: usize,
    /// DSP slices.
    pub dsp: usize,
    /// Block RAMs of 36 kbit.
    pub bram: usize,
    /// UltraRAMs.
    pub uram: usize,
}

impl Resources {
    /// Each amount with its name.
    pub fn named(&self) -> [(&'static str, usize); 5] {
        [
            ("LUT", self.lut),
            ("FF", self.ff),
            ("DSP", self.dsp),
            ("BRAM", self.bram),
            ("URAM", self.uram),
        ]
    }
}

/// An accelerator card with HBM.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Card {
    /// What `--board` calls it.
    pub name: &'static str,
    /// The Vitis development platform.
    pub platform: &'static str,
    /// Vivado's name for the device.
    pub part: &'static str,
    /// Bytes in each of the [`BANKS`].
    pub bank_bytes: usize,
    /// How many banks its power budget is known to keep busy at once.
    pub powered_banks: usize,
    /// The whole device, before the platform takes its part.
    pub resources: Resources,
    /// Each of its dies, from the one that touches HBM up.
    pub dies: &'static [Resources],
}

const LOWEST_DIE: Resources = Resources {
    lut: 439_680,
    ff: 879_360,
    dsp: 2880,
    bram: 672,
    uram: 320,
};
const UPPER_DIE: Resources = Resources {
    lut: 432_000,
    ff: 864_000,
    dsp: 3072,
    ..LOWEST_DIE
};

/// A kernel needs more of something than a card can give.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it needs {need} {what}, and the {card} leaves a kernel {limit}")]
pub struct TooLarge {
    card: &'static str,
    what: &'static str,
    need: usize,
    limit: usize,
}

impl Card {
    /// The default.
    pub const U280: Self = Self {
        name: "u280",
        platform: "xilinx_u280_gen3x16_xdma_1_202211_1",
        part: "xcu280-fsvh2892-2L-e",
        bank_bytes: crate::memory::CHANNEL_BYTES,
        powered_banks: BANKS,
        resources: Resources {
            lut: 1_303_680,
            ff: 2_607_360,
            dsp: 9024,
            bram: 2016,
            uram: 960,
        },
        dies: &[LOWEST_DIE, UPPER_DIE, UPPER_DIE],
    };

    /// The U280's logic with twice its HBM.
    pub const U55C: Self = Self {
        name: "u55c",
        platform: "xilinx_u55c_gen3x16_xdma_3_202210_1",
        part: "xcu55c-fsvh2892-2L-e",
        bank_bytes: 2 * Self::U280.bank_bytes,
        ..Self::U280
    };

    /// Two dies where the U280 has three.
    pub const U50: Self = Self {
        name: "u50",
        platform: "xilinx_u50_gen3x16_xdma_5_202210_1",
        part: "xcu50-fsvh2104-2-e",
        // As many as AMD's bandwidth example uses on this card.
        powered_banks: 12,
        resources: Resources {
            lut: 871_680,
            ff: 1_743_360,
            dsp: 5952,
            bram: 1344,
            uram: 640,
        },
        dies: &[LOWEST_DIE, UPPER_DIE],
        ..Self::U280
    };

    /// Every card.
    pub const ALL: [Self; 3] = [Self::U280, Self::U55C, Self::U50];

    /// The card of that name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|card| card.name == name)
    }

    /// Where a part lies that is planned for `die`. A card with fewer has it on its highest.
    pub fn nearest_die(&self, die: usize) -> usize {
        die.min(self.dies.len() - 1)
    }

    /// Checks that a kernel of this many AXI masters and these resources fits.
    pub fn admits(&self, masters: usize, needs: &Resources) -> Result<(), TooLarge> {
        let resources = (needs.named().into_iter().zip(self.resources.named()))
            .map(|((what, need), (_, all))| (what, need, all * USABLE_PERCENT / 100));
        let mut demands = resources.chain([("AXI masters", masters, MASTERS)]);
        match demands.find(|(_, need, limit)| need > limit) {
            None => Ok(()),
            Some((what, need, limit)) => Err(TooLarge {
                card: self.name,
                what,
                need,
                limit,
            }),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cards_dies_add_up_to_its_device() {
        for card in Card::ALL {
            for (kind, (_, all)) in card.resources.named().into_iter().enumerate() {
                let dies = card.dies.iter().map(|die| die.named()[kind].1);
                assert_eq!(dies.sum::<usize>(), all);
            }
        }
    }

    #[test]
    fn one_master_or_one_memory_too_many_is_refused_with_need_and_limit() {
        let admits = |masters, bram| {
            let needs = Resources {
                bram,
                ..Resources::default()
            };
            Card::U50.admits(masters, &needs).map_err(|e| e.to_string())
        };
        assert_eq!(admits(31, 1075), Ok(()));
        let refusal = "it needs 32 AXI masters, and the u50 leaves a kernel 31";
        assert_eq!(admits(32, 1075), Err(refusal.into()));
        let refusal = "it needs 1076 BRAM, and the u50 leaves a kernel 1075";
        assert_eq!(admits(31, 1076), Err(refusal.into()));
    }
}
