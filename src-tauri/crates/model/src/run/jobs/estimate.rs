//! Giving a ticket its story points. The agent may only read.

use super::{
    Destination, Job, JobSubject, NoResult, Policy, TrackerClaims, Work, clean_up_after,
    deliver_and_clean_up, pseudo_project,
};
use crate::{
    branch::ClaimName,
    ids::{TicketKey, TrackerProject},
    run::{AgentReport, Effect, Run},
};

pub(super) struct EstimateJob;

/// What the estimates of `ticket` go by. `claim_project` is the tracker's name for `project`.
pub fn subject(project: &TrackerProject, claim_project: &str, ticket: &TicketKey) -> JobSubject {
    JobSubject {
        tracker_project: pseudo_project("estimate", project.project.clone()),
        key: ticket.clone(),
        claim: ClaimName::of("estimate", claim_project, ticket),
    }
}

impl Job for EstimateJob {
    fn policy(&self) -> Policy {
        Policy { agent_stage: "estimate", ..Policy::to(Destination::Tracker) }
    }

    fn claim_name(&self, run: &Run, tracker: &TrackerClaims<'_>) -> Option<ClaimName> {
        Some(subject(&run.tracker_project, tracker.project, &run.task_key).claim)
    }

    fn missing_answer(&self, report: &AgentReport) -> Option<&'static str> {
        report.estimate.is_none().then_some("the agent gave no estimate")
    }

    fn effects_of_result(&self, _run: &Run, work: &Work) -> Vec<Effect> {
        deliver_and_clean_up(false, work.report.estimate.clone().map(Effect::Estimate))
    }

    fn effects_of_no_result(&self, _run: &Run, end: &NoResult) -> Vec<Effect> {
        clean_up_after(Vec::new(), end)
    }
}
