//! The kinds of job, and all that differs between them. Other code asks a run for its `Policy`,
//! and does not look at its kind.

pub mod automation;
pub mod estimate;
pub mod pull_feedback;
pub mod reading;
mod subtask;

mod ticket;

use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{AgentReport, Effect, Run, Stage, Target};
use crate::{
    branch::ClaimName,
    description::PullUpdate,
    ids::{TicketKey, TrackerProject},
    pull::{NewPull, PullEnd},
    run::RunStatus,
};

/// What asked for a run. The names are stored, and other machines read them in claims.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::VariantArray,
    TS,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum RunKind {
    Ticket,
    Review,
    Mention,
    Ci,
    Conflict,
    Recheck,
    Restack,
    Reading,
    Automation,
    Estimate,
    Delegated,
    Consultation,
    Reviewer,
}

impl RunKind {
    pub fn job(self) -> &'static dyn Job {
        match self {
            Self::Ticket => &ticket::TicketJob,
            Self::Review => &pull_feedback::PullFeedback::Review,
            Self::Mention => &pull_feedback::PullFeedback::Mention,
            Self::Ci => &pull_feedback::PullFeedback::FailedCheck,
            Self::Conflict => &pull_feedback::PullFeedback::Conflict,
            Self::Recheck => &pull_feedback::PullFeedback::Recheck,
            Self::Restack => &pull_feedback::PullFeedback::Restack,
            Self::Reading => &reading::ReadingJob,
            Self::Automation => &automation::AutomationJob,
            Self::Estimate => &estimate::EstimateJob,
            Self::Delegated | Self::Consultation => &subtask::Subtask::Work,
            Self::Reviewer => &subtask::Subtask::Review,
        }
    }

    pub fn policy(self) -> Policy {
        self.job().policy()
    }
}

/// The rules of one kind of job. The defaults are those of a job that leaves nothing outside.
pub trait Job: Sync {
    fn policy(&self) -> Policy;

    /// The ref by which machines keep out of each other's way while `run` lasts.
    fn claim_name(&self, _run: &Run, _tracker: &TrackerClaims<'_>) -> Option<ClaimName> {
        None
    }

    /// Why `report` is not enough, if the job needs an answer that it lacks.
    fn missing_answer(&self, _report: &AgentReport) -> Option<&'static str> {
        None
    }

    /// How a run with a result is delivered. The last effect marks it as done.
    fn effects_of_result(&self, _run: &Run, _work: &Work) -> Vec<Effect> {
        Vec::new()
    }

    /// What is owed when a run fails, is put off or is cancelled.
    fn effects_of_no_result(&self, _run: &Run, _end: &NoResult) -> Vec<Effect> {
        Vec::new()
    }

    /// What is owed when the pull request that `run` opened is merged or closed.
    fn effects_of_pull_end(&self, _run: &Run, _end: PullEnd) -> Vec<Effect> {
        Vec::new()
    }
}

/// The facts about a kind of job that other code goes by.
#[derive(Debug, Clone, Copy)]
pub struct Policy {
    pub destination: Destination,
    /// `NIGHTJAR_STAGE` for the agent's first turn.
    pub agent_stage: &'static str,
    pub if_unchanged: IfUnchanged,
    /// Whether it takes a ticket from the queue. Its branch is then pushed with its claim, and the
    /// run ends if a person closes the ticket.
    pub takes_ticket: bool,
    /// Whether its work is to merge the base branch in.
    pub merges_base: bool,
    /// Whether an agent starts only if the merge has conflicts, or a check then fails.
    pub starts_without_agent: bool,
    /// Whether it only checks work again, because its base was red.
    pub is_recheck: bool,
    /// Whether it only reads a ticket of the queue, to find its questions.
    pub is_reading: bool,
    /// Whether it judges another run's work. It then has no tools, and nobody may steer it.
    pub is_review: bool,
    /// Whether its claim says when it began, so that no other machine repeats it.
    pub is_recurring: bool,
}

/// Where a run's result goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Destination {
    /// A branch of its own, and a pull request for that.
    NewPull,
    /// The branch of a pull request that is open already.
    OpenPull,
    /// A field of a ticket, or a comment on it.
    Tracker,
    /// The run that delegated it.
    Parent,
}

/// What it means if the agent has changed nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum IfUnchanged {
    Fail,
    /// That is a good outcome, and there is nothing to check.
    Report,
    /// The work is checked like any other.
    Check,
}

impl Policy {
    const fn to(destination: Destination) -> Self {
        Self {
            destination,
            agent_stage: "implement",
            if_unchanged: IfUnchanged::Report,
            takes_ticket: false,
            merges_base: false,
            starts_without_agent: false,
            is_recheck: false,
            is_reading: false,
            is_review: false,
            is_recurring: false,
        }
    }

