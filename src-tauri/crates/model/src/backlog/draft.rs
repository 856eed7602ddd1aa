//! New files for a backlog: a task, and what a backlog starts with.

use serde::Deserialize;
use ts_rs::TS;

use super::{Backend, TaskPath, TaskStage, Timeout};
use crate::{
    ids::TicketKey,
    text::{one_line, printable},
};

const MAX_SLUG_BYTES: usize = 60;

#[derive(Debug, Clone, Default, Deserialize, TS)]
#[serde(default)]
pub struct NewTask {
    pub title: String,
    pub description: String,
    pub priority: Option<i64>,
    pub timeout: Option<String>,
    pub arc: Option<String>,
    pub dependencies: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum DraftError {
    #[error("give the task a title")]
    NoTitle,
    #[error("write the time-out as a number and one of s, m, h, d and w, such as 6h")]
    Timeout,
    #[error(
        "the backlog has no task {0:?} to depend on. Correct that name, or add that task first"
    )]
    UnknownDependency(String),
}

pub struct Draft {
    pub path: TaskPath,
    pub text: String,
}

impl NewTask {
    /// A task that depends on one that is not there would never be ready.
    pub fn check_dependencies(&self, is_known: impl Fn(&str) -> bool) -> Result<(), DraftError> {
        let mut slugs = self.dependencies.iter().map(|slug| one_line(slug));
        let unknown = slugs.find(|slug| !slug.is_empty() && !is_known(slug));
        unknown.map_or(Ok(()), |slug| Err(DraftError::UnknownDependency(slug)))
    }

    /// Its slug is made from `name`, and is the first that `is_free`.
    pub fn draft(
        &self,
        name: &str,
        stage: TaskStage,
        is_free: impl Fn(&str) -> bool,
    ) -> Result<Draft, DraftError> {
        let mut stem = name.split('_').map(slug::slugify).collect::<Vec<_>>().join("_");
        stem.truncate(MAX_SLUG_BYTES);
        let path = |slug: &str| TaskPath::new(stage.clone(), &TicketKey::new(slug));
        let stem = Some(stem.trim_end_matches('-'))
            .filter(|stem| TaskPath::parse(path(stem).as_str()).is_some())
            .unwrap_or("task");
        let slug = [stem.to_owned()]
            .into_iter()
            .chain((2..).map(|number| format!("{stem}-{number}")))
            .find(|slug| is_free(slug));
        Ok(Draft { path: path(slug.as_deref().unwrap_or(stem)), text: self.text()? })
    }

    pub fn text(&self) -> Result<String, DraftError> {
        let filled =
            |text: &Option<String>| text.as_deref().map(one_line).filter(|it| !it.is_empty());
        let title = filled(&Some(self.title.clone())).ok_or(DraftError::NoTitle)?;
        let timeout = filled(&self.timeout)
            .map(|it| Timeout::parse(&it).ok_or(DraftError::Timeout))
            .transpose()?;
        let needed: String = self
            .dependencies
            .iter()
            .map(|it| one_line(it))
            .filter(|it| !it.is_empty())
            .map(|slug| format!("  {}: \"\"\n", scalar(&slug)))
            .collect();
        let keys = [
            self.priority.map(|priority| format!("priority: {priority}\n")),
            timeout.map(|timeout| format!("timeout: {timeout}\n")),
            filled(&self.arc).map(|arc| format!("arc: {}\n", scalar(&arc))),
            (!needed.is_empty()).then(|| format!("dependencies:\n{needed}")),
        ];
        let keys: String = keys.into_iter().flatten().collect();
        let front = if keys.is_empty() { keys } else { format!("---\n{keys}---\n\n") };
        Ok(format!(
            "{front}{}\n\n---\n",
            format!("# {title}\n\n{}", printable(&self.description).trim()).trim_end()
        ))
    }
}

/// Quoted only where YAML needs it, since other tools read no quotes.
fn scalar(text: &str) -> String {
    let is_plain = text.starts_with(char::is_alphabetic)
        && text.chars().all(|c| c.is_alphanumeric() || "-_. ".contains(c))
        && !text.eq_ignore_ascii_case("null");
    if is_plain { text.to_owned() } else { serde_json::json!(text).to_string() }
}

impl Draft {
    /// For a POSIX shell, at the top of a checkout of the default branch.
    pub fn commands(&self) -> String {
        let path = &self.path;
        let key = &self.path.key;
        let text = shlex::try_quote(&self.text).unwrap_or_default();
        format!(
            "mkdir -p backlog/todo &&\nprintf %s {text} > {path} &&\ngit add {path} &&\ngit commit -m 'add({key})' {path}"
        )
    }
}

/// The paths and texts of a new backlog.
pub fn scaffold(backend: Backend) -> [(&'static str, String); 3] {
    [
        (
            "backlog/AGENTS.md",
            include_str!("scaffold/agents.md").replace("{backend}", &backend.to_string()),
        ),
        ("backlog/ROADMAP.md", include_str!("scaffold/roadmap.md").into()),
        ("backlog/todo/.gitkeep", String::new()),
    ]
}
