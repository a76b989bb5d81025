//! The mathematics, a file for each method, and the traits that it is written over.

pub mod bicgstab;
pub mod coupling;
pub mod cpr;
pub mod device;
pub mod factor;
mod gmres;
pub mod host;
mod ilu;
mod jacobi;
pub mod krylov;
pub mod multigrid;
pub mod preconditioners;
pub mod pressure;
pub mod run;
pub mod summed;
pub mod system;
pub mod term;
