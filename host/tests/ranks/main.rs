//! One system over several ranks, which are threads here. `mpi.rs` has real ones.

mod piece;
mod threads;

use std::ops::ControlFlow;

use ilufab::distributed::{RankSolver, Ranks, Terms};
use ilufab::generate::Reservoir;
use ilufab::matrix::{BlockCsr, relative_difference};
use ilufab::{Analysis, Report, Settings, Status, Well, Wells};
use piece::{Border, Piece};

const CELLS: usize = 4 * 4 * 18;

fn system() -> (BlockCsr, Vec<f64>) {
    let mut model = Reservoir::new([4, 4, 18]);
    (model.inactive, model.faults, model.wells) = (0.0, 0, 0);
    model.system().unwrap()
}

fn settings(line: &str) -> Settings {
    let mut settings = Settings::default();
    for pair in format!("backend=cpu threads=1 tol=1e-9 {line}").split_whitespace() {
        let (key, value) = pair.split_once('=').unwrap();
        settings.set(key, value).unwrap();
    }
    settings
}

/// Three ranks own six layers each, and any more own nothing.
fn layers(a: &BlockCsr, rank: usize, border: Border) -> Piece {
    Piece::new(a, |row| row * 3 / CELLS == rank, border)
}

/// The joined `x` and the report, after `solve` has run on each rank.
fn solved(
    count: usize,
    border: Border,
    line: &str,
    solve: impl Fn(&mut RankSolver, &Piece, &[f64], &mut [f64]) -> Report + Sync,
) -> (Vec<f64>, Report) {
    let (a, b) = system();
    let outcomes = threads::run(count, |ranks| {
        let piece = layers(&a, ranks.rank(), border);
        let mut solver = RankSolver::new(ranks, &piece.part(), 3, &settings(line)).unwrap();
        ranks.talked_to.set(0);
        solver.factorise(&piece.values).unwrap();
        let mut x = piece.pick(&vec![0.0; b.len()]);
        let report = solve(&mut solver, &piece, &piece.pick(&b), &mut x);
        assert_eq!(
            ranks.talked_to.get(),
            [0b010, 0b101, 0b010, 0][ranks.rank()]
        );
        (piece, x, report)
    });
    let mut whole = vec![f64::NAN; b.len()];
    for (piece, x, report) in &outcomes {
        piece.join(x, &mut whole);
        assert_eq!(report.history, outcomes[0].2.history);
    }
    (whole, outcomes[0].2.clone())
}

fn plainly(count: usize, border: Border, line: &str) -> Report {
    let (x, report) = solved(count, border, line, |it, _, b, x| it.solve(b, x).unwrap());
    let (a, b) = system();
    let reduction = relative_difference(&a.times(&x), &b);
    assert!(report.converged && reduction <= 1e-9, "{line}: {report:?}");
    assert!((report.true_reduction / reduction - 1.0).abs() < 0.01);
    report
}

#[test]
fn any_numbering_method_and_back_end_reaches_the_goal() {
    for border in [Border::Overlap, Border::Reversed, Border::Ghosts] {
        for line in [
            "",
            "backend=reference",
            "method=gmres",
            "ordering=color",
            "precond=jacobi",
            "precond=cpr pressure-index=0",
            "precond=cpr pressure-index=0 method=gmres",
        ] {
            let _ = plainly(4, border, line);
        }
    }
}

#[test]
fn the_fused_loop_takes_the_steps_of_the_hosts() {
    for precond in ["ilu0", "cpr pressure-index=0"] {
        let lines = ["cpu", "reference"].map(|it| format!("backend={it} precond={precond}"));
        let [fused, host] = lines.map(|line| plainly(3, Border::Overlap, &line).history);
        assert!(relative_difference(&fused[..6], &host[..6]) < 1e-8);
    }
}

#[test]
fn overlap_saves_iterations() {
    let [with, without] =
        [Border::Reversed, Border::Ghosts].map(|it| plainly(3, it, "").iterations);
    assert!(with < without, "{with} and {without}");
}

/// One well on a rank's border, and one across it.
fn wells(a: &BlockCsr, place: impl Fn(u32) -> Option<u32>) -> Wells {
    let mut wells = Wells::new(3, 1).unwrap();
    for cells in [[84, 90], [82, 98]] {
        let first = a.pattern().find(cells[0], cells[0]).unwrap() * 9;
        let column = [0, 3, 6].map(|at| 0.2 * a.values()[first + at]);
        if let [Some(one), Some(other)] = cells.map(|cell| place(cell as u32)) {
            let well = Well {
                cells: &[one, other],
                b: &[1.0, 0.0, 0.0, 1.0, 0.0, 0.0],
                c: &[column, column].concat(),
                d_inverse: &[-1.0],
            };
            wells.push(well).unwrap();
        }
    }
    wells
}

