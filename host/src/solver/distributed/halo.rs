//! The exchange of the rows that other ranks' products read.

use mpi::Count;
use mpi::datatype::{Partition, PartitionMut};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{Communicator, CommunicatorCollectives, Equivalence};

pub struct Halo {
    block_size: usize,
    /// This rank's rows that go out, rank by rank, counted from its first.
    sent_rows: Vec<u32>,
    /// For each rank, how many rows go to it, and how many come from it.
    sent_counts: Vec<Count>,
    received_counts: Vec<Count>,
    sent: Vec<f64>,
    received: Vec<f64>,
}

impl Halo {
    /// `ghosts` are the rows of other ranks that this one reads, rising.
    pub fn new(
        world: &SimpleCommunicator,
        first_rows: &[usize],
        ghosts: &[u32],
        block_size: usize,
    ) -> Self {
        let before = |row: usize| ghosts.partition_point(|&ghost| (ghost as usize) < row) as Count;
        let received_counts: Vec<_> = (first_rows.windows(2))
            .map(|ends| before(ends[1]) - before(ends[0]))
            .collect();
        let mut sent_counts = vec![0; received_counts.len()];
        world.all_to_all_into(&received_counts[..], &mut sent_counts[..]);
        let mut sent_rows = vec![0; sent_counts.iter().map(|&count| count as usize).sum()];
        swap(
            world,
            1,
            (ghosts, &received_counts),
            (&mut sent_rows, &sent_counts),
        );
        let first = first_rows[world.rank() as usize] as u32;
        sent_rows.iter_mut().for_each(|row| *row -= first);
        Self {
            sent: vec![0.0; sent_rows.len() * block_size],
            received: vec![0.0; ghosts.len() * block_size],
            block_size,
            sent_rows,
            sent_counts,
            received_counts,
        }
    }

    /// Sends this rank's share of `x`, and gives the ghosts' values.
    pub fn exchange(&mut self, world: &SimpleCommunicator, x: &[f64]) -> &[f64] {
        let size = self.block_size;
        for (to, &row) in self.sent.chunks_exact_mut(size).zip(&self.sent_rows) {
            to.copy_from_slice(&x[row as usize * size..][..size]);
        }
        let sent = (&self.sent[..], &self.sent_counts[..]);
        swap(
            world,
            size,
            sent,
            (&mut self.received, &self.received_counts),
        );
        &self.received
    }
}

/// An all-to-all of so many rows, of `size` items each, to and from each rank.
fn swap<T: Equivalence>(
    world: &SimpleCommunicator,
    size: usize,
    (sent, sent_rows): (&[T], &[Count]),
    (received, received_rows): (&mut [T], &[Count]),
) {
    let shares = |rows: &[Count]| -> (Vec<_>, Vec<_>) {
        let counts = rows.iter().map(|rows| rows * size as Count);
        let placed = counts.scan(0, |end, count| {
            *end += count;
            Some((count, *end - count))
        });
        placed.unzip()
    };
    let ((counts, starts), (due, places)) = (shares(sent_rows), shares(received_rows));
    world.all_to_all_varcount_into(
        &Partition::new(sent, counts, starts),
        &mut PartitionMut::new(received, due, places),
    );
}
