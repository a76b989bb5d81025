//! Runs the tasks of a pass on several threads, with no barrier between levels.
//!
//! Each thread walks its own share of the tasks. If one is not ready, the thread runs what it
//! needs, whoever's share that is. A task is claimed only once it can run, so a thread that waits
//! or has no core holds nobody up, and the caller can finish a pass alone.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use std::thread::{self, Thread};
use std::time::Duration;

use super::schedule::{Flow, Schedule};
use crate::error::{Error, Result};
use crate::options::Options;

/// What a task adds to the two sums of its pass.
pub type Sums = [f64; 2];
/// For a task that sums nothing.
pub const NO_SUMS: Sums = [0.0; 2];

type Work<'a> = &'a (dyn Fn(Range<usize>) -> Sums + Sync);

/// With fewer of the matrix's values than this for each, more threads cost more than they save.
const VALUES_PER_THREAD: usize = 1 << 19;

/// The calling thread and its helpers.
pub struct Team {
    board: Arc<Board>,
    helpers: Vec<Thread>,
    _pool: Option<rayon::ThreadPool>,
}

/// What the threads share.
struct Board {
    schedule: Schedule,
    threads: usize,
    /// The latest [`Pass`].
    pass: AtomicU64,
    /// Points at that pass's [`Work`], and dangles once all its tasks are done.
    work: AtomicPtr<()>,
    slots: Vec<Slot>,
    dismissed: AtomicBool,
}

/// A task's progress and result, on a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Slot {
    state: AtomicU64,
    sums: [AtomicU64; 2],
}

/// A pass's serial number and flow in one word. A slot's state only ever rises, through the three
/// values of each pass, so a thread that still looks at an old pass finds all of it done.
#[derive(Clone, Copy, PartialEq)]
struct Pass(u64);

impl Pass {
    fn next(self, flow: Flow) -> Self {
        Self((self.done() + 4) | flow as u64)
    }
    fn flow(self) -> Flow {
        [Flow::Down, Flow::Up, Flow::Free][self.0 as usize & 3]
    }
    fn unclaimed(self) -> u64 {
        self.done() - 4
    }
    fn running(self) -> u64 {
        self.done() - 1
    }
    fn done(self) -> u64 {
        self.0 & !3
    }
}

impl Team {
    /// Starts the threads that `options` asks for, or by default as many as the schedule and
    /// a matrix of so many `values` can use.
    pub fn new(schedule: Schedule, values: usize, options: &Options) -> Result<Self> {
        let useful = match options.threads {
            0 => (2 * schedule.width()).min(values / VALUES_PER_THREAD),
            _ => schedule.tasks(),
        };
        let threads = options.thread_count().min(useful).max(1);
        let board = Arc::new(Board {
            slots: (0..schedule.tasks()).map(|_| Slot::default()).collect(),
            schedule,
            threads,
            pass: AtomicU64::new(0),
            work: AtomicPtr::default(),
            dismissed: AtomicBool::new(false),
        });
        let pool = (threads > 1)
            .then(|| {
                rayon::ThreadPoolBuilder::new()
                    .num_threads(threads - 1)
                    .build()
            })
            .transpose()
            .map_err(|cause| Error::Device(format!("cannot start {threads} threads: {cause}")))?;
        let mut helpers = vec![];
        if let Some(pool) = &pool {
            helpers = pool.broadcast(|_| thread::current());
            let board = board.clone();
            pool.spawn_broadcast(move |helper| board.help(helper.index() + 1));
        }
        Ok(Self {
            board,
            helpers,
            _pool: pool,
        })
    }

    pub fn threads(&self) -> usize {
        self.board.threads
    }

    /// Calls `work` once on the rows of each task, and adds up the results in a fixed order.
    ///
    /// A call sees all that was written by the tasks that it needs under `flow`.
    pub fn run(&mut self, flow: Flow, work: Work) -> Sums {
        let board = &*self.board;
        let schedule = &board.schedule;
        let tasks = (0..schedule.tasks()).map(|position| schedule.task_at(position, flow));
        let add = |a: Sums, b: Sums| [a[0] + b[0], a[1] + b[1]];
        if self.helpers.is_empty() {
            return tasks
                .map(|task| work(schedule.rows(task)))
                .fold(NO_SUMS, add);
        }

        let _guard = AbortOnPanic(thread::panicking());
        let pass = Pass(board.pass.load(Relaxed)).next(flow);
        let pointer = (&raw const work).cast_mut().cast();
        board.work.store(pointer, Relaxed);
        board.pass.store(pass.0, Release);
        self.helpers.iter().for_each(Thread::unpark);
        board.do_share(0, pass);
        let sums = tasks.map(|task| {
            board.complete(task, pass);
            let sums = board.slots[task].sums.each_ref();
            sums.map(|bits| f64::from_bits(bits.load(Relaxed)))
        });
        sums.fold(NO_SUMS, add)
    }
}

