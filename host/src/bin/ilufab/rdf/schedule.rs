//! The line of a summary about the schedule.

use ilufab::rdf::Schedule;

use crate::outcome::Outcome;

/// Says where the schedule came from.
pub fn describe_schedule(outcome: &mut Outcome, schedule: Schedule) {
    let origin = match schedule {
        Schedule::Stored => "the file's, validated",
        Schedule::Renewed => "made anew: the file's is for another release or preconditioner",
        Schedule::Converted => "made for OPM's buffers",
        _ => "not needed by this back end",
    };
    outcome.line("schedule", origin);
    outcome.field("schedule", schedule);
}
