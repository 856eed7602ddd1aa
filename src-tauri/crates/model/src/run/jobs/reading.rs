//! Reading one of the night's tickets in the evening, to ask about it while its owner is awake. The
//! agent may only read.

use super::{
    Destination, Job, JobSubject, NoResult, Policy, Publicity, TrackerClaims, Work, clean_up_after,
    deliver_and_clean_up, pseudo_project,
};
use crate::{
    branch::ClaimName,
    ids::{TicketKey, TrackerProject},
    run::{Effect, Run, RunStatus, TicketComment},
};

pub(super) struct ReadingJob;

/// What stands in for `project` in the readings of its tickets.
pub fn project_of(project: &TrackerProject) -> TrackerProject {
    pseudo_project("reading", project.project.clone())
}

/// What the readings of `ticket` go by. `claim_project` is the tracker's name for `project`.
pub fn subject(project: &TrackerProject, claim_project: &str, ticket: &TicketKey) -> JobSubject {
    JobSubject {
        tracker_project: project_of(project),
        key: ticket.clone(),
        claim: ClaimName::of("reading", claim_project, ticket),
    }
}

impl Job for ReadingJob {
    fn policy(&self) -> Policy {
        Policy { agent_stage: "read", is_reading: true, ..Policy::to(Destination::Tracker) }
    }

    fn claim_name(&self, run: &Run, tracker: &TrackerClaims<'_>) -> Option<ClaimName> {
        Some(subject(&run.tracker_project, tracker.project, &run.task_key).claim)
    }

    fn effects_of_result(&self, _run: &Run, _work: &Work) -> Vec<Effect> {
        deliver_and_clean_up(false, [])
    }

    fn effects_of_no_result(&self, run: &Run, end: &NoResult) -> Vec<Effect> {
        let has_comment = end.status == RunStatus::Asked
            && end.publicity != Publicity::Nothing
            && run.ticket_url.is_some();
        let comment = has_comment.then_some(Effect::Report { comment: TicketComment::NoResult });
        clean_up_after(Vec::from_iter(comment), end)
    }
}
