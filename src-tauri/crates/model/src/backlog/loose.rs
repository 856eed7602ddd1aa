//! Task files in `backlog/` itself. Older backlogs keep them there, with a `status` in the front matter.

use super::{Change, File, Place, Record, Task, TaskPath, TaskStage, Verb};
use crate::text::without_bom;

impl File {
    /// `None` for a file with no status, which is a note and no task.
    pub fn loose(path: &str, content: Vec<u8>) -> Option<Self> {
        let path = TaskPath::loose(path, stage_of(&String::from_utf8_lossy(&content))?)?;
        Some(Self { path, task: Some(Task::parse(content)), committed_at: None })
    }
}

/// It is read line by line, so that a file whose other keys are wrong is reported too.
fn stage_of(text: &str) -> Option<TaskStage> {
    let mut lines = without_bom(text).trim_start().split(['\r', '\n']).map(str::trim_end);
    lines.next().filter(|line| *line == "---")?;
    let (_, status) = lines
        .take_while(|line| *line != "---")
        .filter_map(|line| line.split_once(':'))
        .find(|(key, _)| key.eq_ignore_ascii_case("status"))?;
    let status = status.split('#').next()?.replace(|c: char| !c.is_alphanumeric(), "");
    Some(match status.to_lowercase().as_str() {
        "pending" | "todo" | "open" | "ready" => TaskStage::Todo,
        "done" | "complete" | "completed" | "closed" | "cancelled" | "canceled" => TaskStage::Done,
        "failed" => TaskStage::Failed,
        // Somebody may be working on it, or may want nobody to. No agent takes from the inbox.
        _ => TaskStage::Inbox,
    })
}

/// What to say of a loose file of this slug, and the move that mends it.
pub(super) fn fault(record: &Record) -> Option<(String, Option<Change>)> {
    let paths = || record.file.iter().map(|file| &file.path).chain(&record.twins);
    let from = paths().find(|path| path.is_loose())?;
    let to = TaskPath::new(from.stage.clone(), &from.key);
    let twin = paths().find(|path| *path != from);
    let branch = record.copies.iter().find_map(|copy| match &copy.place {
        Place::Branch(branch) if copy.path == to => Some(branch),
        _ => None,
    });
    let task = record.base_task().filter(|_| twin.is_none());
    let folder = to.stage.folder();
    let next = match (twin, task, branch) {
        (Some(twin), ..) => format!("{twin} has the same slug. Rename or remove one of the two"),
        (_, None, _) => format!("It cannot be read either. Mend it, and move it to {folder}/"),
        (.., Some(branch)) => format!("Merge {branch}, which moves it to {folder}/"),
        _ => format!("`nightjar backlog maintain` moves it to {folder}/"),
    };
    let fix = task.map(|task| Change {
        from: from.clone(),
        place: None,
        verb: Verb::Move(to.stage.clone()),
        to: to.clone(),
        task: task.clone(),
    });
    Some((format!("{from} is in no stage's folder. {next}"), fix))
}
