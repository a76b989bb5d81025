//! A whole Newton step on a board, as projected.

use ilufab::Solver;
use ilufab::hardware::{Bus, Timeline};
use ilufab_rdf::card::CLOCK_MHZ;
use serde_json::json;

use crate::outcome::{Outcome, duration};

/// What a projected step assumes of PCIe.
#[derive(clap::Args)]
pub struct Assumptions {
    /// For a projected Newton step: the gigabytes a second that PCIe moves each way
    #[arg(long, value_name = "GB/S", default_value_t = Bus::default().bytes_per_second / 1e9, value_parser = within(1e-3))]
    bus_speed: f64,
    /// For a projected Newton step: the microseconds that each transfer and launch adds
    #[arg(long, value_name = "US", default_value_t = Bus::default().call_seconds * 1e6, value_parser = within(0.0))]
    bus_delay: f64,
}

fn within(least: f64) -> impl Fn(&str) -> Result<f64, String> + Clone {
    const MOST: f64 = 1e6;
    move |text| {
        let number = text.parse().ok().filter(|it| (least..=MOST).contains(it));
        number.ok_or_else(|| format!("it must be a number from {least} to {MOST}"))
    }
}

/// A bus and a clock.
#[derive(Clone, Copy)]
pub struct Board {
    bus: Bus,
    clock_mhz: usize,
}

impl Assumptions {
    /// `clock_mhz` is the xclbin's.
    pub fn board(&self, clock_mhz: Option<usize>) -> Board {
        let mut bus = Bus::default();
        (bus.bytes_per_second, bus.call_seconds) = (self.bus_speed * 1e9, self.bus_delay / 1e6);
        let clock_mhz = clock_mhz.unwrap_or(CLOCK_MHZ);
        Board { bus, clock_mhz }
    }
}

impl Board {
    /// The solver's step, if it has hardware. Its solves took `solving` seconds on the wall clock.
    pub fn project(&self, solver: &Solver, solving: f64) -> Option<Timeline> {
        solver.timeline(&self.bus, self.clock_mhz as f64, solving)
    }

    pub fn describe(&self, outcome: &mut Outcome, step: Option<&Timeline>) {
        let Some(step) = step else { return };
        let parts = parts(step).map(|(name, _, seconds)| format!("{name} {}", duration(seconds)));
        let [total, overlap] = [step.total, step.overlap].map(duration);
        let (speed, delay) = (self.bus.bytes_per_second / 1e9, self.bus.call_seconds * 1e6);
        let assumed = format!("an assumed {speed} GB/s and {delay} us a transfer");
        outcome.line("whole step", format!("a projected {total}, at {assumed}"));
        outcome.line("", format!("{}; {overlap} overlap", parts.join(", ")));
        outcome.fields(json!({ "projected_step": step, "bus": self.bus }));
    }
}

/// The name, the start and the seconds of each part. All transfers of one direction count as one.
pub fn parts(step: &Timeline) -> [(&'static str, f64, f64); 6] {
    let mut end = 0.0;
    [
        ("pack", 0.0, step.pack),
        ("upload", step.overlap, step.upload),
        ("factorise", 0.0, step.factorise),
        ("solve", 0.0, step.solve),
        ("download", 0.0, step.download),
        ("residual", 0.0, step.residual),
    ]
    .map(|(name, early, seconds)| {
        end += seconds - early;
        (name, end - seconds, seconds)
    })
}
