//! Reading the backlog out of one commit.

use nightjar_git::{GitError, ManagedClone, TreeFile};
use nightjar_model::{
    backlog::{
        Backlog, Conventions, File, MAX_TASK_BYTES, Roadmap, Task, TaskError, TaskPath, folded,
    },
    branch::CommitId,
    ids::TicketKey,
};

use super::FOLDER;
use crate::error::RepoError;

const MAX_BACKLOG_BYTES: u64 = 256 * 1024 * 1024;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// No task is read.
    Guidance,
    OpenTasks,
    AllTasks,
}

pub(crate) struct Reading {
    pub backlog: Backlog,
    /// The texts of `AGENTS.md` and `ROADMAP.md`.
    pub conventions: String,
    pub roadmap: String,
}

/// `None` if there is no backlog.
pub(crate) async fn read(
    clone: &ManagedClone,
    commit: &CommitId,
    scope: Scope,
) -> Result<Option<Reading>, RepoError> {
    let files = clone.files_below(commit, FOLDER).await?;
    if files.is_empty() {
        return Ok(None);
    }
    // One of the two is usually a link to the other.
    let guide = |names: &[&str]| {
        names.iter().find_map(|name| {
            files.iter().find(|it| {
                it.path[FOLDER.len()..].eq_ignore_ascii_case(name) && obstacle(it).is_none()
            })
        })
    };
    let guides = [guide(&["AGENTS.md", "CLAUDE.md"]), guide(&["ROADMAP.md"])];
    let tasks: Vec<_> =
        files.iter().filter_map(|file| Some((TaskPath::parse(&file.path)?, file))).collect();
    let is_read = |path: &TaskPath| {
        scope == Scope::AllTasks || (scope == Scope::OpenTasks && path.stage.is_open())
    };
    let wanted = tasks
        .iter()
        .filter(|(path, file)| is_read(path) && obstacle(file).is_none())
        .map(|(_, file)| *file);
    let is_loose =
        |file: &&TreeFile| TaskPath::may_be_loose(&file.path) && obstacle(file).is_none();
    let loose: Vec<_> = files.iter().filter(is_loose).collect();
    let wanted: Vec<_> =
        guides.into_iter().flatten().chain(wanted).chain(loose.iter().copied()).collect();
    if wanted.iter().map(|file| file.size).sum::<u64>() > MAX_BACKLOG_BYTES {
        return Err(RepoError::BacklogTooLarge);
    }
    let mut contents = clone.contents(&wanted).await?.into_iter();
    let [conventions, roadmap] = guides.map(|file| {
        String::from_utf8_lossy(&file.and_then(|_| contents.next()).unwrap_or_default())
            .into_owned()
    });
    let mut backlog = Backlog::new(Conventions::parse(&conventions)?, Roadmap::parse(&roadmap));
    for (path, file) in tasks {
        let task = is_read(&path).then(|| {
            obstacle(file).map_or_else(|| Task::parse(contents.next().unwrap_or_default()), Err)
        });
        backlog.add_file(File { path, task, committed_at: None });
    }
    let loose = loose.iter().zip(contents).filter_map(|(file, text)| File::loose(&file.path, text));
    loose.for_each(|file| backlog.add_file(file));
    Ok(Some(Reading { backlog, conventions, roadmap }))
}

/// The task called `key` in `commit`, whatever its stage. An open one goes before a namesake.
pub(crate) async fn task_at(
    clone: &ManagedClone,
    commit: &CommitId,
    key: &TicketKey,
) -> Result<Option<(TaskPath, Result<Task, TaskError>)>, GitError> {
    let files = clone.files_below(commit, FOLDER).await?;
    let slug = folded(key.as_str());
    let found = files.iter().filter_map(|file| {
        Some((TaskPath::parse(&file.path).filter(|path| folded(path.key.as_str()) == slug)?, file))
    });
    let Some((path, file)) =
        found.max_by_key(|(path, _)| (path.stage.is_open(), !path.stage.is_in_flight()))
    else {
        return Ok(None);
    };
    let task = match obstacle(file) {
        Some(obstacle) => Err(obstacle),
        None => Task::parse(clone.contents(&[file]).await?.concat()),
    };
    Ok(Some((path, task)))
}

fn obstacle(file: &TreeFile) -> Option<TaskError> {
    match file {
        TreeFile { is_symlink: true, .. } => Some(TaskError::Symlink),
        _ if file.size > MAX_TASK_BYTES => Some(TaskError::TooLarge),
        _ if file.path.contains(char::REPLACEMENT_CHARACTER) => Some(TaskError::NotUtf8),
        _ => None,
    }
}
