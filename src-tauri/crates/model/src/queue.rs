//! What would be picked up, and why the rest would not.

use std::collections::BTreeMap;

use serde::{Serialize, Serializer};
use ts_rs::TS;

use crate::{
    branch::BranchName,
    help::HelpTopic,
    ids::{RepoName, RunId, TicketKey},
    issue::Column,
    stack::OpenBlockers,
    ticket::Ticket,
};

#[derive(Debug, Clone, Default, PartialEq, Serialize, TS)]
pub struct Queue {
    /// In pickup order.
    pub ready: Vec<Ticket>,
    pub waiting: Vec<Waiting>,
    /// Repositories that could not be read or worked on. Their tickets may be missing above.
    pub held: Vec<Hold>,
    /// What is wrong in a backlog, and needs a person.
    pub chores: Vec<Chore>,
    /// How many more pull requests each repository with a `max_open_pulls` may open.
    #[serde(skip)]
    pub room: BTreeMap<RepoName, usize>,
}

impl Queue {
    /// One queue from each repository's. They take turns, since one tracker's priorities say nothing
    /// about another's. Deferred work goes first.
    pub fn in_turns(queues: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        let mut ready = Vec::new();
        for queue in queues {
            ready.extend(queue.ready.into_iter().enumerate());
            all.waiting.extend(queue.waiting);
            all.held.extend(queue.held);
            all.chores.extend(queue.chores);
            all.room.extend(queue.room);
        }
        ready.sort_by_key(|(turn, ticket)| (!ticket.resumes, *turn));
        Self { ready: ready.into_iter().map(|(_, ticket)| ticket).collect(), ..all }
    }

    /// Has each ready ticket wait for which `why` gives a reason.
    pub fn hold_back(&mut self, why: impl Fn(&Ticket) -> Option<WaitReason>) {
        for ticket in std::mem::take(&mut self.ready) {
            match why(&ticket) {
                Some(reason) => self.waiting.push(Waiting::new(
                    &ticket.repo,
                    &ticket.key,
                    Some(ticket.title),
                    None,
                    reason,
                )),
                None => self.ready.push(ticket),
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub struct Waiting {
    /// Whether only a person's edit can end the wait.
    pub needs_edit: bool,
    /// The run that it waits on or after.
    pub run: Option<RunId>,
    /// Who has it on another machine, as `user@host`.
    pub holder: Option<String>,
    /// Whether asking for it by name would start it.
    pub is_gated: bool,
    pub key: TicketKey,
    /// `None` for a task that cannot be read.
    pub title: Option<String>,
    pub repo: RepoName,
    #[serde(serialize_with = "as_sentence")]
    #[ts(type = "string")]
    pub reason: WaitReason,
    /// The open tickets of its own repository that block it, if nothing else does.
    #[serde(skip)]
    pub blockers: Vec<TicketKey>,
}

impl Waiting {
    pub fn new(
        repo: &RepoName,
        key: &TicketKey,
        title: Option<String>,
        run: Option<RunId>,
        reason: WaitReason,
    ) -> Self {
        let holder = match &reason {
            WaitReason::Claimed { claimer, .. } => Some(claimer.clone()),
            _ => None,
        };
        Self {
            needs_edit: reason.needs_an_edit(),
            run,
            holder,
            is_gated: reason.yields_to_a_request(),
            blockers: match &reason {
                WaitReason::Blocked { blockers, .. } => blockers.tickets.clone(),
                _ => Vec::new(),
            },
            key: key.clone(),
            title,
            repo: repo.clone(),
            reason,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, TS)]
pub struct Chore {
    pub repo: RepoName,
    /// `None` for a task that cannot be read.
    pub title: Option<String>,
    pub bucket: Bucket,
    pub key: TicketKey,
    /// The fault, and the next step.
    pub detail: String,
}

/// A repository in which no agent starts, with the cause and the next step.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, TS)]
pub struct Hold {
    pub repo: RepoName,
    pub cause: HoldCause,
    pub reason: String,
    pub help: HelpTopic,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, TS)]
#[serde(rename_all = "camelCase")]
pub enum HoldCause {
    /// Where every new repository begins.
    NoBacklog,
    Token,
    Other,
}

#[derive(Debug, Clone, PartialEq, thiserror::Error)]
pub enum WaitReason {
    #[error("{path} cannot be read: {cause}")]
    Unreadable { path: String, cause: String },
    #[error("not pushed yet: it is only in your checkout")]
    NotPushed,
    #[error("{0} is in no stage's folder. `nightjar backlog maintain` moves it to todo/")]
    Loose(String),
    #[error("not committed yet")]
    NotCommitted,
    #[error("its dependencies go round in a circle: {0}. Drop one of them")]
    Cycle(String),
    #[error(
        "Nightjar filed it as a follow-up. Give it the ready label, or take out the line that says so"
    )]
    Unreviewed,
    #[error("marked {0}")]
    Marked(String),
    #[error("{0} has the same slug. Rename or remove one of the two")]
    Duplicate(String),
    #[error("run {0} is working on it")]
    Running(RunId),
    #[error("run {0} waits for its team, or its result is still being delivered")]
    Delivering(RunId),
    #[error("run {0} has ended, but its outcome is still being delivered")]
    OutcomeUndelivered(RunId),
    #[error("finished, but not merged yet: {0}")]
    Unmerged(String),
    #[error("run {run} {ending}. {remedy}, or run `nightjar retry {run}`")]
    LastRunEnded { run: RunId, ending: String, remedy: &'static str },
    #[error("the run of {holder} {ending}. {remedy}, or ask for it with `nightjar run`")]
    EndedElsewhere { holder: String, ending: String, remedy: &'static str },
    #[error("it waits for an answer to “{question}” {remedy}")]
    Unanswered { question: String, remedy: &'static str },
    #[error("blocked by {names}")]
    Blocked { names: String, blockers: OpenBlockers },
    #[error("{author} has an open pull request for it: {url}")]
    HasPull { author: String, url: String },
    #[error(
        "{0} of Nightjar's results wait for review, which is the repository's max_open_pulls. Merge or close some"
    )]
    TooManyOpenPulls(usize),
    #[error("you have left it out for tonight")]
    LeftOut,
    #[error(
        "depends on {0}, which cannot be found. Correct or remove that line of its description"
    )]
    BlockerUnknown(String),
    #[error("written by {0}, who is not trusted. Someone who is must give it its label")]
    Unvouched(String),
    #[error(
        "written by {author}, who is not trusted, and the tracker does not record who labels a ticket in its first {minutes} minutes. After those, someone who is trusted must take its label off and put it on again"
    )]
    LabelledUnrecorded { author: String, minutes: u32 },
    #[error(
        "edited by {0}, who is not trusted. Someone who is must read it, then take its label off and put it on again"
    )]
    EditedByOutsider(String),
    #[error("no repository's routes match it. Add a rule, or change the ticket")]
    NoRoute,
    #[error(
        "it could be for several repositories: {0}. Give them routes that tell them apart, or name one with `nightjar run REPO:KEY`"
    )]
    SeveralRoutes(String),
    #[error("it is tried again later, or when you choose Run now, because {0}")]
    AfterRunnerError(crate::runner::RunnerError),
    #[error("it is no longer ready")]
    Withdrawn,
    #[error("another machine has just taken it")]
    Taken,
    #[error("its claim cannot be read, so a newer Nightjar may have it. Upgrade this one")]
    UnreadableClaim,
    #[error("it is closed")]
    Closed,
    #[error("it is {0}. Move it back to have it taken")]
    Elsewhere(Column),
    #[error("failed on {0}. Edit the task to have it tried again")]
    FailedElsewhere(BranchName),
    #[error("claimed on {branch} by {claimer}")]
    Claimed { branch: BranchName, claimer: String },
    #[error("depends on {0}, which is not done and merged yet")]
    DependencyOpen(String),
    #[error("depends on {0}, which is finished but not merged yet")]
    DependencyUnmerged(String),
    #[error("depends on {0}, which failed")]
    DependencyFailed(String),
    #[error("depends on {0}, which is not in the backlog. Correct or drop the dependency")]
    DependencyUnknown(String),
}

