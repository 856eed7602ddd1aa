//! The alert that sums a night up when the working hours close. The store knows whether one is
//! owed, so a restart loses none and repeats none.

use chrono::TimeDelta;
use nightjar_model::{
    alert::{Alert, AlertKind},
    run::Run,
    schedule::Schedule,
};
use nightjar_store::StoreError;

use super::tick::Tick;
use crate::morning;

/// Ends a night that is over, and begins one that is under way. `is_busy` is whether work of the
/// night is still going on, which the summary waits for.
pub(super) fn follow(tick: &Tick, schedule: &Schedule, is_busy: bool) -> Result<(), StoreError> {
    let store = &tick.context.store;
    let closing = schedule.next_summary(tick.now);
    let known = store.night_end()?;
    if let Some(end) = known.filter(|end| *end <= tick.now || closing.is_none()) {
        if is_busy && closing.is_none() {
            return Ok(());
        }
        // Hours that an edit has ended are worth a summary only if something was done in them.
        let runs = unreported_runs(tick)?;
        let summary = if end <= tick.now || !runs.is_empty() {
            Some(Alert::summary(&runs, morning::tally(store)?))
        } else {
            None
        };
        store.end_night(summary.as_ref(), tick.now)?;
    }
    closing.filter(|end| known != Some(*end)).map_or(Ok(()), |end| store.set_night_end(end))
}

fn unreported_runs(Tick { context, now, .. }: &Tick) -> Result<Vec<Run>, StoreError> {
    let last = context.store.last_alert_at(AlertKind::Summary)?.filter(|at| at <= now);
    context.store.runs_since(last.unwrap_or(*now - TimeDelta::days(7)), *now)
}