    /// Whether its agent may end it with a question. A subtask has a parent to ask.
    pub fn may_ask(self) -> bool {
        self.is_reading || self.can_be_steered()
    }

    /// Whether its key is that of a ticket in the queue.
    pub fn is_about_a_ticket(self) -> bool {
        self.takes_ticket || self.is_reading
    }

    /// Whether a person may write to it while it is at work.
    pub fn can_be_steered(self) -> bool {
        matches!(self.destination, Destination::NewPull | Destination::OpenPull)
    }

    /// The stages of a run of this kind, in order.
    pub fn plan(self, is_read_only: bool, is_reviewed: bool) -> Vec<Stage> {
        // The checks of its parent will cover a subtask that is trusted.
        let is_checked = !is_read_only && (is_reviewed || self.destination != Destination::Parent);
        let stages = [
            (Stage::Setup, true),
            (Stage::Implement, true),
            (Stage::Commit, !is_read_only),
            (Stage::Verify, is_checked),
            // The proof of a tree's work is its root's, which has all of the change.
            (Stage::Prove, is_checked && self.destination != Destination::Parent),
            (Stage::Review, is_reviewed),
            (Stage::Publish, true),
        ];
        stages.into_iter().filter_map(|(stage, is_planned)| is_planned.then_some(stage)).collect()
    }
}

/// What a job's runs go by: on this machine, where it has one at a time, and between machines.
pub struct JobSubject {
    pub tracker_project: TrackerProject,
    pub key: TicketKey,
    pub claim: ClaimName,
}

/// What only a repository's tracker can say about the name of a claim.
pub struct TrackerClaims<'a> {
    /// The claim of the run's ticket. `None` if the repository has another tracker by now.
    pub ticket: Option<ClaimName>,
    /// The tracker's name for the project. Empty for a backlog.
    pub project: &'a str,
}

/// A run's result, once its plan is complete.
pub struct Work {
    pub report: AgentReport,
    pub target: Target,
    pub has_changes: bool,
    /// The pull request that would describe it, if the repository has a forge.
    pub pull: Option<NewPull>,
    /// For a pull request that it opens.
    pub labels: Vec<String>,
    pub reviewers: Vec<String>,
    /// For a pull request that is open already.
    pub update: Option<PullUpdate>,
    pub has_pictures: bool,
}

impl Work {
    /// Opens its pull request, if it has one.
    fn open_pull(&self) -> Vec<Effect> {
        let Some(pull) = self.pull.clone() else { return Vec::new() };
        let Self { labels, reviewers, .. } = self;
        let effects = [
            Some(Effect::OpenPull(pull)),
            (!labels.is_empty()).then(|| Effect::LabelPull { labels: labels.clone() }),
            self.has_pictures.then_some(Effect::AttachPictures),
            (!reviewers.is_empty())
                .then(|| Effect::RequestReviews { reviewers: reviewers.clone() }),
        ];
        effects.into_iter().flatten().collect()
    }
}

/// How a run has ended without a result.
pub struct NoResult {
    pub status: RunStatus,
    /// Why, in one line, for the log of a backlog's task.
    pub log_line: String,
    pub publicity: Publicity,
    /// Whether the same attempt has been put off before, and its ticket has been told so.
    pub was_deferred_before: bool,
}

/// How much of a run's end is made known outside.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Publicity {
    All,
    /// The ticket may have been dealt with since, and is then left alone.
    UnlessMovedOn,
    Nothing,
}

/// Stands in for a tracker, for a job that takes no ticket. `tracker` is public in a run's JSON.
fn pseudo_project(tracker: &str, project: String) -> TrackerProject {
    TrackerProject { tracker: tracker.to_owned().into(), project }
}

/// Pushes the work if there is any, then `answers`, and lets go of the claim and the branch.
fn deliver_and_clean_up(
    has_changes: bool,
    answers: impl IntoIterator<Item = Effect>,
) -> Vec<Effect> {
    let status = if has_changes { RunStatus::Shipped } else { RunStatus::Reported };
    let mut effects = Vec::from_iter(has_changes.then_some(Effect::Push));
    effects.extend(answers);
    effects.extend([Effect::Release { status }, Effect::DeleteBranch, Effect::MarkDone { status }]);
    effects
}

/// Follows `first` by letting go of the claim and the branch.
fn clean_up_after(mut first: Vec<Effect>, end: &NoResult) -> Vec<Effect> {
    if end.publicity != Publicity::Nothing {
        first.push(Effect::Release { status: end.status });
    }
    first.push(Effect::DeleteBranch);
    first
}
