//! The organisation: a file in `org/` for each employee, and one in `workflows/` for each procedure.

use std::{collections::BTreeMap, iter};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use ts_rs::TS;

use super::{
    Agent, Config, ConfigError, Protocol, Workflow, error::Step, validate::NO_MODEL, values,
};
use crate::ids::Name;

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
pub enum Rank {
    Executive,
    Manager,
    #[default]
    Employee,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, TS)]
#[serde(deny_unknown_fields, rename_all(serialize = "camelCase"))]
#[ts(rename_all = "camelCase")]
pub struct Employee {
    #[serde(deserialize_with = "values::prose")]
    pub persona: String,
    /// An agent's name.
    pub engine: String,
    #[serde(default, deserialize_with = "values::keyword")]
    pub rank: Rank,
    #[serde(default, deserialize_with = "values::unless_blank")]
    pub department: Option<String>,
    #[serde(default, deserialize_with = "values::unless_blank")]
    pub reports_to: Option<Name>,
    #[serde(default, deserialize_with = "values::unless_blank")]
    pub model: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Org {
    pub employees: BTreeMap<Name, Employee>,
    pub workflows: BTreeMap<Name, Workflow>,
}

/// The texts of one folder's files.
pub type Texts = BTreeMap<Name, String>;

#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Folder {
    Org,
    Workflows,
}

#[derive(Debug, thiserror::Error)]
#[error("{folder}/{name}.toml, {cause}")]
pub struct OrgError {
    pub folder: Folder,
    pub name: Name,
    pub cause: ConfigError,
}

impl Org {
    /// `config` says which agents there are.
    pub fn parse(employees: &Texts, workflows: &Texts, config: &Config) -> Result<Self, OrgError> {
        let at = |folder, name: &Name| {
            let name = name.clone();
            move |cause| OrgError { folder, name, cause }
        };
        let mut org = Self::default();
        for (name, text) in employees {
            org.employees.insert(name.clone(), super::read(text).map_err(at(Folder::Org, name))?);
        }
        for (name, text) in employees {
            let locate = |(key, message): (&str, String)| {
                ConfigError::at(text, &[Step::Key(key.into())], message)
            };
            org.check(name, config).map_err(locate).map_err(at(Folder::Org, name))?;
        }
        for (name, text) in workflows {
            let workflow = Workflow::parse(text, &org).map_err(at(Folder::Workflows, name))?;
            org.workflows.insert(name.clone(), workflow);
        }
        Ok(org)
    }

    /// The key that is wrong, and why.
    fn check(&self, name: &Name, config: &Config) -> Result<(), (&'static str, String)> {
        let Employee { engine, model, reports_to, .. } = &self.employees[name];
        let agent = Agent::resolve(engine, &config.agents)
            .ok_or_else(|| ("engine", Agent::unknown(engine)))?;
        if agent.protocol == Protocol::Custom && model.is_some() {
            return Err(("model", NO_MODEL.into()));
        }
        reports_to
            .iter()
            .try_for_each(|manager| self.require(manager))
            .map_err(|why| ("reports_to", why))?;
        let above: Vec<_> =
            iter::successors(reports_to.as_ref(), |it| self.employees.get(it)?.reports_to.as_ref())
                .take(self.employees.len())
                .collect();
        match above.iter().position(|it| *it == name) {
            Some(end) => {
                let circle: Vec<_> =
                    iter::once(&name).chain(&above[..=end]).map(|it| it.as_str()).collect();
                Err((
                    "reports_to",
                    format!(
                        "this is a loop: {}. One of them must report to someone else",
                        circle.join(" → ")
                    ),
                ))
            }
            None => Ok(()),
        }
    }

    pub(super) fn require(&self, name: &Name) -> Result<(), String> {
        let is_known = self.employees.contains_key(name);
        is_known.then_some(()).ok_or_else(|| {
            format!("there is no employee \"{name}\". Add org/{name}.toml, or name another")
        })
    }

    pub fn reports_of(&self, manager: &Name) -> Vec<&Name> {
        let reports =
            self.employees.iter().filter(|(_, it)| it.reports_to.as_ref() == Some(manager));
        reports.map(|(name, _)| name).collect()
    }

    /// By rank, or by having reports.
    pub fn is_manager(&self, name: &Name) -> bool {
        self.employees.get(name).is_some_and(|it| it.rank != Rank::Employee)
            || !self.reports_of(name).is_empty()
    }

    /// Those with a word that begins with "review" in their name or their department's.
    pub fn reviewers(&self) -> impl Iterator<Item = (&Name, &Employee)> {
        self.employees.iter().filter(|(name, it)| {
            let text =
                format!("{name} {}", it.department.as_deref().unwrap_or_default()).to_lowercase();
            text.split(|c: char| !c.is_alphabetic()).any(|word| word.starts_with("review"))
        })
    }
}
