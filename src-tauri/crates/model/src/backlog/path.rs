//! Where a task's file is, and so what state it is in.

use std::fmt;

use unicode_normalization::UnicodeNormalization;

use crate::ids::TicketKey;

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TaskStage {
    Inbox,
    Todo,
    /// `doing`, or another stage of the project's own pipeline.
    InFlight(String),
    Done,
    Failed,
}

impl TaskStage {
    pub fn doing() -> Self {
        Self::InFlight("doing".into())
    }

    pub fn is_in_flight(&self) -> bool {
        matches!(self, Self::InFlight(_))
    }

    pub fn is_open(&self) -> bool {
        !matches!(self, Self::Done | Self::Failed)
    }

    pub fn from_folder(folder: &str) -> Self {
        let known = [Self::Inbox, Self::Todo, Self::Done, Self::Failed];
        let found = known.into_iter().find(|stage| stage.folder().eq_ignore_ascii_case(folder));
        found.unwrap_or_else(|| Self::InFlight(folder.to_lowercase()))
    }

    pub fn folder(&self) -> &str {
        match self {
            Self::Inbox => "inbox",
            Self::Todo => "todo",
            Self::InFlight(folder) => folder,
            Self::Done => "done",
            Self::Failed => "failed",
        }
    }
}

/// `backlog/<stage>/<slug>.md`, from the root of the repository.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TaskPath {
    pub stage: TaskStage,
    pub key: TicketKey,
    path: String,
}

/// Files that explain a folder, and are no task.
const NOTES: [&str; 4] = ["readme", "agents", "claude", "roadmap"];

impl TaskPath {
    pub fn new(stage: TaskStage, key: &TicketKey) -> Self {
        Self { path: format!("backlog/{}/{key}.md", stage.folder()), stage, key: key.clone() }
    }

    /// `None` for any file that is not a task.
    pub fn parse(path: &str) -> Option<Self> {
        let (folder, below) = path.strip_prefix("backlog/")?.split_once('/')?;
        let stage = TaskStage::from_folder(folder);
        // Older backlogs sort done/ into subfolders.
        let file = if stage == TaskStage::Done { below.rsplit('/').next()? } else { below };
        Some(Self { stage, key: slug_of(file)?, path: path.to_owned() })
    }

    /// Whether a file is in `backlog/` itself, and has the name of a task.
    pub fn may_be_loose(path: &str) -> bool {
        path.strip_prefix("backlog/").and_then(slug_of).is_some()
    }

    /// `stage` is what the file itself says.
    pub(super) fn loose(path: &str, stage: TaskStage) -> Option<Self> {
        Some(Self { stage, key: slug_of(path.strip_prefix("backlog/")?)?, path: path.to_owned() })
    }

    /// Whether it is in `backlog/` itself, and not in its stage's folder.
    pub fn is_loose(&self) -> bool {
        self.path.matches('/').count() == 1
    }

    /// It keeps its own spelling if it stays.
    pub fn moved_to(&self, stage: TaskStage) -> Self {
        if stage == self.stage { self.clone() } else { Self::new(stage, &self.key) }
    }

    pub fn as_str(&self) -> &str {
        &self.path
    }
}

fn slug_of(file: &str) -> Option<TicketKey> {
    let (slug, extension) = file.rsplit_once('.')?;
    let is_task = extension.eq_ignore_ascii_case("md")
        && !slug.is_empty()
        && !slug.starts_with('.')
        && !slug.contains(|c: char| c == '/' || c.is_control())
        && !NOTES.iter().any(|note| note.eq_ignore_ascii_case(slug));
    is_task.then(|| TicketKey::new(slug))
}

impl fmt::Display for TaskPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}

/// A slug as it is compared: whatever its letter case, and however its accents are encoded.
pub fn folded(slug: &str) -> String {
    let slug: String = slug.trim().to_lowercase().nfc().collect();
    slug.strip_suffix(".md").unwrap_or(&slug).to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_task_files_are_tasks() {
        let read = |path| TaskPath::parse(path).map(|task| (task.stage, task.key.to_string()));
        assert_eq!(read("backlog/todo/a b.v2.MD"), Some((TaskStage::Todo, "a b.v2".into())));
        assert_eq!(read("backlog/done/2026/q1/a.md"), Some((TaskStage::Done, "a".into())));
        assert_eq!(
            read("backlog/review/a.md"),
            Some((TaskStage::InFlight("review".into()), "a".into()))
        );
        for other in ["ROADMAP.md", "todo/README.md", "todo/.gitkeep", "todo/x/a.md", "todo/a.txt"]
        {
            assert_eq!(TaskPath::parse(&format!("backlog/{other}")), None, "{other}");
        }
    }
}
