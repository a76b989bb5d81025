//! The helpers that are built on `ilufab`. Its own unit tests cannot use them: to those, the
//! library is another crate with other types.

mod checks;
mod command;
pub mod corpus;
pub mod formats;
mod matrices;
mod solves;

pub use checks::*;
pub use command::*;
pub use matrices::*;
pub use solves::*;
