//! Where the shared backend keeps tasks in flight: `backlog/` in git's common folder.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use nightjar_files::{AtPath, PathError, replace_file};
use nightjar_model::{
    backlog::{MAX_TASK_BYTES, Task, TaskError, TaskPath, TaskStage, folded},
    ids::TicketKey,
};
use walkdir::WalkDir;

use super::FOLDER;

pub struct SharedFolder(pub(super) PathBuf);

/// The files in `root`'s backlog, each with its path as git writes it. No link is followed.
pub(super) fn files_in(root: &Path) -> impl Iterator<Item = Result<(String, PathBuf), PathError>> {
    let folder = root.join(FOLDER.trim_end_matches('/'));
    let entries = WalkDir::new(&folder).follow_root_links(false).sort_by_file_name().into_iter();
    entries.filter_map(move |entry| match entry {
        Ok(file) if file.file_type().is_dir() => None,
        Ok(file) => {
            let parts = file.path().strip_prefix(root).ok()?.iter().map(|it| it.to_string_lossy());
            Some(Ok((parts.collect::<Vec<_>>().join("/"), file.into_path())))
        }
        Err(error) => {
            let path = error.path().unwrap_or(&folder).to_owned();
            Some(Err(PathError { path, cause: error.into_io_error()? }))
        }
    })
}

/// The tasks among those that can be listed.
pub(super) fn tasks_in(root: &Path) -> impl Iterator<Item = (TaskPath, PathBuf)> {
    files_in(root).flatten().filter_map(|(path, file)| Some((TaskPath::parse(&path)?, file)))
}

pub(super) fn read_task(file: &Path) -> Result<Task, TaskError> {
    let unreadable = |cause: io::Error| TaskError::Unreadable(cause.to_string());
    match file.symlink_metadata().map_err(unreadable)? {
        facts if !facts.is_file() => Err(TaskError::Symlink),
        facts if facts.len() > MAX_TASK_BYTES => Err(TaskError::TooLarge),
        _ if file.file_name().is_some_and(|name| name.to_str().is_none()) => {
            Err(TaskError::NotUtf8)
        }
        _ => Task::parse(fs::read(file).map_err(unreadable)?),
    }
}

impl SharedFolder {
    pub fn of_stage(&self, stage: &TaskStage) -> PathBuf {
        self.0.join(FOLDER).join(stage.folder())
    }

    /// A worktree's link to a stage holds one machine's path, and must not be committed.
    pub fn ignore_link(&self, stage: &TaskStage) -> io::Result<()> {
        let list = self.0.join("info/exclude");
        let line = format!("/{FOLDER}{}", stage.folder());
        if fs::read_to_string(&list).is_ok_and(|known| known.lines().any(|it| it == line)) {
            return Ok(());
        }
        fs::create_dir_all(self.0.join("info"))?;
        writeln!(fs::File::options().create(true).append(true).open(list)?, "\n{line}")
    }

    pub(super) fn all(&self) -> impl Iterator<Item = (TaskPath, Result<Task, TaskError>)> {
        tasks_in(&self.0)
            .filter(|(path, _)| path.stage.is_in_flight())
            .map(|(path, file)| (path, read_task(&file)))
    }

    pub(super) fn find(&self, key: &TicketKey) -> Option<(TaskPath, Result<Task, TaskError>)> {
        self.paths_of(key).next().map(|(path, file)| (path, read_task(&file)))
    }

    /// The exclusive claim. `false` if somebody else has it, in this stage or a later one.
    pub fn create(&self, path: &TaskPath, task: &Task) -> Result<bool, PathError> {
        let folder = self.of_stage(&path.stage);
        let file = self.0.join(path.as_str());
        fs::create_dir_all(&folder).at(&folder)?;
        let mut new = match fs::File::create_new(&file) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => return Ok(false),
            other => other.at(&file)?,
        };
        let written = new
            .write_all(task.text().as_bytes())
            .and_then(|()| new.sync_all())
            .map(|()| self.paths_of(&path.key).count() == 1);
        if !matches!(written, Ok(true)) {
            fs::remove_file(&file).at(&file)?;
        }
        written.at(&file)
    }

    /// For a claim that is held already. It is in its new stage before it leaves its old one.
    pub fn replace(&self, path: &TaskPath, task: &Task) -> Result<(), PathError> {
        replace_file(&self.0.join(path.as_str()), task.text())?;
        self.paths_of(&path.key)
            .filter(|(other, _)| other.stage != path.stage)
            .try_for_each(|(_, file)| fs::remove_file(&file).at(&file))
    }

    pub fn remove(&self, key: &TicketKey) -> Result<(), PathError> {
        self.paths_of(key).try_for_each(|(_, file)| fs::remove_file(&file).at(&file))
    }

    fn paths_of(&self, key: &TicketKey) -> impl Iterator<Item = (TaskPath, PathBuf)> {
        let slug = folded(key.as_str());
        tasks_in(&self.0)
            .filter(move |(path, _)| path.stage.is_in_flight() && folded(path.key.as_str()) == slug)
    }
}
