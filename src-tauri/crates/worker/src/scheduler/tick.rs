//! How things stand during one round of the scheduler.

use std::sync::Arc;

use chrono::TimeDelta;
use nightjar_model::{Timestamp, config::Config, ids::RepoName};

use super::refusals::Refusals;
use crate::{context::Context, start_conditions};

/// How long a worker works.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    /// Until it is stopped.
    Resident,
    /// Recover, take the ready tickets if that is allowed now, finish what follows, and end.
    Once,
}

/// What every part of the scheduler goes by, so that all of them see the same.
pub(super) struct Tick {
    pub context: Arc<Context>,
    pub config: Arc<Config>,
    pub now: Timestamp,
    pub mode: Mode,
    /// Whether the worker is to end once its running work has.
    pub is_finishing: bool,
    pub refusals: Refusals,
}

impl Tick {
    /// Why no run may start anywhere. `is_named` is whether a person asked for this very ticket.
    pub(super) fn why_nothing_starts(&self, is_named: bool) -> Option<String> {
        if self.is_finishing {
            return Some("Nightjar is quitting".into());
        }
        self.refusals.everywhere.as_ref().filter(|why| why.binds(is_named)).map(ToString::to_string)
    }

    pub(super) fn lacks_sandbox(&self, repo: &RepoName) -> bool {
        self.config.repo(repo).is_none_or(|it| it.runner.is_none())
            && start_conditions::missing_sandbox(&self.context, &self.config).is_some()
    }

    pub(super) fn poll_interval(&self) -> TimeDelta {
        TimeDelta::from_std(self.config.defaults.poll_interval).unwrap_or_default()
    }
}
