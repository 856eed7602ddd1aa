//! What a person can do with a run. The window shows these, and has no rule of its own.

use std::sync::Arc;

use nightjar_model::{
    ids::RunId,
    merge::Merge,
    run::{Run, RunStatus, jobs::Destination},
};
use nightjar_store::{Dismissal, StoreError};
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{ControlError, History, Team};
use crate::context::Context;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum Action {
    Cancel,
    Retry,
    /// Start its ticket at once, whatever the working hours say.
    RunNow,
    /// Take it off the morning report.
    Dismiss,
    /// Put it back on the morning report.
    Restore,
    /// Write to its agent.
    Message,
    /// Answer its question.
    Answer,
    /// Read its result's diff. This and the rest are among a result's actions only.
    Review,
    AskForChanges,
    Approve,
    MarkReady,
    Close,
    Merge,
    CancelMerge,
}

/// What the rule needs to know beside the run itself.
struct Facts {
    /// Whether no later run has the same ticket.
    is_latest: bool,
    dismissal: Dismissal,
    takes_messages: bool,
}

fn allowed(run: &Run, facts: &Facts) -> Vec<Action> {
    let may_run_again = facts.is_latest
        && !run.is_subtask()
        && run.has_no_result()
        && (!run.policy().is_reading || run.question.is_some());
    let belongs_on_report = match run.status {
        RunStatus::Failed | RunStatus::Asked => true,
        RunStatus::Shipped | RunStatus::Sliced | RunStatus::Reported => {
            run.policy().destination == Destination::NewPull
        }
        _ => false,
    };
    let rules = [
        (Action::Cancel, run.can_be_cancelled() && !run.cancel_requested),
        (Action::Answer, may_run_again && run.status == RunStatus::Asked && !run.retry_requested),
        (Action::Retry, may_run_again && !run.retry_requested),
        (Action::RunNow, may_run_again && run.retry_requested && run.policy().is_about_a_ticket()),
        (Action::Dismiss, belongs_on_report && facts.dismissal == Dismissal::None),
        (Action::Restore, belongs_on_report && facts.dismissal == Dismissal::ByPerson),
        (Action::Message, facts.takes_messages),
    ];
    rules.into_iter().filter_map(|(action, is_allowed)| is_allowed.then_some(action)).collect()
}

/// What a person can do with `run`'s result. `merge` is the latest that was asked for.
pub(super) fn for_result(run: &Run, merge: Option<&Merge>) -> Vec<Action> {
    let has_pull = run.has_open_result() && run.delivered.pr_number.is_some();
    let is_draft = run.pull.as_ref().is_some_and(|it| it.is_draft);
    let is_being_merged = merge.is_some_and(|it| it.state.is_waiting());
    let is_as_known = run.head.as_ref().is_some_and(|it| it.is_still(it.known()));
    let is_undecided = has_pull && !is_being_merged;
    let rules = [
        (Action::Review, run.has_open_result()),
        (Action::AskForChanges, is_undecided),
        (Action::Approve, is_undecided),
        (Action::MarkReady, is_undecided && is_draft),
        (Action::Close, is_undecided),
        (Action::Merge, is_undecided && !is_draft && is_as_known),
        (Action::CancelMerge, is_being_merged),
    ];
    rules.into_iter().filter_map(|(action, is_allowed)| is_allowed.then_some(action)).collect()
}

#[derive(Clone)]
pub struct Actions(Arc<Context>);

impl Actions {
    pub fn new(context: Arc<Context>) -> Self {
        Self(context)
    }

    /// Those that `run` allows now.
    pub fn of(&self, run: &Run) -> Result<Vec<Action>, StoreError> {
        let facts = Facts {
            is_latest: self.0.store.latest_attempt(run)? == run.id,
            dismissal: self.0.store.dismissal(run.id)?,
            takes_messages: Team::new(self.0.clone()).takes_messages(run)?,
        };
        Ok(allowed(run, &facts))
    }

    /// Undoes a dismissal. For a run that is on the report already, it does nothing.
    pub fn restore(&self, id: RunId) -> Result<(), ControlError> {
        self.0.store.restore(History::new(self.0.clone()).run(id)?.id)?;
        match self.0.store.dismissal(id)? {
            Dismissal::Settled => Err(ControlError::Settled(id)),
            Dismissal::None | Dismissal::ByPerson => Ok(self.0.wake_worker()?),
        }
    }
}

#[cfg(test)]
mod tests {
    use Action::{Cancel, Dismiss, Restore, Retry, RunNow};

    use super::*;
    use nightjar_model::{pull::PullEnd, run::RunKind};

    /// What a failed ticket's run allows once `change` is made to it.
    fn after(change: fn(&mut Run, &mut Facts)) -> Vec<Action> {
        let mut run = Run { status: RunStatus::Failed, ..crate::run::testing::a_run() };
        let mut facts =
            Facts { is_latest: true, dismissal: Dismissal::None, takes_messages: false };
        change(&mut run, &mut facts);
        allowed(&run, &facts)
    }

    #[test]
    fn a_run_can_be_cancelled_until_it_has_opened_its_pull_request() {
        assert_eq!(after(|run, _| run.status = RunStatus::Running), [Cancel]);
        assert_eq!(
            after(|run, _| {
                run.status = RunStatus::Running;
                run.cancel_requested = true;
            }),
            []
        );
        assert_eq!(
            after(|run, _| {
                run.status = RunStatus::Waiting;
                run.pr_url = Some("u".into());
            }),
            []
        );
        assert_eq!(
            after(|run, _| {
                run.status = RunStatus::Running;
                run.kind = RunKind::Review;
                run.pr_url = Some("u".into());
            }),
            [Cancel]
        );
    }

    #[test]
    fn only_the_latest_run_of_a_job_can_be_retried() {
        assert_eq!(after(|_, _| {}), [Retry, Dismiss]);
        assert_eq!(after(|_, facts| facts.dismissal = Dismissal::ByPerson), [Retry, Restore]);
        assert_eq!(
            after(|run, facts| {
                run.retry_requested = true;
                facts.dismissal = Dismissal::Settled;
            }),
            [RunNow]
        );
        assert_eq!(
            after(|run, facts| {
                run.retry_requested = true;
                run.kind = RunKind::Ci;
                facts.dismissal = Dismissal::Settled;
            }),
            []
        );
        assert_eq!(
            after(|run, facts| {
                run.kind = RunKind::Delegated;
                facts.dismissal = Dismissal::Settled;
            }),
            []
        );
        assert_eq!(
            after(|_, facts| {
                facts.is_latest = false;
                facts.dismissal = Dismissal::Settled;
            }),
            []
        );
    }

    #[test]
    fn a_result_is_on_the_report_if_it_opened_a_pull_request() {
        assert_eq!(after(|run, _| run.status = RunStatus::Shipped), [Dismiss]);
        assert_eq!(
            after(|run, _| {
                run.status = RunStatus::Shipped;
                run.kind = RunKind::Review;
            }),
            []
        );
        assert_eq!(
            after(|run, facts| {
                run.status = RunStatus::Shipped;
                run.delivered.pull_end = Some(PullEnd::Declined(run.started_at));
                facts.dismissal = Dismissal::Settled;
            }),
            [Retry]
        );
    }
}
