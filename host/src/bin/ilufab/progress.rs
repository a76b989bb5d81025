//! Progress on standard error, shown only on a terminal and cleared at the end.

use std::thread;
use std::time::Duration;

use ilufab::Step;
use indicatif::{ProgressBar, ProgressStyle};

use crate::threads;

const TICKS: u64 = 1000;

pub struct Progress(ProgressBar);

impl Progress {
    /// Starts with the name of the first stage.
    pub fn start(stage: &'static str) -> Self {
        let progress = Self(ProgressBar::new(TICKS));
        progress.stage(stage);
        if !progress.0.is_hidden() {
            // indicatif's own ticker panics if its thread cannot start. A spinner may stand still.
            let bar = progress.0.downgrade();
            let _ = threads::builder().spawn(move || {
                while bar.upgrade().map(|bar| bar.tick()).is_some() {
                    thread::sleep(Duration::from_millis(200));
                }
            });
        }
        progress
    }

    /// Names a stage of unknown length.
    pub fn stage(&self, name: &'static str) {
        self.show("{spinner} {elapsed:>3} {msg}", name.into());
    }

    /// Fills the bar by the digits that the residual has lost, out of those that it must lose.
    pub fn iterating(&self, step: Step, tol: f64) {
        if self.0.is_hidden() {
            return;
        }
        let share = step.reduction.ln() / tol.max(f64::EPSILON).ln();
        self.0
            .set_position(self.0.position().max((share * TICKS as f64) as u64));
        let message = format!(
            "iteration {:.1}, residual {:.1e}",
            step.iterations, step.reduction
        );
        self.show("{spinner} {elapsed:>3} {bar:30} {msg}", message);
    }

    fn show(&self, template: &str, message: String) {
        self.0
            .set_style(ProgressStyle::with_template(template).expect("a fixed template"));
        self.0.set_message(message);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.0.finish_and_clear();
    }
}
