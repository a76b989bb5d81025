//! What the ranks tell each other. All get the same bits, so all take the same branches.

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use crate::error::{Error, ErrorKind, Result};
use crate::method::system::Communicator;

/// The processes that share a system, as one of them sees them. Only the thread that calls the
/// solver calls these.
pub trait Ranks {
    /// This one's number, from 0.
    fn rank(&self) -> usize;

    /// How many there are.
    fn count(&self) -> usize;

    /// This one's number among those on its machine, by which it picks a device. It is collective.
    fn rank_on_node(&self) -> usize;

    /// Fills `all` with each rank's `own`, in rank order. All give as many words.
    fn gather(&self, own: &[u64], all: &mut [u64]);

    /// Sends and receives these messages at once, each with the other's rank, and waits for all.
    /// None is empty, or for this rank itself.
    fn exchange(&self, sent: &[(usize, &[u64])], received: &mut [(usize, &mut [u64])]);
}

/// Each rank's numbers, one rank after another. They are of 64 bits.
pub fn gather<T: Pod>(ranks: &dyn Ranks, own: &[T]) -> Vec<T> {
    let mut all = vec![T::zeroed(); own.len() * ranks.count()];
    ranks.gather(cast_slice(own), cast_slice_mut(&mut all));
    all
}

pub fn all(ranks: &dyn Ranks, holds: bool) -> bool {
    !gather(ranks, &[u64::from(holds)]).contains(&0)
}

pub fn all_equal(ranks: &dyn Ranks, own: &[f64]) -> bool {
    (gather(ranks, own).chunks(own.len())).all(|other| other == own)
}

/// Gives each rank its list, and returns the lists that they give this one. It is for set-up.
pub fn all_to_all(ranks: &dyn Ranks, lists: &[Vec<u64>]) -> Vec<Vec<u64>> {
    let swap = |sent: &[Vec<u64>], mut received: Vec<Vec<u64>>| {
        let own = ranks.rank();
        let travels = |rank: usize, list: &[u64]| rank != own && !list.is_empty();
        let out = sent.iter().map(Vec::as_slice).enumerate();
        let due = received.iter_mut().map(Vec::as_mut_slice).enumerate();
        ranks.exchange(
            &Vec::from_iter(out.filter(|(rank, list)| travels(*rank, list))),
            &mut Vec::from_iter(due.filter(|(rank, list)| travels(*rank, list))),
        );
        received[own].clone_from(&sent[own]);
        received
    };
    let lengths = Vec::from_iter(lists.iter().map(|list| vec![list.len() as u64]));
    let due = swap(&lengths, vec![vec![0]; lists.len()]);
    let room = due.iter().map(|length| vec![0; length[0] as usize]);
    swap(lists, room.collect())
}

/// Adds in rank order.
pub struct Sums<'a>(pub &'a dyn Ranks);

impl Communicator for Sums<'_> {
    fn sum(&self, numbers: &mut [f64]) {
        let (count, all) = (numbers.len(), gather(self.0, numbers));
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = all[index..].iter().step_by(count).sum();
        }
    }
}

/// This rank's result if all ranks succeeded, and otherwise the error of the first that did not.
pub fn agree<T>(ranks: &dyn Ranks, result: Result<T>) -> Result<T> {
    const KINDS: [ErrorKind; 3] = [ErrorKind::Numerical, ErrorKind::Input, ErrorKind::Device];
    let error = result.as_ref().err();
    let message = error.map(Error::to_string).unwrap_or_default().into_bytes();
    let code = error.map_or(0, |error| error.kind() as u64);
    let outcomes = gather(ranks, &[code, message.len() as u64]);
    let mut outcomes = outcomes.as_chunks().0.iter().enumerate();
    let failure = outcomes.find_map(|(rank, &[code, length])| {
        let kind = KINDS.into_iter().find(|&kind| kind as u64 == code)?;
        Some((rank, kind, length as usize))
    });
    let Some((rank, kind, length)) = failure else {
        return result;
    };
    let mut words = vec![0_u64; length / size_of::<u64>() + 1];
    if rank == ranks.rank() {
        cast_slice_mut(&mut words)[..length].copy_from_slice(&message);
    }
    let all = gather(ranks, &words);
    let bytes = &cast_slice(&all[rank * words.len()..])[..length];
    Err(Error::Rank {
        rank,
        kind,
        message: String::from_utf8_lossy(bytes).into_owned(),
    })
}
