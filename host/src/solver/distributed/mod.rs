//! One system over several ranks, with restricted additive Schwarz preconditioning.
//!
//! Each rank passes its own [`Part`] of the rows to a [`RankSolver`], and factorises it on any back
//! end. Ranks talk through [`Ranks`], which the feature `mpi` implements for MPI's communicators.
//!
//! Every call is collective. If it fails on one rank, it returns the same
//! [`Error::Rank`](crate::Error::Rank) on all.

mod assembly;
mod directory;
#[cfg(feature = "mpi")]
mod graph;
mod halo;
mod link;
mod part;
#[cfg(feature = "mpi")]
mod partition;
mod ranks;
mod run;
mod solver;
mod subdomain;
#[cfg(feature = "mpi")]
mod world;

#[cfg(feature = "mpi")]
pub use mpi;
pub use part::Part;
#[cfg(feature = "mpi")]
#[doc(hidden)]
pub use partition::Share;
pub use ranks::Ranks;
#[doc(hidden)]
pub use ranks::agree as agree_among;
pub use run::Terms;
pub use solver::RankSolver;
#[cfg(feature = "mpi")]
pub use world::{DistributedSolver, agree};
