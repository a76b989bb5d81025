//! Runs the tasks of a pass on several threads, with no barrier between levels.
//!
//! Each thread walks its own share of the tasks. If it waits for one whose thread does not come, it
//! runs that itself. A task is claimed only once it can run, so a thread that has no core holds
//! nobody up for long, and the caller can finish a pass alone.
//!
//! The helpers are lent by the pool. They stay while passes follow each other closely.

use std::any::Any;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicPtr, AtomicU32, AtomicU64};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;
use std::{process, thread};

use super::buffer::View;
use super::schedule::{Flow, Schedule};
use crate::device::threads::Threads;
use crate::error::Result;
use crate::options::Options;
use crate::sparse::prefetch::prefetch;

/// What a task adds to the two sums of its pass.
pub type Sums = [f64; 2];
/// For a task that sums nothing.
pub const NO_SUMS: Sums = [0.0; 2];

/// Does the task with this number.
type Work<'a> = &'a (dyn Fn(usize) -> Sums + Sync);

/// No process has this number.
const ABSENT: u32 = 0;

/// With fewer of the matrix's values than this for each, more threads cost more than they save.
const VALUES_PER_THREAD: usize = 1 << 19;

/// The calling thread and its helpers.
pub struct Team {
    board: Arc<Board>,
    threads: Threads,
}

/// What the threads share.
struct Board {
    schedule: Schedule,
    /// The latest [`Pass`].
    pass: AtomicU64,
    /// Points at that pass's [`Work`], and dangles once all its tasks are done.
    work: AtomicPtr<()>,
    slots: Vec<Slot>,
    /// The tasks of each thread.
    shares: Vec<Vec<u32>>,
    /// For each helper, the process in which it is at work, or [`ABSENT`]. So the child of a `fork`
    /// finds none.
    helpers: Vec<AtomicU32>,
    /// The first panic of a task, which the caller takes over once the pass has ended.
    panic: Mutex<Option<Box<dyn Any + Send>>>,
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
    /// As many threads as `options` asks for, or by default as the schedule and a matrix of so many
    /// `values` can use.
    pub fn new(
        schedule: Schedule,
        values: usize,
        options: &Options,
        threads: &Threads,
    ) -> Result<Self> {
        let useful = match options.threads {
            0 => (2 * schedule.width()).min(values / VALUES_PER_THREAD),
            _ => schedule.tasks(),
        };
        let size = threads.count().min(useful).max(1);
        if size > 1 {
            // Threads that cannot start are an error of the analysis.
            threads.install(|| ())?;
        }
        let board = Arc::new(Board {
            slots: (0..schedule.tasks()).map(|_| Slot::default()).collect(),
            shares: schedule.shares(size),
            schedule,
            pass: AtomicU64::new(0),
            work: AtomicPtr::default(),
            helpers: (1..size).map(|_| AtomicU32::new(ABSENT)).collect(),
            panic: Mutex::new(None),
        });
        let threads = threads.clone();
        Ok(Self { board, threads })
    }

    /// The caller and its helpers.
    pub fn size(&self) -> usize {
        self.board.helpers.len() + 1
    }

    /// Calls `work` once on the rows of each task, and adds up the results in a fixed order.
    ///
    /// A call sees all that was written by the tasks that it needs under `flow`.
    pub fn run(&mut self, flow: Flow, work: &(dyn Fn(Range<usize>) -> Sums + Sync)) -> Sums {
        let schedule = &self.board.schedule;
        self.pass(flow, &|task| work(schedule.rows(task)))
    }

    /// [`Self::run`] in any order, for work that sets `count` sums.
    pub fn sums(
        &mut self,
        count: usize,
        work: &(dyn Fn(Range<usize>, &mut [f64]) + Sync),
    ) -> Vec<f64> {
        let schedule = &self.board.schedule;
        let mut parts = vec![0.0; schedule.tasks() * count];
        let view = View::of(&mut parts);
        self.pass(Flow::Free, &|task| {
            // SAFETY: each task has a part of its own.
            work(schedule.rows(task), unsafe {
                view.slice(task * count..(task + 1) * count)
            });
            NO_SUMS
        });
        let sum = |index| parts[index..].iter().step_by(count).sum();
        (0..count).map(sum).collect()
    }

    /// Its callers hold `self` exclusively, so passes never overlap.
    fn pass(&self, flow: Flow, work: Work) -> Sums {
        let board = &*self.board;
        let schedule = &board.schedule;
        let tasks = (0..schedule.tasks()).map(|position| schedule.task_at(position, flow));
        let add = |a: Sums, b: Sums| [a[0] + b[0], a[1] + b[1]];
        if board.helpers.is_empty() {
            return tasks.map(work).fold(NO_SUMS, add);
        }

        let pass = Pass(board.pass.load(Relaxed)).next(flow);
        let pointer = (&raw const work).cast_mut().cast();
        board.work.store(pointer, Relaxed);
        board.pass.store(pass.0, SeqCst);
        board.catching(|| self.call_helpers());
        board.do_share(0, pass);
        let is_patient = &mut true;
        let sums = tasks.map(|task| {
            board.complete(task, pass, is_patient);
            let sums = board.slots[task].sums.each_ref();
            sums.map(|bits| f64::from_bits(bits.load(Relaxed)))
        });
        let sums = sums.fold(NO_SUMS, add);
        let panic = board
            .panic
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .take();
        panic.map_or(sums, |panic| resume_unwind(panic))
    }

