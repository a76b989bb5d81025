//! The C interface of [`ilufab`]. `include/ilufab.h` is generated from these sources.

mod analysis;
mod boundary;
mod buffers;
mod extras;
mod options;
mod pressure;
mod ranks;
mod result;
mod settings;
mod solver;

pub use analysis::{ilufab_analyse, ilufab_analyse_with};
pub use boundary::{IlufabStatus, ilufab_message};
pub use buffers::*;
pub use extras::{IlufabExtras, IlufabWells};
pub use options::{IlufabOptions, ilufab_default_options};
pub use ranks::{IlufabMessage, IlufabPart, IlufabRanks, ilufab_analyse_part};
pub use result::IlufabResult;
pub use settings::{
    IlufabSettings, ilufab_settings_free, ilufab_settings_new, ilufab_settings_set,
};
pub use solver::*;
