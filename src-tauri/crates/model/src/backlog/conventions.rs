//! `backlog/AGENTS.md`: the backend, the pipeline and the defaults.

use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{TaskStage, Timeout, prose::section};
use crate::{
    text::{clip, pattern},
    ticket::DEFAULT_PRIORITY,
};

static FOREIGN: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"\b(github|gitlab|gitea|jira|linear)([ -]issues)?\b"));
static NAME: LazyLock<Regex> = LazyLock::new(|| pattern("[a-z][a-z0-9-]*"));

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    TS,
    strum::Display,
    strum::VariantArray,
)]
pub enum Backend {
    /// Every file is tracked.
    #[default]
    #[serde(rename = "maildir-git")]
    #[strum(to_string = "maildir-git")]
    Git,
    /// Tasks in flight are in git's common folder, where all worktrees of a clone see them.
    #[serde(rename = "maildir-shared")]
    #[strum(to_string = "maildir-shared")]
    Shared,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "backlog/AGENTS.md names the backend {0:?}, which keeps no task files. Set the repository's tracker to where its tickets are, or name maildir-git or maildir-shared"
)]
pub struct ForeignBackend(String);

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Conventions {
    pub backend: Backend,
    /// In order. It has `todo`, then at least one stage in flight, and ends in `done`.
    pub pipeline: Vec<TaskStage>,
    pub priority: i64,
    pub timeout: Timeout,
}

impl Conventions {
    /// An empty text gives the format's own defaults.
    pub fn parse(text: &str) -> Result<Self, ForeignBackend> {
        let about = section(text, "backend").join("\n").to_lowercase();
        let lone_word = about
            .lines()
            .map(|line| line.trim_matches([' ', '*', '_', '-']))
            .find(|line| !line.is_empty())
            .filter(|it| !it.contains(' '));
        let quoted = about.split('`').skip(1).step_by(2).map(str::trim).find(|it| !it.is_empty());
        let backend = match lone_word.filter(|word| !word.contains('`')).or(quoted) {
            Some("maildir-git") => Backend::Git,
            Some("maildir-shared") => Backend::Shared,
            Some(other) => return Err(ForeignBackend(clip(other, 60))),
            None if about.contains("maildir-shared") => Backend::Shared,
            None if about.contains("maildir-git") => Backend::Git,
            None => match FOREIGN.find(&about) {
                Some(other) => return Err(ForeignBackend(other.as_str().into())),
                None => Backend::Git,
            },
        };
        let defaults = section(text, "defaults");
        let default = |name: &str| {
            defaults.iter().find_map(|line| {
                let (key, value) = line.split_once(':')?;
                let value = value.split(['`', '"', '\'', ' ', '*']).find(|word| !word.is_empty());
                value.filter(|_| {
                    key.trim_matches(|c: char| !c.is_alphabetic()).eq_ignore_ascii_case(name)
                })
            })
        };
        Ok(Self {
            backend,
            pipeline: pipeline(&section(text, "pipeline")),
            priority: default("priority")
                .and_then(|it| it.parse().ok())
                .unwrap_or(DEFAULT_PRIORITY),
            timeout: default("timeout").and_then(Timeout::parse).unwrap_or_default(),
        })
    }

    /// `None` after the last, and for a stage outside the pipeline.
    pub fn after(&self, stage: &TaskStage) -> Option<TaskStage> {
        match self.pipeline.iter().position(|it| it == stage) {
            Some(place) => self.pipeline.get(place + 1).cloned(),
            None if *stage == TaskStage::Inbox => Some(TaskStage::Todo),
            None => stage.is_in_flight().then_some(TaskStage::Done),
        }
    }

    /// Where a claim takes a task.
    pub fn claimed(&self) -> TaskStage {
        self.after(&TaskStage::Todo).unwrap_or_else(TaskStage::doing)
    }

    /// Other folders hold no tasks.
    pub fn knows(&self, stage: &TaskStage) -> bool {
        !stage.is_in_flight() || self.pipeline.contains(stage) || *stage == TaskStage::doing()
    }
}

fn pipeline(section: &[String]) -> Vec<TaskStage> {
    let mut lines = section.iter().filter(|line| line.contains(char::is_lowercase));
    // A sentence may stand before the stages.
    let line = lines
        .clone()
        .find(|line| line.trim_start_matches([' ', '>']).contains(['→', '>']))
        .or_else(|| lines.next())
        .map(|it| it.to_lowercase())
        .unwrap_or_default();
    let named: Vec<_> = NAME
        .find_iter(&line)
        .map(|name| TaskStage::from_folder(name.as_str().trim_end_matches('-')))
        .collect();
    let after_todo = named
        .iter()
        .skip_while(|stage| **stage != TaskStage::Todo)
        .take_while(|stage| **stage != TaskStage::Done);
    let mut stages = Vec::from_iter(
        named
            .contains(&TaskStage::Inbox)
            .then_some(TaskStage::Inbox)
            .into_iter()
            .chain([TaskStage::Todo]),
    );
    for stage in after_todo.filter(|stage| stage.is_in_flight()) {
        stages.extend(Some(stage.clone()).filter(|stage| !stages.contains(stage)));
    }
    stages.extend(
        (stages.last() == Some(&TaskStage::Todo))
            .then(TaskStage::doing)
            .into_iter()
            .chain([TaskStage::Done]),
    );
    stages
}
