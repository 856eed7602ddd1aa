//! `[[automations]]` and `[[estimations]]`: the jobs that repeat.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de::Error};

use super::{Config, Repo, schema::OneOrMany, values};
use crate::{
    ids::{Name, RepoName, Revision, TicketKey},
    recurrence::Recurrence,
    text::caseless,
};

#[derive(Debug, Clone, PartialEq)]
pub struct ScheduledJob {
    pub id: TicketKey,
    pub recurrence: Recurrence,
    pub job: JobKind,
    /// `None` is the workspace's first.
    pub repo: Option<RepoName>,
    pub agent: Option<Vec<String>>,
    pub is_enabled: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum JobKind {
    /// With a workflow, the prompt is its input and may be empty.
    Automation {
        prompt: String,
        workflow: Option<Name>,
    },
    Estimation {
        query: String,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "ScheduledJob")]
pub(super) struct Written {
    /// What it is called. An automation needs one.
    #[serde(default, deserialize_with = "id")]
    id: Option<String>,
    /// How often it runs, such as "1d". Give this or cron.
    #[serde(default, deserialize_with = "interval")]
    #[schemars(with = "Option<String>")]
    interval: Option<Recurrence>,
    /// When it runs, such as "0 3 * * 1". Give this or interval.
    #[serde(default, deserialize_with = "cron")]
    #[schemars(with = "Option<String>")]
    cron: Option<Recurrence>,
    /// An automation's task.
    prompt: Option<String>,
    /// An estimation's tickets.
    query: Option<String>,
    /// A workflow that an automation starts, in place of one agent.
    workflow: Option<Name>,
    /// The repository that it works in. Left out, it is the first.
    repo: Option<RepoName>,
    /// The agent, in place of the repository's.
    #[serde(default, deserialize_with = "values::optional_list")]
    #[schemars(with = "Option<OneOrMany>")]
    agent: Option<Vec<String>>,
    /// With false, it does not run by itself.
    enabled: Option<bool>,
}

impl<'de> Deserialize<'de> for ScheduledJob {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Written::deserialize(from)?.checked().map_err(D::Error::custom)
    }
}

impl Written {
    fn checked(self) -> Result<ScheduledJob, &'static str> {
        let filled = |text: Option<String>| {
            text.map(|it| it.trim().replace("\r\n", "\n")).filter(|it| !it.is_empty())
        };
        let prompt = filled(self.prompt).or(self.workflow.as_ref().map(|_| String::new()));
        if self.workflow.is_some() && self.agent.is_some() {
            return Err("a workflow's steps name their own employees. Remove agent");
        }
        let (id, job) = match (self.id, prompt, filled(self.query)) {
            (Some(id), Some(prompt), None) => {
                (id, JobKind::Automation { prompt, workflow: self.workflow })
            }
            (None, Some(_), None) => return Err("give it an id, such as id = \"deps\""),
            (id, None, Some(query)) => {
                let digest = Revision::of(&format!(
                    "{:?} {query}",
                    self.repo.as_ref().map(RepoName::as_str)
                ));
                (
                    id.unwrap_or_else(|| format!("estimate-{}", digest.short())),
                    JobKind::Estimation { query },
                )
            }
            _ => {
                return Err(
                    "an automation has a prompt, and an estimation has a query. Give it the one",
                );
            }
        };
        let recurrence = self
            .interval
            .xor(self.cron)
            .ok_or("give it either interval = \"1d\" or cron = \"0 3 * * 1\"")?;
        Ok(ScheduledJob {
            id: TicketKey::new(id),
            recurrence,
            job,
            repo: self.repo,
            agent: self.agent,
            is_enabled: self.enabled != Some(false),
        })
    }
}

fn id<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    let id = values::unless_blank::<_, String>(from)?;
    let is_valid = |id: &String| {
        id.len() <= 100
            && id.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
            && !id.starts_with('.')
    };
    let advice =
        "use letters, digits, spaces, '-', '_' and '.', up to 100, and no '.' at the start";
    id.iter().all(is_valid).then_some(id).ok_or_else(|| D::Error::custom(advice))
}

fn interval<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Recurrence>, D::Error> {
    Recurrence::every(&String::deserialize(from).unwrap_or_default())
        .map(Some)
        .map_err(D::Error::custom)
}

fn cron<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Recurrence>, D::Error> {
    Recurrence::cron(&String::deserialize(from)?).map(Some).map_err(D::Error::custom)
}

impl Config {
    pub fn scheduled_jobs(&self) -> impl Iterator<Item = &ScheduledJob> {
        self.automations.iter().chain(&self.estimations)
    }

    pub fn scheduled_job(&self, id: &str) -> Option<&ScheduledJob> {
        self.scheduled_jobs()
            .find(|scheduled_job| caseless(scheduled_job.id.as_str()) == caseless(id))
    }

    /// The job's repository, with its agent and its query in place of the repository's own.
    pub fn repo_for(&self, scheduled_job: &ScheduledJob) -> Option<Repo> {
        let is_named = |repo: &&Repo| {
            scheduled_job
                .repo
                .iter()
                .all(|name| caseless(name.as_str()) == caseless(repo.name.as_str()))
        };
        let mut repo = self.repos.iter().find(is_named)?.clone();
        if scheduled_job.agent.is_some() {
            repo.agent = scheduled_job.agent.clone();
            repo.model = None;
            repo.employee = None;
        }
        if let JobKind::Estimation { query } = &scheduled_job.job {
            repo.task_query = Some(query.clone());
        }
        Some(repo)
    }
}