impl Drop for Team {
    fn drop(&mut self) {
        self.board.dismissed.store(true, Release);
        self.helpers.iter().for_each(Thread::unpark);
    }
}

impl Board {
    /// A helper's life.
    fn help(&self, thread: usize) {
        let (mut last, mut patience) = (Pass(0), Patience::default());
        while !self.dismissed.load(Acquire) {
            let pass = Pass(self.pass.load(Acquire));
            if pass == last {
                patience.wait(thread::park);
            } else {
                self.do_share(thread, pass);
                (last, patience) = (pass, Patience::default());
            }
        }
    }

    /// A task keeps its thread in every flow, so that its data stay in that core's cache.
    fn do_share(&self, thread: usize, pass: Pass) {
        let share = (thread..self.slots.len()).step_by(self.threads);
        match pass.flow() {
            Flow::Down | Flow::Free => share.for_each(|task| self.start(task, pass)),
            Flow::Up => share.rev().for_each(|task| self.start(task, pass)),
        }
    }

    /// Returns once some thread has claimed `task`.
    fn start(&self, task: usize, pass: Pass) {
        let mut patience = Patience::default();
        while self.state(task) == pass.unclaimed() {
            match self.runnable(task, pass) {
                Some(ready) => {
                    self.try_run(ready, pass);
                    patience = Patience::default();
                }
                None => patience.wait(nap),
            }
        }
    }

    /// Returns once `task` is done.
    fn complete(&self, task: usize, pass: Pass) {
        self.start(task, pass);
        let mut patience = Patience::default();
        while self.state(task) < pass.done() {
            patience.wait(nap);
        }
    }

    /// `task` if it is ready, or else a ready and unclaimed one that it waits for.
    fn runnable(&self, mut task: usize, pass: Pass) -> Option<usize> {
        'descend: loop {
            let mut ready = true;
            for &needed in self.schedule.needs(task, pass.flow()) {
                let state = self.state(needed as usize);
                if state == pass.unclaimed() {
                    task = needed as usize;
                    continue 'descend;
                }
                ready &= state >= pass.done();
            }
            return ready.then_some(task);
        }
    }

    fn try_run(&self, task: usize, pass: Pass) {
        let Slot { state, sums } = &self.slots[task];
        let claim = state.compare_exchange(pass.unclaimed(), pass.running(), Acquire, Relaxed);
        if claim.is_ok() {
            // SAFETY: `Team::run` set the pointer before it announced the pass, and it neither
            // returns nor unwinds until this task is done.
            let work = unsafe { *self.work.load(Relaxed).cast::<Work>() };
            for (slot, sum) in sums.iter().zip(work(self.schedule.rows(task))) {
                slot.store(sum.to_bits(), Relaxed);
            }
            state.store(pass.done(), Release);
        }
    }

    fn state(&self, task: usize) -> u64 {
        self.slots[task].state.load(Acquire)
    }
}

/// Spins for about as long as a task takes, then offers the core to others, then leaves it.
#[derive(Default)]
struct Patience(u32);

impl Patience {
    const SPINS: u32 = 512;
    const YIELDS: u32 = 512;

    fn wait(&mut self, rest: fn()) {
        self.0 = self.0.saturating_add(1);
        if self.0 <= Self::SPINS {
            std::hint::spin_loop();
        } else if self.0 <= Self::SPINS + Self::YIELDS {
            thread::yield_now();
        } else {
            rest();
        }
    }
}

fn nap() {
    thread::sleep(Duration::from_micros(50));
}

/// Unwinding would free what the helpers still work on. It holds whether the thread was
/// unwinding already.
struct AbortOnPanic(bool);

impl Drop for AbortOnPanic {
    fn drop(&mut self) {
        if thread::panicking() && !self.0 {
            std::process::abort();
        }
    }
}
