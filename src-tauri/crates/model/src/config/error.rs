//! Finding the line and key of a mistake in `workspace.toml`.

use std::fmt;

use toml::de::{DeTable, DeValue};

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub struct ConfigError {
    pub line: usize,
    /// Such as `worker.schedule.active[1]`. A line that is not TOML at all may have none.
    pub key: Option<String>,
    pub message: String,
}

/// One step on the way from the top of the file to a value.
#[derive(Debug, Clone)]
pub(super) enum Step {
    Key(String),
    Index(usize),
}

impl ConfigError {
    pub(super) fn syntax(text: &str, error: &toml::de::Error) -> Self {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        // An unclosed list is noticed lines later, so the key is the last one at or above the line.
        let above: Vec<_> = text.lines().take(line).map(str::trim).collect();
        let in_table = above.iter().rev().take_while(|line| !line.starts_with('['));
        let assignments = in_table.filter(|line| !line.starts_with('#'));
        let key = assignments.filter_map(|line| line.split_once('=')).next();
        let key = key.map(|(key, _)| key.trim().to_owned());
        let begins_here =
            toml::Deserializer::parse(&above[..above.len().saturating_sub(1)].join("\n")).is_ok();
        let is_stray = begins_here && above.last().is_some_and(|line| !line.contains('='));
        Self { line, key: key.filter(|_| !is_stray), message: error.message().to_owned() }
    }

    pub(super) fn value(text: &str, error: &serde_path_to_error::Error<toml::de::Error>) -> Self {
        let path: Vec<_> = (error.path().iter())
            .map(|segment| match segment {
                serde_path_to_error::Segment::Seq { index } => Step::Index(*index),
                named => Step::Key(named.to_string()),
            })
            .collect();
        Self::at(text, &path, plainly(error.inner().message()))
    }

    pub(super) fn at(text: &str, path: &[Step], message: String) -> Self {
        let text = crate::text::without_bom(text);
        let dotted: String = (path.iter())
            .map(|step| match step {
                Step::Key(key) => format!(".{key}"),
                Step::Index(index) => format!("[{index}]"),
            })
            .collect();
        let key = dotted.strip_prefix('.').map(str::to_owned);
        Self { line: line_at(text, offset_of(text, path)), key, message }
    }
}

/// Serde names Rust's types, as in `invalid type: string "$5", expected f64`. This says what to write.
fn plainly(message: &str) -> String {
    let mismatch = message.rsplit_once(", expected ").filter(|_| message.starts_with("invalid "));
    let Some((_, expected)) = mismatch else {
        return message
            .replace("unknown field", "unknown key")
            .replace("missing field", "missing key");
    };
    let wanted = match expected {
        "f64" => "a number, such as 10 or 2.5",
        "u8" => "a whole number from 0 to 255",
        "u16" => "a whole number from 0 to 65535",
        "u32" | "u64" => "a whole number, such as 10",
        "a nonzero u32" => "a whole number above 0",
        "a boolean" => "true or false",
        "a string" => "text in quotes",
        "a sequence" => "a list in square brackets",
        table if table == "a map" || table.starts_with("struct ") => "a table of keys",
        other => other,
    };
    format!("write {wanted}")
}

/// Where the deepest part of `path` that exists is written.
fn offset_of(text: &str, path: &[Step]) -> usize {
    let Ok(table) = DeTable::parse(text) else { return 0 };
    let root = DeValue::Table(table.into_inner());
    let mut value = &root;
    let mut offset = 0;
    for step in path {
        let inner = match step {
            Step::Key(key) => value.get(key.as_str()),
            Step::Index(index) => value.get(*index),
        };
        let Some(inner) = inner else { break };
        value = inner.get_ref();
        offset = inner.span().start;
    }
    offset
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.key {
            Some(key) => write!(f, "line {}, {key}: {}", self.line, self.message),
            None => write!(f, "line {}: {}", self.line, self.message),
        }
    }
}