impl WaitReason {
    /// Failures and reviews need a person too, but are reported as runs.
    fn needs_an_edit(&self) -> bool {
        matches!(
            self,
            Self::Unreadable { .. }
                | Self::Duplicate(_)
                | Self::DependencyUnknown(_)
                | Self::BlockerUnknown(_)
                | Self::FailedElsewhere(_)
                | Self::EditedByOutsider(_)
                | Self::NoRoute
                | Self::SeveralRoutes(_)
        )
    }

    fn yields_to_a_request(&self) -> bool {
        self.is_retry_rule()
            || matches!(
                self,
                Self::Unanswered { .. }
                    | Self::HasPull { .. }
                    | Self::TooManyOpenPulls(_)
                    | Self::LeftOut
                    | Self::AfterRunnerError(_)
            )
    }

    pub(crate) fn is_retry_rule(&self) -> bool {
        matches!(
            self,
            Self::LastRunEnded { .. } | Self::EndedElsewhere { .. } | Self::FailedElsewhere(_)
        )
    }
}

fn as_sentence<S: Serializer>(reason: &WaitReason, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(reason)
}

/// The kinds of fault that a backlog can have.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, TS, strum::Display)]
#[serde(rename_all = "camelCase")]
#[strum(serialize_all = "title_case")]
pub enum Bucket {
    /// Its file is in `backlog/` itself, as in an older backlog.
    Misplaced,
    AdvancedButNotMoved,
    TimedOut,
    #[strum(to_string = "Orphaned Shared In-Flight")]
    OrphanedSharedInFlight,
    UnresolvableDeps,
    Cycles,
    Unreadable,
    /// A fix of the worker's waits to be merged.
    Unmerged,
}
