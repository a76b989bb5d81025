//! The tables and function shapes that generated code fills in.

use crate::Port;

/// How many instances of a kind step together.
pub const LANES: usize = 8;

/// One word of each of [`LANES`] instances.
#[derive(Clone, Copy, Default)]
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

impl Batch {
    pub fn step(&self, vectors: &mut [Vector], state: &[u64]) {
        for (group, places) in self.groups(vectors) {
            for (word, vector) in group[..self.inputs].iter_mut().enumerate() {
                for (lane, place) in vector.0.iter_mut().zip(places) {
                    *lane = state[place + word];
                }
            }
        }
        self.groups(vectors)
            .for_each(|(group, _)| (self.code.step)(group));
    }

    pub fn settle(&self, vectors: &mut [Vector], state: &mut [u64]) {
        for (group, places) in self.groups(vectors) {
            (self.code.settle)(group);
            for word in self.inputs..self.ports {
                for (lane, place) in group[word].0.iter().zip(places) {
                    state[place + word] = *lane;
                }
            }
        }
    }

    fn groups<'a>(
        &self,
        vectors: &'a mut [Vector],
    ) -> impl Iterator<Item = (&'a mut [Vector], &'static [usize])> + use<'a> {
        let groups = vectors.chunks_exact_mut(self.code.words);
        groups.zip(self.places.chunks(LANES))
    }
}

/// Includes a generated file as a module.
macro_rules! designs {
    ($module:ident, $file:literal) => {
        #[allow(unused, non_snake_case, clippy::all)]
        mod $module {
            use $crate::Port;
            use $crate::simulator::design::{Batch, Code, Design, LANES, Vector};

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
