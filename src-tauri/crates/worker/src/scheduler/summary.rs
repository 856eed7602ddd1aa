//! The alert that sums a night up when the working hours close.

use chrono::TimeDelta;
use nightjar_model::{
    alert::{Alert, AlertKind},
    run::Run,
};
use nightjar_store::StoreError;

use super::{tasks::BackgroundTasks, tick::Tick};

#[derive(Default)]
pub(super) struct Summary {
    is_owed: bool,
}

impl Summary {
    /// Hours that an edit has closed are worth a summary only if something was done in them.
    pub(super) fn hours_closed(&mut self, tick: &Tick, is_by_edit: bool) -> Result<(), StoreError> {
        self.is_owed = !is_by_edit || !unreported_runs(tick)?.is_empty();
        Ok(())
    }

    /// It waits for the work that was running when the hours closed.
    pub(super) fn post_if_due(
        &mut self,
        tick: &Tick,
        tasks: &BackgroundTasks,
    ) -> Result<(), StoreError> {
        if self.is_owed && tasks.working_on().next().is_none() {
            self.is_owed = false;
            tick.context.post(&Alert::summary(&unreported_runs(tick)?))?;
        }
        Ok(())
    }
}

fn unreported_runs(Tick { context, now, .. }: &Tick) -> Result<Vec<Run>, StoreError> {
    let last = context.store.last_alert_at(AlertKind::Summary)?.filter(|at| at <= now);
    context.store.runs_since(last.unwrap_or(*now - TimeDelta::days(7)), *now)
}
