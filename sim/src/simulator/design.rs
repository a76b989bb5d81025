//! The tables and function shapes that generated code fills in.

use super::rest::CALM_CYCLES;
use crate::Port;

/// How many instances of a kind step together.
pub const LANES: usize = 8;

/// One word of each of [`LANES`] instances.
#[derive(Clone, Copy, Default, PartialEq)]
#[repr(align(64))]
pub struct Vector(pub [u64; LANES]);

/// The functions of one kind of block, over a state of `words` words.
pub struct Code<Word> {
    pub words: usize,
    /// A clock edge.
    pub step: fn(&mut [Word]),
    /// Brings the outputs up to date with the state.
    pub settle: fn(&mut [Word]),
}

pub struct Design {
    pub code: Code<u64>,
    pub ports: &'static [Port],
    pub batches: &'static [Batch],
}

/// The instances of a kind that is simulated in vectors, apart from the design's other state.
pub struct Batch {
    pub code: Code<Vector>,
    /// An instance's first words are its inputs, and its outputs follow up to `ports`.
    pub inputs: usize,
    pub ports: usize,
    /// Where the design's state has a copy of each instance's ports.
    pub places: &'static [usize],
}

/// The state of [`LANES`] instances of a batch.
pub struct Group {
    vectors: Vec<Vector>,
    /// The last instance stands in for any that are missing.
    places: [usize; LANES],
    /// The cycles for which its inputs have not changed.
    calm: u64,
    /// Whether a step would change nothing.
    is_at_rest: bool,
}

impl Batch {
    pub fn groups(&self) -> Vec<Group> {
        let group = |places: &[usize]| Group {
            vectors: vec![Vector::default(); self.code.words],
            places: std::array::from_fn(|lane| places[lane.min(places.len() - 1)]),
            calm: 0,
            is_at_rest: false,
        };
        assert!(self.places.is_sorted() && self.inputs <= self.ports);
        self.places.chunks(LANES).map(group).collect()
    }

    /// Takes the inputs from `state`, and steps unless the group is at rest.
    pub fn step(&self, group: &mut Group, state: &[u64]) {
        assert!(group.places[LANES - 1] + self.ports <= state.len());
        let mut changes = 0;
        for (word, vector) in group.vectors[..self.inputs].iter_mut().enumerate() {
            // SAFETY: the places rise, and the state holds the ports at the last.
            let new = (group.places).map(|place| unsafe { *state.get_unchecked(place + word) });
            changes |= (0..LANES).fold(0, |changes, lane| changes | (new[lane] ^ vector.0[lane]));
            vector.0 = new;
        }
        group.calm = if changes == 0 { group.calm + 1 } else { 0 };
        group.is_at_rest &= changes == 0;
        if group.is_at_rest {
            return;
        }
        let before = (group.calm % CALM_CYCLES == CALM_CYCLES - 1).then(|| group.vectors.clone());
        (self.code.step)(&mut group.vectors);
        group.is_at_rest = before.is_some_and(|before| before == group.vectors);
    }

    pub fn settle(&self, group: &mut Group, state: &mut [u64]) {
        if group.is_at_rest {
            return;
        }
        (self.code.settle)(&mut group.vectors);
        for word in self.inputs..self.ports {
            for (lane, place) in group.vectors[word].0.iter().zip(group.places) {
                state[place + word] = *lane;
            }
        }
    }
}

/// Includes a generated file as a module.
macro_rules! designs {
    ($module:ident, $file:literal) => {
        #[allow(unused, non_snake_case, clippy::all)]
        mod $module {
            use $crate::Port;
            use $crate::simulator::design::{Batch, Code, Design, LANES, Vector};
            use $crate::simulator::rest::step_unless_at_rest;

            include!(concat!(env!("OUT_DIR"), $file));
        }
    };
}

#[allow(unused_macros)]
macro_rules! scalar_function {
    ($name:ident, $words:literal, |$state:ident| $body:block) => {
        #[inline(never)]
        fn $name(state: &mut [u64]) {
            let $state = state.first_chunk_mut::<$words>().expect("the state fits");
            $body
        }
    };
}

/// The loop over lanes is compiled for each width of vector unit, and chosen when it runs.
#[allow(unused_macros)]
macro_rules! vector_function {
    ($name:ident, $words:literal, |$state:ident, $lane:ident| $body:block) => {
        fn $name(state: &mut [Vector]) {
            #[inline(always)]
            fn portable($state: &mut [Vector; $words]) {
                for $lane in 0..LANES $body
            }

            let state = state.first_chunk_mut().expect("the state fits");
            #[cfg(target_arch = "x86_64")]
            {
                #[target_feature(enable = "avx512f,avx512dq")]
                fn avx512(state: &mut [Vector; $words]) {
                    portable(state);
                }

                #[target_feature(enable = "avx2")]
                fn avx2(state: &mut [Vector; $words]) {
                    portable(state);
                }

                if is_x86_feature_detected!("avx512dq") {
                    // SAFETY: the processor has AVX-512 DQ, which implies AVX-512 F.
                    return unsafe { avx512(state) };
                }
                if is_x86_feature_detected!("avx2") {
                    // SAFETY: the processor has AVX2.
                    return unsafe { avx2(state) };
                }
            }
            portable(state);
        }
    };
}
