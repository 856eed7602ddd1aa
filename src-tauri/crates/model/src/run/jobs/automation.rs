//! A recurring job, or a workflow that a person has started. It opens a pull request if it
//! changes anything.

use super::{
    Destination, Job, JobSubject, NoResult, Policy, Publicity, TrackerClaims, Work, clean_up_after,
    deliver_and_clean_up, pseudo_project,
};
use crate::{
    branch::ClaimName,
    ids::{RepoName, TicketKey},
    pull::PullEnd,
    run::{Effect, Run},
};

pub(super) struct AutomationJob;

/// What the runs of the automation or workflow `id` go by.
pub fn subject(repo: &RepoName, id: &TicketKey) -> JobSubject {
    JobSubject {
        tracker_project: pseudo_project("automation", repo.to_string()),
        key: id.clone(),
        claim: ClaimName::of("automation", "", id),
    }
}

impl Job for AutomationJob {
    fn policy(&self) -> Policy {
        Policy { is_recurring: true, ..Policy::to(Destination::NewPull) }
    }

    fn claim_name(&self, run: &Run, _tracker: &TrackerClaims<'_>) -> Option<ClaimName> {
        Some(subject(&run.repo, &run.task_key).claim)
    }

    fn effects_of_result(&self, _run: &Run, work: &Work) -> Vec<Effect> {
        let opening = if work.has_changes { work.open_pull() } else { Vec::new() };
        deliver_and_clean_up(work.has_changes, opening)
    }

    fn effects_of_no_result(&self, _run: &Run, end: &NoResult) -> Vec<Effect> {
        let keep = match end.publicity {
            Publicity::Nothing => vec![Effect::KeepLocally],
            Publicity::All | Publicity::UnlessMovedOn => vec![Effect::GuardPush, Effect::Push],
        };
        clean_up_after(keep, end)
    }

    /// The claim is left alone: the next run asks the forge itself, and may be moving it just now.
    fn effects_of_pull_end(&self, _run: &Run, _end: PullEnd) -> Vec<Effect> {
        vec![Effect::DeleteBranch]
    }
}
