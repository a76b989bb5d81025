//! Decides where in the operand window each operation finds its operand, and what is loaded there.
//!
//! It walks the rows one after another, a *step* each. That walk is itself a way to run the sweep,
//! so filling the slots can never be left without a move.

use ilufab_rdf::Config;
use ilufab_rdf::fused::{Fusion, Measure, Side};
use ilufab_rdf::native::{Direction, Layout, Term};
use ilufab_rdf::slot::Operand;

use super::gather::Origin;

/// Neighbours that are loaded together if they are needed soon. They fill whole beats.
const RUN_ROWS: usize = 16;
/// Rows by which a lane can be ahead of the walk: its open rows, and its loads before those.
const MOST_DRIFT: usize = 384;
const NEVER: u32 = u32::MAX;

/// A sweep with its operands assigned.
pub struct Work {
    /// Every row that enters the window: the result of each step, then the loads.
    pub held: Vec<Held>,
    pub lanes: Vec<LaneWork>,
}

/// A row in the window.
#[derive(Clone, Copy)]
pub struct Held {
    pub bank: u8,
    gathered: bool,
    ring_row: u16,
    /// How many operations read it.
    pub readers: u32,
}

impl Held {
    pub fn operand(&self) -> Operand {
        Operand {
            bank: self.bank.into(),
            gathered: self.gathered,
            row: self.ring_row.into(),
        }
    }
}

#[derive(Clone, Default)]
pub struct LaneWork {
    pub rows: Vec<Row>,
    pub operations: Vec<Operation>,
    pub loads: Vec<Load>,
    /// The rows that have entered its ring of gathered rows, as places in [`Work::held`].
    pub gathered: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Row {
    /// Also its result's place in [`Work::held`].
    pub step: u32,
    /// Its range of [`LaneWork::operations`].
    pub start: u32,
    pub end: u32,
    /// Whether it starts from its row of the start vector.
    pub starts: bool,
    /// How many of its lane's loads must be done before it opens.
    pub after_loads: u32,
}

#[derive(Clone, Copy)]
pub struct Operation {
    pub held: u32,
    pub unit: bool,
    pub keeps: bool,
}

#[derive(Clone, Copy)]
pub struct Load {
    pub origin: Origin,
    /// Its place in [`LaneWork::gathered`], or that in [`LaneWork::rows`] of the row that it is beside.
    pub target: u32,
    /// The row's place in the lane's part of its vector.
    pub position: u32,
    /// The step that asked for it.
    pub step: u32,
}

/// What is known of a row of the input or the output.
#[derive(Clone, Copy)]
struct Source {
    next_use: u32,
    /// Its place in [`LaneWork::gathered`].
    latest_load: u32,
}

/// Rows of the input and of the output, by lane and position.
type Sources = [Vec<Vec<Source>>; 2];

/// A term with its operand located.
struct Read {
    bank: u8,
    position: u32,
    from_output: bool,
    unit: bool,
    keeps: bool,
    step: u32,
    /// The step of the next read of the same operand.
    next_use: u32,
}

impl Read {
    fn source<'a>(&self, sources: &'a mut Sources) -> &'a mut Source {
        &mut sources[usize::from(self.from_output)][usize::from(self.bank)][self.position as usize]
    }
}

/// Assigns each row's `terms`. A first one that copies its own row of the input becomes its start,
/// if it has another to add to that.
pub fn assign<I: Iterator<Item = Term>>(
    config: &Config,
    input: Layout,
    output: Layout,
    fusion: Fusion,
    terms: impl Fn(u32) -> I,
) -> Work {
    let (order, homes) = (output.order(), [input.homes(), output.homes()]);
    let may_start = input.direction == Direction::Forward || fusion.adds_input;
    let (mut reads, mut own) = (Vec::new(), Vec::new());
    let mut window = Window::new(config, [input, output], fusion);
    for (step, &row) in (0..).zip(&order) {
        own.extend(terms(row));
        let is_own = |term: &Term| !term.from_output && term.column == row;
        let starts = may_start && matches!(&own[..], [first, _, ..] if first.unit && is_own(first));
        window.starts[usize::from(homes[1][row as usize].lane)].push(starts);
        reads.extend(own.drain(..).skip(starts.into()).map(|term| {
            let home = homes[usize::from(term.from_output)][term.column as usize];
            Read {
                bank: home.lane,
                position: home.position,
                from_output: term.from_output,
                unit: term.unit,
                keeps: fusion.adds_input && is_own(&term),
                step,
                next_use: NEVER,
            }
        }));
    }
    for read in reads.iter_mut().rev() {
        read.next_use =
            std::mem::replace(&mut read.source(&mut window.sources).next_use, read.step);
    }
    window.work.held.extend(order.iter().map(|&row| {
        let home = homes[1][row as usize];
        Held {
            bank: home.lane,
            gathered: false,
            ring_row: (home.position as usize % config.result_rows) as u16,
            readers: 0,
        }
    }));
    for (reads, &row) in reads.chunk_by(|a, b| a.step == b.step).zip(&order) {
        window.walk(homes[1][row as usize].lane.into(), reads);
    }
    window.work
}

