//! A ticket from the queue, which becomes a pull request.

use super::{Destination, IfUnchanged, Job, NoResult, Policy, Publicity, TrackerClaims, Work};
use crate::{
    branch::ClaimName,
    issue::Column,
    pull::{PullEnd, PullRequestMode},
    run::{Effect, Run, RunStatus, TicketComment},
};

pub(super) struct TicketJob;

impl Job for TicketJob {
    fn policy(&self) -> Policy {
        Policy {
            takes_ticket: true,
            if_unchanged: IfUnchanged::Fail,
            ..Policy::to(Destination::NewPull)
        }
    }

    fn claim_name(&self, _run: &Run, tracker: &TrackerClaims<'_>) -> Option<ClaimName> {
        tracker.ticket.clone()
    }

    fn effects_of_result(&self, run: &Run, work: &Work) -> Vec<Effect> {
        let left = work.report.follow_up.clone();
        let status = if left.is_some() { RunStatus::Sliced } else { RunStatus::Shipped };
        let wants_pull = work.report.pull_request_mode != Some(PullRequestMode::Branch);
        let mut effects = match work.pull.as_ref().filter(|_| wants_pull) {
            Some(_) => [vec![Effect::Push], work.open_pull()].concat(),
            // Its log entry is pushed with the work.
            None if run.is_backlog_task() => Vec::new(),
            None => vec![Effect::Push],
        };
        if run.is_backlog_task() {
            effects.extend([Effect::LogFinish, Effect::Push, Effect::Release { status }]);
        } else {
            // The claim ends first, so that a tracker that stalls cannot let it run out.
            effects.push(Effect::Release { status });
            effects.extend(left.clone().map(Effect::FileFollowUp));
            effects.push(Effect::MoveToReview);
            effects.push(Effect::Report { comment: TicketComment::Opened { left } });
        }
        effects.push(Effect::MarkDone { status });
        effects
    }

    fn effects_of_no_result(&self, run: &Run, end: &NoResult) -> Vec<Effect> {
        if end.publicity == Publicity::Nothing {
            return vec![Effect::GuardPush];
        }
        let is_deferred = end.status == RunStatus::Deferred;
        let release = Effect::Release { status: end.status };
        if run.is_backlog_task() {
            let reason = end.log_line.clone();
            let log = match end.status {
                RunStatus::Deferred => Effect::LogDeferral { reason },
                RunStatus::Asked => Effect::LogQuestion { question: reason },
                _ => Effect::LogFailure { reason },
            };
            return vec![Effect::GuardPush, log, Effect::Push, release];
        }
        let mut effects = vec![Effect::GuardPush, Effect::Push];
        if end.publicity == Publicity::UnlessMovedOn {
            effects.push(Effect::UnlessMovedOn);
        }
        if !(is_deferred && end.was_deferred_before) {
            effects.push(Effect::Report { comment: TicketComment::NoResult });
        }
        // Released first, so that no machine sees the ticket back and its outcome missing.
        effects.extend([release, Effect::MoveBack { from: Column::InProgress }]);
        effects
    }

    fn effects_of_pull_end(&self, run: &Run, end: PullEnd) -> Vec<Effect> {
        let release = Effect::Release { status: run.status };
        match end {
            PullEnd::Declined(_) if run.is_backlog_task() => vec![release],
            PullEnd::Declined(_) => vec![
                Effect::Report { comment: TicketComment::Declined },
                release,
                Effect::MoveBack { from: Column::InReview },
            ],
            PullEnd::Merged if run.is_backlog_task() => vec![release, Effect::DeleteBranch],
            PullEnd::Merged => vec![release, Effect::MoveToDone, Effect::DeleteBranch],
        }
    }
}
