//! A run: one attempt at one piece of work.

mod effect;
mod failure;
pub mod jobs;
mod report;
mod state;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use crate::{
    Timestamp,
    branch::{BranchName, CommitId},
    evidence::{CheckResult, Finding},
    head::ResultHead,
    ids::{CommentId, RepoName, Revision, RunId, TicketKey, TrackerProject},
    network::HostPattern,
    pull::{PullEnd, PullState},
    stack::StackedOn,
    text::{clip, one_line},
    together::Together,
    transcript::Usage,
};
pub use effect::{Effect, TicketComment};
pub use failure::{FailureCause, FailureKind};
pub use jobs::RunKind;
use jobs::{Destination, Policy};
pub use report::{AgentReport, FollowUp, Reply, ReviewVerdict};
pub use state::{FailedCommand, Feedback, Next, RunState, Stage, StageResult, Target, Wait};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, TS)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunStatus {
    Running,
    /// For its sessions, for an approval, or for the outbox to deliver its work.
    Waiting,
    Shipped,
    /// Part was shipped, and the rest became a follow-up task.
    Sliced,
    /// It was done, and needed no change. Never a ticket's.
    Reported,
    /// It ended with a question, which is no failure. An answer has it taken up again.
    Asked,
    Failed,
    /// Put off through no fault of the ticket's, which is taken again as soon as it can be.
    Deferred,
    Cancelled,
}

impl RunStatus {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Running | Self::Waiting)
    }

    pub fn has_no_result(self) -> bool {
        matches!(self, Self::Asked | Self::Failed | Self::Deferred | Self::Cancelled)
    }
}

/// Who pays for an agent's work.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, TS)]
#[serde(rename_all = "lowercase")]
pub enum Billing {
    #[strum(to_string = "on a subscription")]
    Subscription,
    #[strum(to_string = "on a metered key")]
    Metered,
}

/// The part of its plan that a run is in, as the JSON key `step` names it. `Stage` is finer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, strum::Display, TS)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Step {
    Claim,
    Agent,
    Verify,
    Close,
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub id: RunId,
    pub kind: RunKind,
    pub repo: RepoName,
    /// The run that opened the pull request that this one works on.
    pub parent: Option<RunId>,
    /// For a session: the run at the top of its tree.
    pub root: Option<RunId>,
    pub task_key: TicketKey,
    #[serde(flatten)]
    pub tracker_project: TrackerProject,
    pub ticket_url: Option<String>,
    pub title: String,
    pub status: RunStatus,
    pub step: Step,
    /// The stage of its plan that it is in, or ended in.
    pub stage: Stage,
    /// Counts from 1 for each ticket. A run that resumes a deferred one is the same attempt.
    pub attempt: u32,
    pub branch: BranchName,
    /// The branch in Nightjar's own clone that has the work, if it was not pushed.
    pub kept_on: Option<BranchName>,
    pub pr_url: Option<String>,
    /// Of the pull request that it opened.
    pub pull: Option<PullState>,
    /// The pull request that its own builds on, until that has been merged.
    pub stacked_on: Option<StackedOn>,
    /// How its result fared when the repository's open results were last tried together.
    pub together: Option<Together>,
    #[serde(with = "chrono::serde::ts_milliseconds_option")]
    #[ts(type = "number | null")]
    pub merged_at: Option<Timestamp>,
    /// Why it failed, or what it waits for.
    pub reason: Option<String>,
    pub summary: Option<String>,
    /// Why a person has closed its pull request in Nightjar.
    pub close_reason: Option<String>,
    /// What its agent has asked.
    pub question: Option<String>,
    /// What a person has answered in the window or the terminal.
    pub answer: Option<String>,
    /// What a reviewer should know, with what blocks first. For a run that opened a pull request,
    /// these two are as of that pull request's latest round.
    pub findings: Vec<Finding>,
    pub evidence: Vec<CheckResult>,
    /// The task or the ticket that has what is left.
    pub follow_up: Option<String>,
    /// Lines of the roadmap and of other tasks that name its task, and may now be out of date.
    pub drift: Vec<String>,
    #[serde(with = "chrono::serde::ts_milliseconds")]
    #[ts(type = "number")]
    pub started_at: Timestamp,
    #[serde(with = "chrono::serde::ts_milliseconds_option")]
    #[ts(type = "number | null")]
    pub ended_at: Option<Timestamp>,
    /// With that of its sessions.
    #[serde(flatten)]
    pub usage: Usage,
    /// The last agent that worked on it, and how that is paid for, where this is known.
    pub agent: Option<String>,
    pub billing: Option<Billing>,
    pub sandboxed: bool,
    /// `None` if its commands ran on the worker's own machine.
    pub runner: Option<crate::runner::RanOn>,
    /// What its commands, or those of its sessions, asked for and the sandbox refused.
    pub blocked_hosts: Vec<HostPattern>,
    /// The tool calls that its agent's own permissions refused.
    pub denied_tools: Vec<String>,
    /// For a result: how its branch stands.
    #[serde(skip)]
    pub head: Option<ResultHead>,
    #[serde(skip)]
    pub claim: RunClaim,
    #[serde(skip)]
    pub delivered: Delivered,
    /// Whatever its agent changes is thrown away.
    #[serde(skip)]
    pub is_read_only: bool,
    /// What it waits for between two stages.
    #[serde(skip)]
    pub wait: Option<Wait>,
    #[serde(skip)]
    pub cancel_requested: bool,
    #[serde(skip)]
    pub retry_requested: bool,
}

