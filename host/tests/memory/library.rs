//! The library's calls, under an allocator with a budget. An abort fails the whole test program.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::{Cell, RefCell};
use std::fmt::Debug;

use ilufab::formats::npz::{self, Format};
use ilufab::formats::{Coo, EllWidth};
use ilufab::generate::{Reservoir, laplacian};
use ilufab::matrix::{BlockCsr, MatrixError};
use ilufab::opm::{ColorOrder, Encoder, Limits};
use ilufab::{Analysis, BackendKind, Error, ErrorKind, Options, Ordering, Result, mtx};

/// Buffers of a fixed size are smaller, and are never refused.
const LARGE: usize = 100_000;

thread_local! {
    /// The bytes that this thread may still take in large arrays, while it has a budget.
    static LEFT: Cell<Option<usize>> = const { Cell::new(None) };
    /// The size last refused, and by how much it was over.
    static REFUSED: Cell<Option<(usize, usize)>> = const { Cell::new(None) };
}

/// Whether the budget lets an array go from one size to another.
fn resize(old: usize, new: usize) -> bool {
    let Some(left) = LEFT.get() else { return true };
    let [old, new] = [old, new].map(|size| if size < LARGE { 0 } else { size });
    match (left + old).checked_sub(new) {
        Some(left) => LEFT.set(Some(left)),
        None => REFUSED.set(Some((new, new - left - old))),
    }
    new <= left + old
}

struct Budgeted;

#[global_allocator]
static ALLOCATOR: Budgeted = Budgeted;

// SAFETY: each call fails, or goes to `System` unchanged.
unsafe impl GlobalAlloc for Budgeted {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        match resize(0, layout.size()) {
            // SAFETY: the caller's promises are those that `System` needs.
            true => unsafe { System.alloc(layout) },
            false => std::ptr::null_mut(),
        }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, bytes: usize) -> *mut u8 {
        match resize(layout.size(), bytes) {
            // SAFETY: as in `alloc`.
            true => unsafe { System.realloc(memory, layout, bytes) },
            false => std::ptr::null_mut(),
        }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        resize(layout.size(), 0);
        // SAFETY: as in `alloc`.
        unsafe { System.dealloc(memory, layout) }
    }
}

/// Raises the budget from nothing, each time by what was lacking. So every array that some limit
/// could refuse is refused once.
#[track_caller]
fn under_every_budget<T: PartialEq + Debug>(call: impl Fn() -> Result<T>) {
    let mut budget = 0;
    loop {
        LEFT.set(Some(budget));
        let result = call();
        LEFT.set(None);
        let Some((size, lacking)) = REFUSED.take() else {
            assert!(budget > 0, "nothing was large enough to refuse");
            assert!(result.unwrap() == call().unwrap());
            return;
        };
        let error = result.unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Device, "{error}");
        assert!(
            matches!(error, Error::Matrix(MatrixError::OutOfMemory { bytes }) if bytes == size),
            "{size} bytes were refused: {error}"
        );
        budget += lacking;
    }
}

fn sample() -> BlockCsr {
    laplacian(&[170, 170]).unwrap()
}

#[test]
fn the_generators_return_the_error() {
    under_every_budget(|| laplacian(&[200, 200]));
    under_every_budget(|| Reservoir::new([32; 3]).system());
}

#[test]
fn blocks_from_triplets_return_the_error() {
    let a = sample();
    under_every_budget(|| Ok(BlockCsr::from_triplets(a.scalar_rows(), 2, a.triplets())?));
}

#[test]
fn the_text_readers_return_the_error() {
    let (a, mut text) = (sample(), Vec::new());
    mtx::write_matrix(&mut text, &a).unwrap();
    under_every_budget(|| mtx::parse(&text[..], "A.mtx")?.into_blocks(None));

    let (file, length) = (tempfile::NamedTempFile::new().unwrap(), a.values().len());
    let text = format!("%%MatrixMarket matrix coordinate real general\n{length} 1 1\n1 1 1\n");
    std::fs::write(&file, text).unwrap();
    under_every_budget(|| mtx::read_vector(&file, length));
}

#[test]
fn the_npz_reader_returns_the_error() {
    let (a, file) = (sample(), tempfile::NamedTempFile::new().unwrap());
    let coo = Coo::new(a.scalar_rows(), a.scalar_rows(), a.triplets().collect()).unwrap();
    let (dia, hyb) = (
        Format::Dia { max_fill: 3.0 },
        Format::Hyb(EllWidth::User(3)),
    );
    for format in [Format::Coo, Format::Csr, Format::Bsr, Format::Ell, dia, hyb] {
        npz::write(&file, &coo, format, 2).unwrap();
        under_every_budget(|| mtx::read(&file));
    }
}

#[test]
fn opms_encoder_returns_the_error() {
    let (a, _) = Reservoir::new([24; 3]).system().unwrap();
    let limits = Limits::default();
    let order = ColorOrder::new(a.pattern(), Ordering::Level, &limits);
    under_every_budget(|| {
        let mut encoder = Encoder::new(a.pattern().clone(), order.clone(), limits)?;
        Ok(encoder.encode(&a)?.result_sizes)
    });
}

#[test]
fn a_newton_step_returns_the_error() {
    let (a, b) = Reservoir::new([32; 3]).system().unwrap();
    let x = RefCell::new(b.clone());
    for backend in [BackendKind::Reference, BackendKind::Cpu] {
        let mut options = Options::new(backend);
        (options.threads, options.max_iter) = (1, 1);
        under_every_budget(|| {
            let x = &mut x.borrow_mut();
            x.fill(0.0);
            let mut analysis = Analysis::new(a.pattern(), 3, &options)?;
            Ok(analysis.factorise(a.values())?.solve(&b, x)?.history)
        });
    }
}
