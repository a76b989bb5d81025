//! Adds up the hardware's counters, and says where the cycles went.

use ilufab_rdf::report::{ACCOUNTS, Account, Report};

use super::driver::Driver;
use super::space::{Pass, Workload};
use crate::device::cycles::{Cycles, LaneUse, Traffic};

const SWEEPS: [(&str, Account); 3] = [
    ("lower", Account::Lower),
    ("upper", Account::Upper),
    ("product", Account::Product),
];

/// The counters of all launches since the values were written.
#[derive(Default)]
pub struct Tally {
    cycles: [u64; ACCOUNTS],
    /// Of the launches that factorise.
    factor: u64,
    /// How often each account's sweeps have run, and what they did in all.
    runs: [u64; ACCOUNTS],
    done: Workload,
    waits: Vec<u64>,
    /// Cycles of the latest launch that was one apply, from start to report.
    single_apply: Option<u64>,
    loop_cycles: u64,
    half_steps: usize,
}

impl Tally {
    /// `sweeps` says what one run of each account's sweeps does.
    pub fn add(&mut self, report: &Report, sweeps: &[(Account, Workload)]) {
        fn add_up(sums: &mut [u64], terms: &[u64]) {
            sums.iter_mut().zip(terms).for_each(|(sum, n)| *sum += n);
        }
        self.waits.resize(report.waits.len(), 0);
        add_up(&mut self.cycles, &report.cycles);
        add_up(&mut self.waits, &report.waits);
        for &(account, workload) in sweeps {
            let runs = report.slots[account as usize] / workload.slots;
            self.runs[account as usize] += runs;
            self.done.add(runs, workload);
        }
    }

    /// Counts a launch that factorises, or makes a sweep's blocks.
    pub fn add_factor(&mut self, report: &Report) {
        self.factor += report.cycles.iter().sum::<u64>();
    }

    /// Notes that the launch was one apply.
    pub fn mark_apply(&mut self, report: &Report) {
        self.single_apply = Some(report.cycles.iter().sum());
    }

    /// Notes that the launch was a run of the loop.
    pub fn mark_loop(&mut self, report: &Report, half_steps: usize) {
        let all: u64 = report.cycles.iter().sum();
        self.loop_cycles += all - report.cycles[Account::Setup as usize];
        self.half_steps += half_steps;
    }

    /// For blocks of `block_size` on the driver's lanes.
    pub fn cycles(
        &self,
        driver: &Driver,
        block_size: usize,
        passes: &[(Account, &Pass)],
    ) -> Cycles {
        let (config, journal) = (&driver.config, &driver.journal);
        let spent = |account: Account| self.cycles[account as usize];
        let each = |account| spent(account) / self.runs[account as usize].max(1);
        let sweeps = SWEEPS.map(|(name, account)| (name, spent(account)));
        let in_sweeps: u64 = sweeps.iter().map(|(_, cycles)| cycles).sum();
        let multipliers = (config.lanes * config.block.pow(2)) as u64;
        let useful = self.done.blocks * block_size.pow(2) as u64 / multipliers;
        let busy = (self.done.blocks + self.done.units) / config.lanes as u64;
        let mut channel_stalls = vec![0; config.lane_channels()];
        for (buffer, waits) in self.waits.iter().enumerate() {
            channel_stalls[config.channel_of(buffer)] += waits;
        }
        let lane_use = SWEEPS.into_iter().filter_map(|(sweep, account)| {
            let (_, pass) = passes.iter().find(|pass| pass.0 == account)?;
            Some(LaneUse {
                sweep,
                slots: pass.workload.slots,
                busy: pass.busy.clone(),
            })
        });
        Cycles {
            lane_use: lane_use.collect(),
            total: self.factor + self.cycles.iter().sum::<u64>(),
            factor: self.factor,
            apply: (self.single_apply).unwrap_or(each(Account::Lower) + each(Account::Upper)),
            iteration: (self.half_steps > 0)
                .then(|| 2.0 * self.loop_cycles as f64 / self.half_steps as f64),
            breakdown: [
                ("useful", useful),
                ("padding", busy - useful),
                ("bubbles", self.done.slots - busy),
                ("memory", in_sweeps.saturating_sub(self.done.slots)),
                ("vector", spent(Account::Vector)),
                ("setup", spent(Account::Setup) + self.factor),
            ]
            .into(),
            sweeps: sweeps.into(),
            channel_stalls,
            traffic: Traffic {
                to_device: journal.uploads[1],
                from_device: journal.downloads[1],
                calls: journal.uploads[0]
                    + journal.downloads[0]
                    + journal.launches.iter().sum::<u64>(),
            },
        }
    }
}