/// How things stood when a run was claimed.
#[derive(Debug, Clone, PartialEq)]
pub struct RunClaim {
    /// The commit that its work starts from. A ticket's branch became ours by pushing it.
    pub commit: CommitId,
    /// `Attempt::id`.
    pub id: Option<String>,
    /// The tip of the branch that it builds on.
    pub base: Option<CommitId>,
    /// The name of that branch, for a run that is to open a pull request against it.
    pub base_branch: Option<BranchName>,
    /// A digest of the ticket's text.
    pub revision: Revision,
    pub seen_comments: Vec<CommentId>,
    /// What the rounds on its pull request have dealt with, this run last.
    pub handled_rounds: Vec<Handled>,
}

impl RunClaim {
    /// No other run of the same ticket has it, on any machine.
    pub fn name(&self) -> &str {
        self.id.as_deref().unwrap_or(self.commit.as_str())
    }
}

/// What a run has left on the outside.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Delivered {
    /// Its branch as it left it, once that may have moved on or gone.
    pub tip: Option<CommitId>,
    /// The pull request that it opened, or works on.
    pub pr_number: Option<u32>,
    pub pull_end: Option<PullEnd>,
    /// The last comment about it on its ticket.
    pub comment: Option<CommentId>,
}

impl Run {
    pub fn policy(&self) -> Policy {
        self.kind.policy()
    }

    /// Whether it works for another run, to which its result goes.
    pub fn is_subtask(&self) -> bool {
        self.policy().destination == Destination::Parent
    }

    /// Whether it works on a pull request that was open before it began.
    pub fn works_on_open_pull(&self) -> bool {
        self.policy().destination == Destination::OpenPull
    }

    /// Whether it has ended, and its ticket is still to be done.
    pub fn has_no_result(&self) -> bool {
        self.status.has_no_result() || self.is_declined()
    }

    /// Whether it has not ended, and nobody has asked it to.
    pub fn is_under_way(&self) -> bool {
        !self.status.has_ended() && !self.cancel_requested
    }

    pub fn is_backlog_task(&self) -> bool {
        self.tracker_project.tracker.is_backlog()
    }

    /// Whether it does or reads a ticket of `project`.
    pub fn is_about_ticket_in(&self, project: &TrackerProject) -> bool {
        self.tracker_project == *project
            || self.tracker_project == jobs::reading::project_of(project)
    }

    pub fn root_id(&self) -> RunId {
        self.root.unwrap_or(self.id)
    }

    /// Whether a person may still cancel it. It is too late once it has opened its pull request, or has pushed to one.
    pub fn can_be_cancelled(&self) -> bool {
        let has_delivered =
            self.has_opened_pull() || (self.works_on_open_pull() && self.delivered.tip.is_some());
        !self.status.has_ended() && !has_delivered
    }

    pub fn has_opened_pull(&self) -> bool {
        self.pr_url.is_some() && !self.works_on_open_pull()
    }

    /// Whether it has left work on a branch of its own that is neither merged nor closed, as far as is known.
    pub fn has_open_result(&self) -> bool {
        matches!(self.status, RunStatus::Shipped | RunStatus::Sliced)
            && self.policy().destination == Destination::NewPull
            && self.delivered.pull_end.is_none()
    }

    pub fn is_declined(&self) -> bool {
        matches!(self.delivered.pull_end, Some(PullEnd::Declined(_)))
    }

    pub fn blocking_findings(&self) -> Vec<Finding> {
        self.findings.iter().filter(|finding| finding.blocking).cloned().collect()
    }

    /// What follows the result in a report.
    pub fn follow_up_lines(&self) -> impl Iterator<Item = String> {
        (self.findings.iter().map(Finding::in_one_line))
            .chain(self.follow_up.iter().map(|it| format!("Follow-up: {it}")))
            .chain(self.drift.iter().map(|it| format!("Drift: {it}")))
    }

    /// Where the result is, or why there is none.
    pub fn result(&self) -> String {
        match (&self.reason, &self.pr_url, self.status) {
            (Some(reason), ..) => reason.clone(),
            (None, Some(url), _) if self.is_declined() => format!("{url} was closed unmerged"),
            (None, Some(url), _) => url.clone(),
            (None, None, RunStatus::Shipped | RunStatus::Sliced) => {
                format!("branch {}", self.branch)
            }
            (None, None, RunStatus::Reported) => {
                clip(&one_line(self.summary.as_deref().unwrap_or("no change was needed")), 200)
            }
            (None, None, _) => format!("{} step, on {}", self.step, self.branch),
        }
    }
}

/// What one round has dealt with. A pull request's claim has them all, for every machine to see.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Handled {
    pub kind: RunKind,
    pub ids: Vec<String>,
    /// What it left undone is taken up again when a person next speaks.
    #[serde(default)]
    pub has_failed: bool,
}

impl Handled {
    pub fn new(kind: RunKind, ids: Vec<String>) -> Self {
        Self { kind, ids, has_failed: false }
    }
}
