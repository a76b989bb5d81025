//! A run that is cut into launches gives the bits of one that is not, and can be stopped between them.

use std::ops::{ControlFlow, Range};

use ilufab::backend::Backend;
use ilufab::hardware::{Interpreted, Simulated, Transport, Watch};
use ilufab::krylov::{End, Stop};
use ilufab::matrix::norm;
use ilufab::{Config, Precision, Result};
use ilufab_sim::MemoryModel;
use ilufab_support::with;

use crate::rig::*;

/// A board that shows nothing of a running kernel, and takes one iteration in a launch.
struct Brief<T> {
    board: T,
    launches: usize,
}

fn brief<T>(board: T) -> Brief<T> {
    Brief { board, launches: 0 }
}

impl<T: Transport> Transport for Brief<T> {
    fn allocate(&mut self, words: &[usize]) -> Result<()> {
        self.board.allocate(words)
    }

    fn host(&mut self) -> Vec<&mut [u64]> {
        self.board.host()
    }

    fn upload(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        self.board.upload(parts)
    }

    fn download(&mut self, parts: &[(usize, Range<usize>)]) -> Result<()> {
        self.board.download(parts)
    }

    fn launch(&mut self, program_words: usize, _: &mut Watch) -> Result<ControlFlow<()>> {
        self.launches += 1;
        self.board
            .launch(program_words, &mut |_, _| ControlFlow::Continue(()))
    }

    fn launch_cycles(&self) -> u64 {
        1
    }

    fn describe(&self) -> String {
        self.board.describe()
    }
}

#[test]
fn both_forms_go_on_from_a_pause_with_the_same_bits() {
    let (a, b) = reservoir([6, 5, 4], 3);
    for factors in [Precision::F64, Precision::F32] {
        let options = with(on(Config::SMALL), |options| options.factors = factors);
        for stop in [(1e-8 * norm(&b), 99), (0.0, 4), (0.0, 5)] {
            let solve = |backend: &mut dyn Backend| {
                let mut x = vec![0.0; b.len()];
                (iterate(backend, &b, &mut x, stop).unwrap(), x)
            };
            let whole = solve(&mut interpreted(&a, options));
            // The interpreter forgets all that is on chip, as a card may that others share.
            let mut cut = load(&a, options, brief(Interpreted::new(&options.config))).unwrap();
            assert_eq!(solve(&mut cut), whole);
            let launches = transport::<Brief<Interpreted>>(&mut cut).launches;
            let before = 1 + usize::from(factors == Precision::F64);
            assert_eq!(launches, before + whole.0.half_steps.div_ceil(2));
            let board = Simulated::new(&options.config, MemoryModel::jittery(7)).unwrap();
            assert_eq!(solve(&mut load(&a, options, brief(board)).unwrap()), whole);
        }
    }
}

#[test]
fn a_board_shows_its_progress_and_is_cancelled_between_launches() {
    let ((a, b), options) = (reservoir([6, 5, 4], 3), on(Config::SMALL));
    let mut card = load(&a, options, brief(Interpreted::new(&options.config))).unwrap();
    let (mut x, mut seen) = (vec![0.0; b.len()], vec![]);
    let stop = Stop {
        residual: 0.0,
        half_steps: 20,
    };
    let run = card.iterate(&b, &mut x, stop, &mut |step, _| {
        seen.push(step);
        match step {
            3 => ControlFlow::Break(()),
            _ => ControlFlow::Continue(()),
        }
    });
    assert_eq!((run.unwrap().end, seen), (End::Cancelled, vec![1, 2, 3]));
    assert_eq!(transport::<Brief<Interpreted>>(&mut card).launches, 4);
    assert!(x.iter().all(|&x| x == 0.0));
}
