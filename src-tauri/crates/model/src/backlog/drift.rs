//! What may be out of date once a task is done.

use super::{Backlog, Task, path::folded, prose::Words};
use crate::{
    ids::TicketKey,
    text::{clip, one_line},
};

/// A roadmap often leaves these out.
const SLUG_ENDINGS: [&str; 4] = ["-plan", "-followup", "-task-list", "-ideas"];
const MAX_MENTIONS: usize = 20;

impl Backlog {
    /// Each line of the roadmap, and of the arc's other open tasks, that names `task` by slug or title.
    pub fn drift(&self, key: &TicketKey, task: &Task, roadmap: &str) -> Vec<String> {
        let short = SLUG_ENDINGS.iter().filter_map(|ending| key.as_str().strip_suffix(ending));
        let names: Vec<_> = short.chain([key.as_str(), &task.title(key)]).map(Words::of).collect();
        let siblings = self
            .records
            .values()
            .filter(|it| it.key != *key)
            .filter_map(|it| Some((&it.file.as_ref()?.path, it.base_task()?)));
        let siblings = siblings.filter(|(path, other)| {
            path.stage.is_open()
                && task.arc().is_some()
                && other.arc().map(folded) == task.arc().map(folded)
        });
        let lines = siblings.flat_map(|(path, other)| {
            other.description_lines().map(move |line| (path.as_str(), line))
        });
        let lines =
            (1..).zip(roadmap.lines()).map(|line| ("backlog/ROADMAP.md", line)).chain(lines);
        let mentions =
            lines.filter(|(_, (_, line))| names.iter().any(|name| Words::of(line).has(name)));
        mentions
            .take(MAX_MENTIONS)
            .map(|(path, (number, line))| {
                format!("{path}:{number}: {}", clip(&one_line(line), 160))
            })
            .collect()
    }
}
