//! What the ranks tell each other. All get the same bits, so all take the same branches.

use std::ops::Range;

use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Root};

use crate::error::{Error, ErrorKind, Result};
use crate::method::system;
use crate::sparse::matrix::{MatrixError, check_count};

/// Each rank's numbers, in rank order.
pub fn gather<const N: usize>(world: &SimpleCommunicator, own: [f64; N]) -> Vec<[f64; N]> {
    let mut all = vec![[0.0; N]; world.size() as usize];
    world.all_gather_into(&own[..], all.as_flattened_mut());
    all
}

impl system::Communicator for SimpleCommunicator {
    /// Adds in rank order.
    fn sum(&self, numbers: &mut [f64]) {
        let count = numbers.len();
        let mut all = vec![0.0; count * self.size() as usize];
        self.all_gather_into(&*numbers, &mut all[..]);
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = all[index..].iter().step_by(count).sum();
        }
    }
}

pub fn all(world: &SimpleCommunicator, holds: bool) -> bool {
    !gather(world, [f64::from(holds)]).contains(&[0.0])
}

pub fn all_equal<const N: usize>(world: &SimpleCommunicator, own: [f64; N]) -> bool {
    gather(world, own).iter().all(|other| *other == own)
}

/// Where each rank's rows begin, and then where the last one's end.
pub fn first_rows(world: &SimpleCommunicator, own_count: usize) -> Vec<usize> {
    let counts = gather(world, [own_count as f64]);
    let ends = counts.iter().scan(0, |end, &[count]| {
        *end += count as usize;
        Some(*end)
    });
    std::iter::once(0).chain(ends).collect()
}

pub fn own_rows(world: &SimpleCommunicator, first_rows: &[usize]) -> Result<Range<u32>> {
    let (rank, rows) = (world.rank() as usize, first_rows[world.size() as usize]);
    check_count("block rows", rows)?;
    if rows == 0 {
        return Err(MatrixError::Empty.into());
    }
    Ok(first_rows[rank] as u32..first_rows[rank + 1] as u32)
}

/// This rank's result if all ranks succeeded, and otherwise the error of the first that did not.
///
/// Every rank must call it. Use it around any work of your own that can fail on one rank alone.
pub fn agree<T>(world: &SimpleCommunicator, result: Result<T>) -> Result<T> {
    const KINDS: [ErrorKind; 3] = [ErrorKind::Numerical, ErrorKind::Input, ErrorKind::Device];
    let error = result.as_ref().err();
    let mut message = error.map(Error::to_string).unwrap_or_default().into_bytes();
    let code = error.map_or(0, |error| error.kind() as u8);
    let outcomes = gather(world, [code.into(), message.len() as f64]);
    let failure = outcomes
        .iter()
        .enumerate()
        .find_map(|(rank, &[code, length])| {
            let kind = KINDS
                .into_iter()
                .find(|&kind| f64::from(kind as u8) == code)?;
            Some((rank, kind, length as usize))
        });
    let Some((rank, kind, length)) = failure else {
        return result;
    };
    message.resize(length, 0);
    world
        .process_at_rank(rank as i32)
        .broadcast_into(&mut message[..]);
    let message = String::from_utf8_lossy(&message).into_owned();
    Err(Error::Rank {
        rank,
        kind,
        message,
    })
}