#[test]
fn wells_and_a_term_give_the_answer_of_one_process() {
    let ((a, b), cell) = (system(), 200);
    let diagonal = a.values()[a.pattern().find(cell, cell).unwrap() * 9];
    let term = |x: &[f64], y: &mut [f64]| {
        y[0] += diagonal * x[0];
        Ok(())
    };
    let mut analysis = Analysis::with_settings(a.pattern(), 3, &settings("")).unwrap();
    let (mut alone, mut own_term, all_wells) = (vec![0.0; b.len()], term, wells(&a, Some));
    let mut solver = analysis.factorise(a.values()).unwrap();
    let mut solver = solver.with_wells(&all_wells);
    let report = (solver.with_term_on(&[cell as u32], &mut own_term)).solve(&b, &mut alone);
    assert!(report.unwrap().converged);
    assert!(
        relative_difference(&a.times(&alone), &b) > 1e-4,
        "they matter"
    );

    for line in [
        "",
        "backend=reference",
        "method=gmres ordering=color",
        "precond=cpr pressure-index=0",
    ] {
        let (x, report) = solved(4, Border::Overlap, line, |solver, piece, b, x| {
            let (wells, mut term) = (wells(&a, |cell| piece.place(cell)), term);
            let (cells, mut terms) = (piece.place(cell as u32), Terms::default());
            (terms.wells, terms.term_cells) = (Some(&wells), Some(cells.as_slice()));
            terms.term = cells.map(|_| &mut term as _);
            let go_on = |_| ControlFlow::Continue(());
            solver.solve_with(b, x, terms, go_on).unwrap()
        });
        assert!(report.converged && relative_difference(&x, &alone) < 1e-6);
        assert!(line.contains("gmres") || report.restarts == 0);
    }
}

#[test]
fn one_rank_cancels_for_all() {
    let (_, report) = solved(3, Border::Overlap, "", |solver, piece, b, x| {
        let watch = |step: ilufab::Step| match piece.rows[0] == 0 && step.iterations == 2.0 {
            true => ControlFlow::Break(()),
            false => ControlFlow::Continue(()),
        };
        solver.solve_with(b, x, Terms::default(), watch).unwrap()
    });
    assert_eq!((report.status, report.iterations), (Status::Cancelled, 2.0));
}

/// The one message of all ranks, after rank 1 has spoiled its piece or its term.
fn refusal(spoil: impl Fn(&mut Piece) + Sync, term_cells: &[u32], good_calls: usize) -> String {
    let (a, b) = system();
    let mut messages = threads::run(4, |ranks| {
        let mut piece = layers(&a, ranks.rank(), Border::Overlap);
        let (b, mut calls) = (piece.pick(&b), 0..good_calls);
        let mut term = |_: &[f64], _: &mut [f64]| calls.next().map(drop).ok_or("no more".into());
        let mut terms = Terms::default();
        if ranks.rank() == 1 {
            spoil(&mut piece);
            terms.term = Some(&mut term);
            terms.term_cells = Some(term_cells);
        }
        let mut solver = RankSolver::new(ranks, &piece.part(), 3, &settings(""))?;
        solver.factorise(&piece.values)?;
        solver.solve_with(&b, &mut vec![0.0; b.len()], terms, |_| {
            ControlFlow::Continue(())
        })
    })
    .into_iter()
    .map(|outcome| outcome.unwrap_err().to_string());
    let first = messages.next().unwrap();
    assert!(messages.all(|it| it == first));
    first
}

#[test]
fn a_failure_on_one_rank_is_the_same_error_on_all() {
    type Spoil = fn(&mut Piece);
    let cases: [(Spoil, &str); 8] = [
        (|it| it.owned.fill(true), "both own the row"),
        (
            |it| it.owned[0] = false,
            "no rank owns the row with the id 672",
        ),
        (
            |it| it.ids[1] = it.ids[0],
            "rank 1: two rows have the id 672",
        ),
        (|it| it.ids.truncate(3), "have 3 ids"),
        (|it| it.columns[0] = 9999, "rank 1"),
        (|it| it.row_starts[1] = u32::MAX, "rank 1"),
        (|it| it.values.truncate(9), "rank 1: the array of values"),
        (|it| it.values.fill(0.0), "row 673"),
    ];
    for (spoil, expected) in cases {
        let message = refusal(spoil, &[], usize::MAX);
        assert!(message.contains(expected), "{message}");
    }
    assert!(refusal(|_| {}, &[9999], 0).contains("rank 1: the term touches block row 10000"));
    assert!(refusal(|_| {}, &[5], 3).ends_with("rank 1: the operator's callback failed: no more"));
}
