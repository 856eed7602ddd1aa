//! Parked runs: which takes its turn next, and which is ended. They go before all that is new.

use std::time::Duration;

use nightjar_model::{
    Timestamp,
    run::{Run, RunStatus},
    team::{StopRequest, TeamMember},
};
use nightjar_store::StoreError;

use super::{tasks::BackgroundTasks, tick::Tick};
use crate::{run::Entry, start_conditions};

/// Between two looks at the tickets of parked runs, unless polling or the lease asks for more.
const LOOK_INTERVAL: Duration = Duration::from_mins(1);

#[derive(Default)]
pub(super) struct ParkedRuns {
    looked_at: Option<Timestamp>,
}

impl ParkedRuns {
    /// Holds teams to their deadlines, ends the parked runs that were told to stop, and keeps the
    /// claims of the others.
    pub(super) fn tend(
        &mut self,
        tick: &Tick,
        tasks: &mut BackgroundTasks,
    ) -> Result<(), StoreError> {
        let store = &tick.context.store;
        let is_look_due = self.next_look(tick).is_none_or(|due| due <= tick.now);
        let members = store.unfinished_members()?;
        for member in &members {
            if let Some(deadline) = member.terms.deadline.filter(|at| *at <= tick.now)
                && member.stop_request.is_none()
            {
                let reason = format!(
                    "it missed its deadline of {}",
                    deadline.format("%Y-%m-%d %H:%M:%S UTC")
                );
                store.request_stop(
                    member.id,
                    &StopRequest { reason, is_failure: true, is_known: false },
                )?;
            }
            let run = store.existing_run(member.id)?;
            if member.is_parked() && run.status == RunStatus::Waiting && !tasks.has(run.id) {
                if run.cancel_requested {
                    tasks.end_parked(&tick.config, run.id);
                } else if !run.is_subtask() && is_look_due && self.looked_at.is_some() {
                    tasks.tend_parked(&tick.config, run);
                }
            }
        }
        if members.is_empty() {
            self.looked_at = None;
        } else if is_look_due {
            self.looked_at = Some(tick.now);
        }
        Ok(())
    }

    /// The times at which `tend` will have something to do.
    pub(super) fn moments(&self, tick: &Tick) -> Result<Vec<Timestamp>, StoreError> {
        let members = tick.context.store.unfinished_members()?;
        let deadlines = members.iter().filter_map(|it| it.terms.deadline);
        Ok(deadlines
            .chain(self.next_look(tick))
            .chain(tick.context.runners.next_try(tick.now))
            .collect())
    }

    fn next_look(&self, Tick { context, config, .. }: &Tick) -> Option<Timestamp> {
        let interval =
            config.defaults.poll_interval.min(config.worker.claim_lease / 8).min(LOOK_INTERVAL);
        // A clock that was set back must not put it off.
        self.looked_at.filter(|last| *last <= context.clock.now()).map(|last| last + interval)
    }
}

/// Gives a turn to each parked run that has mail, for as long as there is room.
pub(super) fn wake_due(tick: &Tick, tasks: &mut BackgroundTasks) -> Result<(), StoreError> {
    let Tick { context, config, .. } = tick;
    let due = context.store.due_members()?;
    if due.is_empty()
        || tick.is_finishing
        || start_conditions::refusal_of_team_turns(context, config)?.is_some()
    {
        return Ok(());
    }
    for member in due {
        let run = context.store.existing_run(member.id)?;
        if tasks.can_start(config)
            && !tasks.has(run.id)
            && !tick.lacks_sandbox(&run.repo)
            && context.runners.wait(&run.repo, &run.task_key, tick.now).is_none()
            && !is_cooling_down(tick, &member, &run)?
        {
            tasks.run(config, &run, Entry::Woken(run.id));
        }
    }
    Ok(())
}

/// Whether every agent that could take the member's turn has to wait.
fn is_cooling_down(
    Tick { context, config, .. }: &Tick,
    member: &TeamMember,
    run: &Run,
) -> Result<bool, StoreError> {
    let Some(repo) = config.repo(&run.repo) else { return Ok(false) };
    let agents = config.agents_of(&member.terms.assignee, repo);
    let installed = start_conditions::installed_agents(context, repo, agents)?;
    Ok(!installed.is_empty() && installed.iter().all(|it| it.cooldown.is_some()))
}
