//! What unmerged branches have done to tasks.

use std::collections::HashSet;

use nightjar_git::{CommitLog, GitError, branch_of};
use nightjar_model::{
    backlog::{Backlog, Copy, MAX_TASK_BYTES, Place, Record, Task, TaskPath, Verb},
    branch::BranchName,
};

use super::FOLDER;

/// Each task that the commits of `revisions` have moved or changed, as its branch has it now.
pub(super) async fn copies(
    log: &CommitLog,
    revisions: &[&str],
    backlog: &Backlog,
) -> Result<Vec<Copy>, GitError> {
    let touches = log.touches(revisions, FOLDER).await?;
    // A task that the base has ended, or has lost, stays so. One that is new is a proposal.
    let matters = |path: &TaskPath| {
        backlog
            .get(path.key.as_str())
            .map_or(!path.stage.is_in_flight() && path.stage.is_open(), |it| {
                it.file.iter().any(|file| file.path.stage.is_open())
            })
    };
    let touches: Vec<_> = touches
        .iter()
        .filter_map(|touch| Some((touch, TaskPath::parse(&touch.path).filter(matters)?)))
        .collect();
    let mut seen = HashSet::new();
    let written: Vec<_> = touches
        .iter()
        .filter(|(touch, path)| !touch.is_removal && seen.insert((&touch.source, &path.key)))
        .collect();
    let names: Vec<_> =
        written.iter().map(|(touch, path)| format!("{}:{path}", touch.source)).collect();
    let mut copies = Vec::new();
    let mut found = HashSet::new();
    let place = |source: &str| Place::Branch(BranchName::existing(branch_of(source)));
    for ((touch, path), content) in
        written.into_iter().zip(log.files(&names, MAX_TASK_BYTES).await?)
    {
        // A copy that cannot be read still shows where its branch has put the task.
        let on_base = || backlog.get(path.key.as_str())?.base_task().cloned();
        if let Some(task) = content.and_then(|text| Task::parse(text).ok().or_else(on_base)) {
            found.insert((&touch.source, &path.key));
            copies.push(Copy { place: place(&touch.source), path: path.clone(), task });
        }
    }
    for (touch, path) in
        touches.iter().filter(|(touch, path)| found.insert((&touch.source, &path.key)))
    {
        if let Some(claim) = Verb::claim_in(&touch.subject, &path.key)
            && let Some((stage, mut task)) = claim
                .stage()
                .zip(backlog.get(path.key.as_str()).and_then(Record::base_task).cloned())
        {
            if let Some(entry) = claim.entry(touch.at) {
                task.append(&entry);
            }
            copies.push(Copy { place: place(&touch.source), path: path.moved_to(stage), task });
        }
    }
    Ok(copies)
}
