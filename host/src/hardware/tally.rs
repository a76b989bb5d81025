//! Adds up the hardware's counters, and says where the cycles went.

use ilufab_rdf::Config;
use ilufab_rdf::report::{ACCOUNTS, Account, Report};

use super::space::Workload;
use crate::backend::Cycles;

/// The counters of all launches since the values were written.
#[derive(Default)]
pub struct Tally {
    cycles: [u64; ACCOUNTS],
    slots: [u64; ACCOUNTS],
    waits: Vec<u64>,
    /// Cycles of the latest launch that was one apply, from start to report.
    single_apply: Option<u64>,
    loop_cycles: u64,
    half_steps: usize,
}

impl Tally {
    pub fn add(&mut self, report: &Report) {
        fn add_up(sums: &mut [u64], terms: &[u64]) {
            sums.iter_mut().zip(terms).for_each(|(sum, n)| *sum += n);
        }
        self.waits.resize(report.waits.len(), 0);
        add_up(&mut self.cycles, &report.cycles);
        add_up(&mut self.slots, &report.slots);
        add_up(&mut self.waits, &report.waits);
    }

    pub fn add_apply(&mut self, report: &Report) {
        self.add(report);
        self.single_apply = Some(report.cycles.iter().sum());
    }

    pub fn add_loop(&mut self, report: &Report, half_steps: usize) {
        self.add(report);
        let all: u64 = report.cycles.iter().sum();
        self.loop_cycles += all - report.cycles[Account::Setup as usize];
        self.half_steps += half_steps;
    }

    /// `sweeps` says what one run of each account's sweeps does, on blocks of `block_size`.
    pub fn cycles(
        &self,
        config: &Config,
        block_size: usize,
        sweeps: &[(Account, Workload)],
    ) -> Cycles {
        let spent = |account: Account| self.cycles[account as usize];
        let lanes = config.lanes as u64;
        let (mut useful, mut busy, mut issued, mut stalls, mut apply) = (0, 0, 0, 0, 0);
        for &(account, workload) in sweeps {
            let slots = self.slots[account as usize];
            let runs = slots / workload.slots;
            useful += runs * workload.blocks * block_size.pow(2) as u64;
            busy += runs * (workload.blocks + workload.units);
            issued += slots;
            stalls += spent(account).saturating_sub(slots);
            if account != Account::Product {
                apply += spent(account).checked_div(runs).unwrap_or(0);
            }
        }
        let (useful, busy) = (useful / (lanes * config.block.pow(2) as u64), busy / lanes);
        let mut channel_stalls = vec![0; config.channels() - 1];
        for (buffer, waits) in self.waits.iter().enumerate() {
            channel_stalls[config.channel_of(buffer)] += waits;
        }
        Cycles {
            total: self.cycles.iter().sum(),
            apply: self.single_apply.unwrap_or(apply),
            iteration: (self.half_steps > 0)
                .then(|| 2.0 * self.loop_cycles as f64 / self.half_steps as f64),
            breakdown: [
                ("useful", useful),
                ("padding", busy - useful),
                ("bubbles", issued - busy),
                ("memory", stalls),
                ("vector", spent(Account::Vector)),
                ("setup", spent(Account::Setup)),
            ]
            .into(),
            sweeps: [
                ("lower", spent(Account::Lower)),
                ("upper", spent(Account::Upper)),
                ("product", spent(Account::Product)),
            ]
            .into(),
            channel_stalls,
        }
    }
}
