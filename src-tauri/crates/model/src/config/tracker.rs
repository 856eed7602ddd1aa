//! Where a repository's tickets come from.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;
use url::Url;

use super::{Config, Repo};
use crate::ids::TrackerKind;

/// `statuses`: what a team calls the stages of a ticket.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema, TS)]
#[serde(default, deny_unknown_fields)]
#[ts(optional_fields)]
pub struct Statuses {
    /// Where a ticket goes after a failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub todo: Option<String>,
    /// Where it is while an agent works.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_progress: Option<String>,
    /// Where it is once a pull request is open.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub in_review: Option<String>,
    /// Where it goes when its pull request is merged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub done: Option<String>,
}

/// A repository's own keys, and the defaults for the rest.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct TrackerSettings {
    pub kind: TrackerKind,
    pub url: Option<Url>,
    pub project: Option<String>,
    pub user: Option<String>,
    pub query: String,
    pub statuses: Statuses,
    pub trusted: Vec<String>,
}

impl Config {
    /// The defaults are in the terms of the default tracker, and hold for no other.
    pub fn tracker(&self, repo: &Repo) -> TrackerSettings {
        let kind = repo.tracker.clone().unwrap_or_else(|| self.defaults.tracker.clone());
        let usual =
            if kind == self.defaults.tracker { &self.defaults } else { &Default::default() };
        let either = |own: &Option<String>, usual: &Option<String>| {
            own.as_ref()
                .or(usual.as_ref())
                .map(|it| it.trim().to_owned())
                .filter(|it| !it.is_empty())
        };
        TrackerSettings {
            kind,
            url: repo.tracker_url.clone().or(usual.tracker_url.clone()),
            project: either(&repo.tracker_project, &usual.tracker_project),
            user: either(&repo.tracker_user, &usual.tracker_user),
            query: repo.task_query.as_ref().unwrap_or(&usual.task_query).trim().to_owned(),
            statuses: Statuses {
                todo: either(&repo.statuses.todo, &usual.statuses.todo),
                in_progress: either(&repo.statuses.in_progress, &usual.statuses.in_progress),
                in_review: either(&repo.statuses.in_review, &usual.statuses.in_review),
                done: either(&repo.statuses.done, &usual.statuses.done),
            },
            trusted: repo.trusted.clone().unwrap_or_else(|| usual.trusted.clone()),
        }
    }
}
