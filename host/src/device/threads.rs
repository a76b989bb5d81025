//! The one pool of threads that all work on an analysis shares.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};
use std::{mem, process};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::error::{Error, Result};
use crate::options::Options;

/// Rust's own default, fixed here so that a refusal can name it.
const STACK_BYTES: usize = 2 << 20;

/// Threads that start when they are first needed, and again in the child of a `fork`.
#[derive(Clone)]
pub struct Threads {
    count: usize,
    pool: Arc<Mutex<Option<Pool>>>,
    /// How many calls of [`Self::install`] are under way.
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

    /// Runs `work`, whose parallel iterators then use these threads.
    pub fn install<T: Send>(&self, work: impl FnOnce() -> T + Send) -> Result<T> {
        struct Demand<'a>(&'a AtomicUsize);
        impl Drop for Demand<'_> {
            fn drop(&mut self) {
                self.0.fetch_sub(1, Relaxed);
            }
        }
        let pool = self.pool()?;
        self.demand.fetch_add(1, Relaxed);
        let _demand = Demand(&self.demand);
        Ok(pool.install(work))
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
