//! Harwell-Boeing and Rutherford-Boeing text: a header, then compressed columns in Fortran's fields.

mod fields;
mod read;

pub use read::{is_type_line, parse};
