//! `[delegation]`, and which employee and which review a ticket gets.

use std::num::NonZeroU32;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{Agent, Config, Employee, Repo, parse_keyword};
use crate::{ids::Name, text::caseless};

/// Reviewers count against none of these.
#[derive(Debug, Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct DelegationSettings {
    /// How many levels of sessions there may be below the one that has the ticket.
    pub max_depth: u8,
    /// How many children one session may have at once.
    pub max_children: NonZeroU32,
    /// How many sessions one ticket may have in all.
    pub max_sessions: NonZeroU32,
}

impl Default for DelegationSettings {
    fn default() -> Self {
        Self {
            max_depth: 3,
            max_children: const { NonZeroU32::new(8).unwrap() },
            max_sessions: const { NonZeroU32::new(40).unwrap() },
        }
    }
}

impl Config {
    /// A repository that names an agent or a model of its own has not got the workspace's employee.
    pub fn employee_for<'a>(&'a self, repo: &'a Repo) -> Option<&'a Name> {
        repo.employee.as_ref().or(self
            .defaults
            .employee
            .as_ref()
            .filter(|_| repo.agent.is_none() && repo.model.is_none()))
    }

    pub fn review_for(&self, repo: &Repo) -> ReviewLevel {
        repo.review.unwrap_or(self.defaults.review)
    }

    pub fn engine_of(&self, employee: &Employee) -> Option<Agent> {
        let agent = Agent::resolve(&employee.engine, &self.agents)?;
        Some(Agent { model: employee.model.clone().or(agent.model), ..agent })
    }

    /// In order of preference. None for an employee who has left.
    pub fn agents_of(&self, assignee: &Assignee, repo: &Repo) -> Vec<Agent> {
        match assignee {
            Assignee::Usual => self.agents_for(repo),
            Assignee::Employee(name) => {
                self.org.employees.get(name).and_then(|it| self.engine_of(it)).into_iter().collect()
            }
            Assignee::Engine(name) => Agent::resolve(name, &self.agents).into_iter().collect(),
        }
    }
}

#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    TS,
    JsonSchema,
    strum::Display,
    strum::VariantArray,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum ReviewLevel {
    #[default]
    Trust,
    Verify,
    Thorough,
}

impl ReviewLevel {
    /// From a label such as `review:verify` or `Review/Thorough`.
    pub fn in_label(label: &str) -> Option<Self> {
        let level = caseless(label);
        parse_keyword(
            level.strip_prefix("review")?.trim_start_matches([':', '/', '-', '_', '=', ' ']),
        )
        .ok()
    }
}

/// Who does a session's work.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Assignee {
    /// The repository's agents.
    #[default]
    Usual,
    Employee(Name),
    Engine(String),
}

impl Assignee {
    pub fn employee(&self) -> Option<&Name> {
        match self {
            Self::Employee(name) => Some(name),
            Self::Usual | Self::Engine(_) => None,
        }
    }
}
