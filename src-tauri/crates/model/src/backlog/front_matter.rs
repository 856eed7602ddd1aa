//! The YAML between the `---` lines at the top of a task.

use std::fmt;

use serde_yaml_ng::{Mapping, Value};

use super::{TaskError, Timeout};
use crate::{
    config::{ReviewLevel, parse_keyword},
    pull::PullRequestMode,
    text::{clip, one_line},
};

const MAX_BYTES: usize = 64 * 1024;
const MARKS: [&str; 3] = ["ready-for-human", "needs-info", "out-of-scope"];

#[derive(Debug, Clone, PartialEq)]
pub(super) struct FrontMatter {
    pub priority: Option<i64>,
    pub timeout: Option<Timeout>,
    pub pull_request_mode: Option<PullRequestMode>,
    pub review: Option<ReviewLevel>,
    pub arc: Option<String>,
    pub dependencies: Vec<String>,
    pub mark: Option<Mark>,
}

/// A key that keeps agents off a task, with the author's note if there is one.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Mark {
    name: &'static str,
    note: Option<String>,
}

impl fmt::Display for Mark {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)?;
        self.note.as_ref().map_or(Ok(()), |note| write!(f, ": {note}"))
    }
}

impl FrontMatter {
    /// `yaml` starts with the opening `---`, so that its lines are numbered as the file's are.
    pub(super) fn parse(yaml: &str) -> Result<Self, TaskError> {
        if yaml.len() > MAX_BYTES {
            return Err(fault(1, "the front matter is larger than 64 KiB"));
        }
        let keys: Option<Mapping> = serde_yaml_ng::from_str(yaml)
            .or_else(|error| serde_yaml_ng::from_str(&strictly(yaml)).map_err(|_| error))
            .map_err(|error| {
                let line = error.location().map_or(1, |location| location.line());
                fault(line, format!("the front matter is not YAML keys and values ({error})"))
            })?;
        let keys = keys.unwrap_or_default();
        let get = |name: &str| {
            keys.iter()
                .find(|(key, _)| key.as_str().is_some_and(|key| is_key(key, name)))
                .map(|(_, v)| v)
        };
        let refuse = |name: &str, advice: &str| {
            let is_its_line =
                |line: &str| line.split(':').next().is_some_and(|key| is_key(key, name));
            fault(yaml.lines().position(is_its_line).unwrap_or(0) + 1, format!("{name} {advice}"))
        };
        let given = |name| {
            get(name)
                .filter(|value| !value.is_null())
                .map(|value| scalar(value).unwrap_or_default())
        };
        let priority = given("priority")
            .map(|text| {
                text.parse().map_err(|_| refuse("priority", "must be a whole number, such as 2"))
            })
            .transpose()?;
        // Other tools keep a pull request's address under these keys, which asks for nothing.
        let pull_request_mode = ["pr", "pull-request"]
            .into_iter()
            .find_map(|name| PullRequestMode::parse(&given(name)?))
            .or(get("draft")
                .and_then(|value| mark("draft", value))
                .map(|_| PullRequestMode::Draft));
        let dependencies =
            (get("dependencies").map_or(Some(Vec::new()), slugs)).ok_or_else(|| {
                refuse("dependencies", "must list slugs, such as [first-task, second]")
            })?;
        Ok(Self {
            priority,
            timeout: given("timeout").as_deref().and_then(Timeout::parse),
            pull_request_mode,
            // Other tools keep other things under this key.
            review: given("review").and_then(|level| parse_keyword(&level).ok()),
            arc: given("arc").filter(|arc| !arc.is_empty()),
            dependencies,
            mark: MARKS.into_iter().find_map(|name| mark(name, get(name)?)),
        })
    }
}

/// The format's other tools read line by line, so people indent with tabs and leave a colon unquoted.
fn strictly(yaml: &str) -> String {
    let strict = |line: &str| match line.replace('\t', "  ").split_once(": ") {
        Some((key, value)) if value.contains(": ") && value.starts_with(char::is_alphanumeric) => {
            format!("{key}: {}\n", serde_json::json!(value))
        }
        _ => line.replace('\t', "  ") + "\n",
    };
    yaml.lines().map(strict).collect()
}

fn fault(line: usize, cause: impl Into<String>) -> TaskError {
    TaskError::FrontMatter { line, cause: cause.into() }
}

fn is_key(written: &str, name: &str) -> bool {
    written.trim().replace(['_', ' '], "-").eq_ignore_ascii_case(name)
}

fn scalar(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.trim().to_owned()),
        Value::Number(number) => Some(number.to_string()),
        Value::Bool(flag) => Some(flag.to_string()),
        _ => None,
    }
}

/// A map of slug to reason, a list of slugs or of such maps, or one slug.
fn slugs(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Null => Some(Vec::new()),
        Value::Mapping(reasons) => reasons.keys().map(scalar).collect(),
        Value::Sequence(items) => {
            Some(items.iter().map(slugs).collect::<Option<Vec<_>>>()?.concat())
        }
        _ => {
            let text = scalar(value)?;
            let named = text.split(',').map(str::trim).filter(|slug| !slug.is_empty());
            Some(named.map(str::to_owned).collect())
        }
    }
}

/// The key alone marks the task: only an explicit no lifts it.
fn mark(name: &'static str, value: &Value) -> Option<Mark> {
    let text = scalar(value).unwrap_or_default();
    match text.to_lowercase().as_str() {
        "false" | "no" | "off" | "0" => None,
        "true" | "yes" | "on" | "1" | "" => Some(Mark { name, note: None }),
        _ => Some(Mark { name, note: Some(clip(&one_line(&text), 200)) }),
    }
}
