//! Ranks that are threads of one process.

use std::cell::Cell;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::thread;

use ilufab::distributed::Ranks;

pub struct Thread {
    rank: usize,
    to: Vec<Sender<Vec<u64>>>,
    from: Vec<Receiver<Vec<u64>>>,
    /// A bit for each rank that an exchange has gone to.
    pub talked_to: Cell<u64>,
}

impl Ranks for &Thread {
    fn rank(&self) -> usize {
        self.rank
    }

    fn count(&self) -> usize {
        self.to.len()
    }

    fn rank_on_node(&self) -> usize {
        self.rank
    }

    fn gather(&self, own: &[u64], all: &mut [u64]) {
        (self.to.iter()).for_each(|to| to.send(own.into()).unwrap());
        for (words, from) in all.chunks_mut(own.len()).zip(&self.from) {
            words.copy_from_slice(&from.recv().unwrap());
        }
    }

    fn exchange(&self, sent: &[(usize, &[u64])], received: &mut [(usize, &mut [u64])]) {
        for &(rank, words) in sent {
            assert!(rank != self.rank && !words.is_empty());
            self.talked_to.update(|bits| bits | 1 << rank);
            self.to[rank].send(words.into()).unwrap();
        }
        for (rank, words) in received {
            words.copy_from_slice(&self.from[*rank].recv().unwrap());
        }
    }
}

/// What `work` returns on each rank. One that leaves early makes the others panic, not hang.
pub fn run<T: Send>(count: usize, work: impl Fn(&Thread) -> T + Sync) -> Vec<T> {
    let mut threads = Vec::from_iter((0..count).map(|rank| Thread {
        rank,
        to: Vec::new(),
        from: Vec::new(),
        talked_to: Cell::new(0),
    }));
    for (sender, receiver) in (0..count * count).map(|pair| (pair / count, pair % count)) {
        let (to, from) = channel();
        threads[sender].to.push(to);
        threads[receiver].from.push(from);
    }
    thread::scope(|scope| {
        let work = &work;
        let started = threads.into_iter().map(|it| scope.spawn(move || work(&it)));
        let started = Vec::from_iter(started);
        started.into_iter().map(|it| it.join().unwrap()).collect()
    })
}