struct Window {
    work: Work,
    sources: Sources,
    /// For each lane's rows, whether they have a start.
    starts: Vec<Vec<bool>>,
    has_partners: bool,
    /// For each lane, the rows whose sides are loaded, and how many loads it took to get there.
    beside: Vec<(usize, u32)>,
    direction: Direction,
    gathered_rows: usize,
    /// How many of a ring's latest rows may be read. The rest lets lanes drift apart.
    usable_results: usize,
    usable_loads: usize,
    /// How many steps before its use a row may be loaded along with a neighbour.
    soon: u32,
}

impl Window {
    fn new(config: &Config, vectors: [Layout; 2], fusion: Fusion) -> Self {
        let margin = |ring: usize| (ring / 4).min(MOST_DRIFT);
        let unused = Source {
            next_use: NEVER,
            latest_load: NEVER,
        };
        let sources = |vector: Layout| {
            let lanes = vector.placement.lanes.iter();
            lanes.map(|rows| vec![unused; rows.len()]).collect()
        };
        Self {
            work: Work {
                held: Vec::new(),
                lanes: vec![LaneWork::default(); config.lanes],
            },
            sources: vectors.map(sources),
            starts: vec![Vec::new(); config.lanes],
            has_partners: fusion.measures.contains(&Measure::Partner),
            beside: vec![(0, 0); config.lanes],
            direction: vectors[1].direction,
            gathered_rows: config.gathered_rows,
            usable_results: config.result_rows - margin(config.result_rows),
            usable_loads: config.gathered_rows - margin(config.gathered_rows),
            soon: (config.lanes * (config.gathered_rows - 3 * margin(config.gathered_rows))) as u32,
        }
    }

    fn walk(&mut self, lane: usize, reads: &[Read]) {
        let start = self.work.lanes[lane].operations.len() as u32;
        let row = self.work.lanes[lane].rows.len();
        if row == self.beside[lane].0 {
            self.load_sides(lane, row, reads[0].step);
        }
        for read in reads {
            let held = loop {
                match self.find(read.bank.into(), read.from_output, read.position as usize) {
                    Some(held) => break held,
                    None => self.load_run(read),
                }
            };
            read.source(&mut self.sources).next_use = read.next_use;
            self.work.held[held as usize].readers += 1;
            let (unit, keeps) = (read.unit, read.keeps);
            self.work.lanes[lane]
                .operations
                .push(Operation { held, unit, keeps });
        }
        self.work.lanes[lane].rows.push(Row {
            step: reads[0].step,
            start,
            end: start + reads.len() as u32,
            starts: self.starts[lane][row],
            after_loads: self.beside[lane].1,
        });
    }

    /// Loads the starts and the partners of a run of a lane's rows. Side vectors lie forward.
    fn load_sides(&mut self, lane: usize, row: usize, step: u32) {
        let (starts, loads) = (&self.starts[lane], &mut self.work.lanes[lane].loads);
        let turned = |at: usize| match self.direction {
            Direction::Forward => at,
            Direction::Backward => starts.len() - 1 - at,
        };
        let first = turned(row) / RUN_ROWS * RUN_ROWS;
        let (run, before) = (first..(first + RUN_ROWS).min(starts.len()), loads.len());
        for side in [Side::Start, Side::Partner] {
            let is_needed = |&position: &usize| match side {
                Side::Start => starts[turned(position)],
                Side::Partner => self.has_partners,
            };
            loads.extend(run.clone().filter(is_needed).map(|position| Load {
                origin: Origin::Side(side),
                target: turned(position) as u32,
                position: position as u32,
                step,
            }));
        }
        let needed = if loads.len() > before { loads.len() } else { 0 };
        self.beside[lane] = (row + run.len(), needed as u32);
    }

    fn find(&self, bank: usize, from_output: bool, position: usize) -> Option<u32> {
        let LaneWork { rows, gathered, .. } = &self.work.lanes[bank];
        if from_output && position + self.usable_results >= rows.len() {
            return Some(rows.get(position).map_or(NEVER, |row| row.step));
        }
        let latest = self.sources[usize::from(from_output)][bank][position].latest_load as usize;
        let &held = gathered.get(latest)?;
        (latest + self.usable_loads >= gathered.len()).then_some(held)
    }

    /// Loads the operand of `read`, and those of its neighbours that will soon be missed.
    fn load_run(&mut self, read: &Read) {
        let (bank, vector) = (usize::from(read.bank), usize::from(read.from_output));
        let first = read.position as usize / RUN_ROWS * RUN_ROWS;
        for position in first..(first + RUN_ROWS).min(self.sources[vector][bank].len()) {
            let next_use = self.sources[vector][bank][position].next_use;
            if next_use > read.step.saturating_add(self.soon)
                || self.find(bank, read.from_output, position).is_some()
            {
                continue;
            }
            let LaneWork {
                loads, gathered, ..
            } = &mut self.work.lanes[bank];
            let target = gathered.len() as u32;
            self.sources[vector][bank][position].latest_load = target;
            gathered.push(self.work.held.len() as u32);
            self.work.held.push(Held {
                bank: read.bank,
                gathered: true,
                ring_row: (target as usize % self.gathered_rows) as u16,
                readers: 0,
            });
            loads.push(Load {
                origin: [Origin::Input, Origin::Output][vector],
                target,
                position: position as u32,
                step: read.step,
            });
        }
    }
}
