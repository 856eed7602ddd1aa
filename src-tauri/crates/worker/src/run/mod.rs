//! One run, from its claim to its end.
//!
//! `claim` starts it, `run_loop` takes it through the stages of its plan, and `finish` ends it. What
//! is then owed to the outside is the outbox's.

pub(crate) mod agent;
pub(crate) mod attachments;
mod base;
pub(crate) mod blocked_hosts;
mod budget;
mod change;
mod checks;
pub(crate) mod claim;
pub(crate) mod commands;
mod commit_message;
pub(crate) mod commits;
pub(crate) mod earlier_words;
mod end;
pub(crate) mod finish;
pub(crate) mod handover;
mod hooks;
mod notes;
pub(crate) mod prompt;
mod pull_request;
pub(crate) mod recovery;
mod remarks;
mod run_loop;
mod stages;
pub(crate) mod steering;
mod stop;
pub(crate) mod team;
#[cfg(test)]
pub(crate) mod testing;
mod tidy;
pub(crate) mod wake;

use nightjar_git::Worktree;
use nightjar_model::run::Run;
use nightjar_services::trackers::Attachment;

use crate::repo::OpenRepo;
pub(crate) use end::RunEnd;
pub(crate) use run_loop::{Entry, RunLoop};
pub(crate) use stop::Stop;

/// A run that is ours, with its repository and its worktree open.
pub(crate) struct ActiveRun {
    pub run: Run,
    repo: OpenRepo,
    worktree: Worktree,
    /// What its agent is to do. Secrets are masked only in the stored copy, so a run that has just
    /// been claimed has this as it was written.
    brief: String,
    /// The files of its ticket that are still to be fetched.
    attachments: Vec<Attachment>,
}
