//! MATLAB's level 5 files, as `save -v6`, `save -v7` and `scipy.io.savemat` write them.

mod choose;
mod element;
mod variable;

pub use choose::parse;