    /// Sends for the helpers that have left. If none can come, the caller does their shares.
    fn call_helpers(&self) {
        let (helpers, process) = (&self.board.helpers, process::id());
        if helpers.iter().all(|helper| helper.load(SeqCst) == process) {
            return;
        }
        let call = |helper: &AtomicU32| helper.swap(process, SeqCst) != process;
        let (called, board): (Vec<_>, _) = (helpers.iter().map(call).collect(), self.board.clone());
        let _ = self.threads.lend(move |helper, is_wanted| {
            if called.get(helper) == Some(&true) {
                board.help(helper, process, is_wanted);
            }
        });
    }
}

impl Board {
    /// A helper's stay, until no pass comes or the pool wants it back.
    fn help(&self, helper: usize, process: u32, is_wanted: &dyn Fn() -> bool) {
        let (mut last, mut backoff) = (Pass(0), Backoff::default());
        loop {
            let pass = Pass(self.pass.load(Acquire));
            if pass != last {
                self.do_share(helper + 1, pass);
                (last, backoff) = (pass, Backoff::default());
            } else if is_wanted() || !backoff.spin() {
                let presence = &self.helpers[helper];
                presence.store(ABSENT, SeqCst);
                // A pass that began just now has counted on this helper.
                if self.pass.load(SeqCst) == last.0 || presence.swap(process, SeqCst) == process {
                    return;
                }
            }
        }
    }

    /// No thread may unwind while the others work on what the caller has lent them.
    fn catching<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let keep = |panic| {
            let mut first = self.panic.lock().unwrap_or_else(PoisonError::into_inner);
            first.get_or_insert(panic);
        };
        catch_unwind(AssertUnwindSafe(work)).map_err(keep).ok()
    }

    /// A task keeps its thread in every flow, so that its data stay in that core's cache.
    fn do_share(&self, thread: usize, pass: Pass) {
        let (share, is_patient) = (self.shares[thread].iter(), &mut true);
        let start = |&task: &u32| self.start(task as usize, pass, is_patient);
        match pass.flow() {
            Flow::Down | Flow::Free => share.for_each(start),
            Flow::Up => share.rev().for_each(start),
        }
    }

    /// Returns once some thread has claimed `task`, which is in this thread's share.
    fn start(&self, task: usize, pass: Pass, is_patient: &mut bool) {
        let needs = self.schedule.needs(task, pass.flow());
        if self.state(task) == pass.unclaimed() {
            needs
                .iter()
                .for_each(|&it| prefetch(&self.slots[it as usize]));
            needs
                .iter()
                .for_each(|&it| self.complete(it as usize, pass, is_patient));
            self.try_run(task, pass);
        }
    }

    /// Returns once `task` is done. What holds it up is left to its own thread, whose cache has the
    /// data. A thread loses patience when it finds the same task ready and unclaimed twice.
    fn complete(&self, task: usize, pass: Pass, is_patient: &mut bool) {
        let (mut backoff, mut idle) = (Backoff::default(), None);
        while self.state(task) < pass.done() {
            if !*is_patient || backoff.has_waited_long() {
                let is_unclaimed = self.state(task) == pass.unclaimed();
                let ready = is_unclaimed.then(|| self.runnable(task, pass)).flatten();
                if let Some(ready) = ready.filter(|_| !*is_patient || ready == idle) {
                    self.try_run(ready, pass);
                    (backoff, *is_patient) = (Backoff::default(), false);
                    continue;
                }
                idle = ready;
            }
            backoff.wait();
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
            // SAFETY: `Team::pass` set the pointer before it announced the pass, and it neither
            // returns nor unwinds until this task is done.
            let work = unsafe { *self.work.load(Relaxed).cast::<Work>() };
            let found = self.catching(|| work(task)).unwrap_or(NO_SUMS);
            for (slot, sum) in sums.iter().zip(found) {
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
struct Backoff(u32);

impl Backoff {
    const SPINS: u32 = 512;
    const YIELDS: u32 = 512;

    /// True now and then: about once in the time of a task, and after each sleep.
    fn has_waited_long(&self) -> bool {
        self.0 % (Self::SPINS / 2) == Self::SPINS / 2 - 1 || self.0 > Self::SPINS + Self::YIELDS
    }

    /// Waits a moment on the core; false once that has gone on for too long.
    fn spin(&mut self) -> bool {
        self.0 = self.0.saturating_add(1);
        if self.0 <= Self::SPINS {
            std::hint::spin_loop();
        } else if self.0 <= Self::SPINS + Self::YIELDS {
            thread::yield_now();
        }
        self.0 <= Self::SPINS + Self::YIELDS
    }

    fn wait(&mut self) {
        if !self.spin() {
            thread::sleep(Duration::from_micros(50));
        }
    }
}
