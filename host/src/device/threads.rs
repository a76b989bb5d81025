//! The one pool of threads that all work on an analysis shares.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};
use std::{mem, process};

use rayon::{Scope, ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::options::Options;

/// Rust's own default, fixed here so that a refusal can name it.
const STACK_BYTES: usize = 2 << 20;

const BRIEF_WAIT: Duration = Duration::from_micros(100);

/// Threads that start when they are first needed, and again in the child of a `fork`.
#[derive(Clone)]
pub struct Threads {
    count: usize,
    pool: Arc<Mutex<Option<Pool>>>,
    /// How many calls of [`Self::install`] and [`Self::map`] are under way.
    demand: Arc<AtomicUsize>,
}

struct Pool {
    threads: Option<Arc<ThreadPool>>,
    process: u32,
}

impl Drop for Pool {
    fn drop(&mut self) {
        // A child has none of its parent's threads, and their locks may be held for ever.
        if self.process != process::id() {
            mem::forget(self.threads.take());
        }
    }
}

/// A claim on the pool, for as long as it lives.
struct Demand<'a>(&'a AtomicUsize);

impl<'a> Demand<'a> {
    fn new(count: &'a AtomicUsize) -> Self {
        count.fetch_add(1, Relaxed);
        Self(count)
    }
}

impl Drop for Demand<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}

/// Each worker wakes a few more before it begins, because waking costs the waker time.
fn join_in<'a>(scope: &Scope<'a>, worker: usize, workers: usize, work: &'a (dyn Fn() + Sync)) {
    const FAN: usize = 4;
    for other in (FAN * worker + 1..workers).take(FAN) {
        scope.spawn(move |scope| join_in(scope, other, workers, work));
    }
    work();
}

impl Threads {
    /// As many as `options` allows.
    pub fn new(options: &Options) -> Self {
        Self {
            count: options.thread_count(),
            pool: Arc::default(),
            demand: Arc::default(),
        }
    }

    /// How many there are.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Whether they speed up a plain pass over so many values, which one may end before others wake.
    pub(crate) fn pay_for(&self, values: usize) -> bool {
        self.count > 1 && values * self.count.min(8) >= 1 << 19
    }

    /// Runs `work`, whose parallel iterators then use these threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T> {
        let (pool, _demand) = (self.pool()?, Demand::new(&self.demand));
        Ok(pool.install(work))
    }

    /// The results of `work` on each item, in order. The caller begins at once, and the others
    /// join as they wake, so it suits work of a fraction of a millisecond.
    pub(crate) fn map<I: ExactSizeIterator + Send, T: Send>(
        &self,
        items: I,
        work: impl Fn(I::Item) -> T + Sync,
    ) -> Result<Vec<T>> {
        let workers = self.count.min(items.len());
        if workers <= 1 {
            return Ok(items.map(work).collect());
        }
        let (pool, _demand) = (self.pool()?, Demand::new(&self.demand));
        let mut results = Vec::from_iter((0..items.len()).map(|_| None));
        let left = Mutex::new(items.zip(&mut results));
        let next = || left.lock().unwrap_or_else(PoisonError::into_inner).next();
        let ended = AtomicUsize::new(0);
        let work_off = || {
            while let Some((item, result)) = next() {
                *result = Some(work(item));
            }
            ended.fetch_add(1, Relaxed);
        };
        pool.in_place_scope(|scope| {
            join_in(scope, 0, workers, &work_off);
            // The scope's own wait would sleep, and waking takes longer than the others do.
            let start = Instant::now();
            while ended.load(Relaxed) < workers && start.elapsed() < BRIEF_WAIT {
                std::hint::spin_loop();
            }
        });
        Ok(results.into_iter().flatten().collect())
    }

    /// Starts `work` on each thread, and does not wait. It is told the thread's number, and can
    /// ask whether the thread is wanted for other work.
    pub(crate) fn lend(
        &self,
        work: impl Fn(usize, &dyn Fn() -> bool) + Send + Sync + 'static,
    ) -> Result<()> {
        let demand = self.demand.clone();
        (self.pool()?)
            .spawn_broadcast(move |thread| work(thread.index(), &|| demand.load(Relaxed) > 0));
        Ok(())
    }

    fn pool(&self) -> Result<Arc<ThreadPool>> {
        let (count, process) = (self.count, process::id());
        let mut pool = self.pool.lock().unwrap_or_else(PoisonError::into_inner);
        let own = pool.as_ref().filter(|pool| pool.process == process);
        if let Some(threads) = own.and_then(|pool| pool.threads.clone()) {
            return Ok(threads);
        }
        let started = ThreadPoolBuilder::new()
            .num_threads(count)
            .stack_size(STACK_BYTES)
            .build();
        let refused = |cause| {
            Error::Device(format!(
                "cannot start {count} threads with stacks of {STACK_BYTES} bytes: {cause}"
            ))
        };
        let started = Arc::new(started.map_err(refused)?);
        let threads = Some(started.clone());
        *pool = Some(Pool { threads, process });
        Ok(started)
    }
}
