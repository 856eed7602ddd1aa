//! Parked runs: which takes its turn next, and which is stopped. They go before all that is new.

use std::sync::Arc;

use chrono::TimeDelta;
use nightjar_model::{
    Timestamp,
    config::{Config, Sandbox},
    run::{Run, RunStatus},
    team::{Halt, Member},
};

use super::Dispatcher;
use crate::StoreError;

/// Between two looks at the tickets of parked runs, unless polling or the lease asks for more.
const LOOK_INTERVAL: TimeDelta = TimeDelta::minutes(1);

impl Dispatcher {
    pub(super) fn tend_sessions(
        &mut self,
        config: &Arc<Config>,
        now: Timestamp,
    ) -> Result<(), StoreError> {
        let (context, is_look_due) =
            (self.context.clone(), self.next_look().is_none_or(|due| due <= now));
        let members = context.store.unfinished_members()?;
        for member in &members {
            if let Some(deadline) =
                member.charge.deadline.filter(|at| *at <= now && member.halt.is_none())
            {
                let reason = format!(
                    "it missed its deadline of {}",
                    deadline.format("%Y-%m-%d %H:%M:%S UTC")
                );
                context
                    .store
                    .halt(member.id, &Halt { reason, is_failure: true, is_known: false })?;
            }
            let run = context.store.existing_run(member.id)?;
            if member.is_parked && run.status == RunStatus::Waiting && !self.jobs.has(run.id) {
                if run.cancel_requested {
                    self.jobs.stop_parked(config.clone(), run.id);
                } else if run.root.is_none() && is_look_due && self.parked_looked_at.is_some() {
                    self.jobs.tend_parked(config.clone(), run);
                }
            }
        }
        if members.is_empty() {
            self.parked_looked_at = None;
        } else if is_look_due {
            self.parked_looked_at = Some(now);
        }
        Ok(())
    }

    pub(super) fn wake_sessions(&mut self, config: &Arc<Config>) -> Result<(), StoreError> {
        let due = self.context.store.due_members()?;
        if due.is_empty()
            || self.finish.is_cancelled()
            || self.context.refusal_of_sessions(config)?.is_some()
        {
            return Ok(());
        }
        for member in due {
            let run = self.context.store.existing_run(member.id)?;
            if self.has_room()
                && !self.jobs.is_claiming()
                && !self.jobs.has(run.id)
                && !self.lacks_sandbox(config, &run)
                && !self.is_resting(config, &member, &run)?
            {
                self.jobs.wake(config.clone(), &run);
            }
        }
        Ok(())
    }

    /// Whether `run` has to wait for a sandbox.
    pub(super) fn lacks_sandbox(&self, config: &Config, run: &Run) -> bool {
        (run.sandboxed || config.worker.sandbox == Sandbox::Required)
            && self.context.missing_sandbox(config).is_some()
    }

    fn is_resting(&self, config: &Config, member: &Member, run: &Run) -> Result<bool, StoreError> {
        let agents = config.repo(&run.repo).map(|repo| config.agents_of(&member.charge.hand, repo));
        let installed = self.context.installed(agents.unwrap_or_default())?;
        Ok(!installed.is_empty() && installed.iter().all(|it| it.rest.is_some()))
    }

    fn next_look(&self) -> Option<Timestamp> {
        let config = self.settings.config();
        let wanted =
            TimeDelta::from_std(config.defaults.poll_interval.min(config.worker.claim_lease / 8))
                .ok()?;
        // A clock that was set back must not put it off.
        self.parked_looked_at
            .filter(|last| *last <= self.context.clock.now())
            .map(|last| last + wanted.min(LOOK_INTERVAL))
    }

    pub(super) fn session_moments(&self) -> Result<Vec<Timestamp>, StoreError> {
        let members = self.context.store.unfinished_members()?;
        Ok(members.iter().filter_map(|it| it.charge.deadline).chain(self.next_look()).collect())
    }
}
