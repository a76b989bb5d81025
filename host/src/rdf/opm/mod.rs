//! Writing and reading the RDF layout of OPM Flow's FPGA solver, bit for bit.
//!
//! A [`ColorOrder`] and an [`Encoder`] are made once for a pattern; [`Encoder::encode`] then
//! factorises and packs each new set of values. [`decode`] goes the other way.
//!
//! ```
//! use ilufab::matrix::BlockCsr;
//! use ilufab::opm::{self, ColorOrder, Encoder, Limits};
//! use ilufab::Ordering;
//!
//! let a = BlockCsr::from_triplets(6, 3, (0..6).map(|i| (i, i, 4.0)))?;
//! let limits = Limits::default();
//! let order = ColorOrder::new(a.pattern(), Ordering::Level, &limits);
//! let mut encoder = Encoder::new(a.pattern().clone(), order, limits)?;
//! let buffers = encoder.encode(&a)?;
//! assert_eq!(opm::decode(buffers, &limits)?.factors.values()[0], 0.25);
//! # Ok::<(), ilufab::Error>(())
//! ```

mod analysis;
mod arithmetic;
mod decode;
mod encoder;
mod order;

pub use decode::{Factorised, decode};
pub use encoder::{Encoder, check_block_size};
pub use ilufab_rdf::opm::{Buffers, Limit, Limits, Part, Stream};
pub use order::ColorOrder;

pub use crate::error::OpmError;
