//! The files of a worktree that are in no commit, such as a build's output. The checks can read them,
//! and no reviewer can.

use std::{collections::HashSet, fs, path::PathBuf};

use nightjar_files::AtPath;
use walkdir::{DirEntry, WalkDir};

use crate::{GitError, Worktree};

/// These are too large to list, and their tools know which of their files are out of date.
const PASSED_OVER: [&str; 9] =
    ["node_modules", ".venv", "venv", "target", "vendor", ".gradle", ".tox", "__pycache__", ".git"];
/// A folder with more is passed over too.
const MAX_FILES_IN_FOLDER: usize = 10_000;

/// When the loose files were listed.
#[derive(Clone, Copy)]
pub enum Moment {
    AfterSetUp,
    BeforeTurn,
}

pub struct LooseFile {
    pub path: String,
    /// Whether git tracks nothing in its folder.
    pub is_in_loose_folder: bool,
}

/// Files that are out of the worktree until this is dropped.
pub struct SetAside(Vec<(PathBuf, PathBuf)>);

impl Drop for SetAside {
    fn drop(&mut self) {
        for (place, aside) in &self.0 {
            // A command may have put a link on the way since, which could lead out of the worktree.
            let is_safe =
                place.parent().is_some_and(|it| it.canonicalize().is_ok_and(|real| real == it));
            if !is_safe || fs::rename(aside, place).is_err() {
                tracing::warn!("{} was not put back", place.display());
            }
        }
    }
}

impl Worktree {
    /// Call it when all the work is staged or committed.
    pub async fn note_loose_files(&self, moment: Moment) -> Result<(), GitError> {
        let paths: Vec<_> = self.loose_files().await?.into_iter().map(|file| file.path).collect();
        let list = self.list_of(moment);
        Ok(fs::write(&list, paths.join("\0")).at(&list)?)
    }

    /// None are new if none were noted then.
    pub async fn loose_files_since(&self, moment: Moment) -> Result<Vec<LooseFile>, GitError> {
        let Ok(noted) = fs::read_to_string(self.list_of(moment)) else { return Ok(Vec::new()) };
        let noted: HashSet<_> = noted.split('\0').collect();
        let mut files = self.loose_files().await?;
        files.retain(|file| !noted.contains(file.path.as_str()));
        Ok(files)
    }

    /// Takes out those that the work has made, which must not count for or against another commit.
    pub async fn set_loose_files_aside(&self) -> Result<SetAside, GitError> {
        let root = self.path().canonicalize().at(self.path())?;
        let folder = self.paths.meta_dir.join("aside");
        fs::create_dir_all(&folder).at(&folder)?;
        let mut moved = SetAside(Vec::new());
        for (number, file) in self.loose_files_since(Moment::AfterSetUp).await?.iter().enumerate() {
            let (place, aside) = (root.join(&file.path), folder.join(number.to_string()));
            // One in a read-only folder has to stay.
            if fs::rename(&place, &aside).is_ok() {
                moved.0.push((place, aside));
            }
        }
        Ok(moved)
    }

    async fn loose_files(&self) -> Result<Vec<LooseFile>, GitError> {
        let listing = self.git.call("ls-files", ["-z", "--others", "--directory"]).text().await?;
        let mut files = Vec::new();
        for entry in listing.split_terminator('\0') {
            match entry.strip_suffix('/') {
                Some(folder) => files.extend(
                    self.files_in(folder)
                        .into_iter()
                        .map(|path| LooseFile { path, is_in_loose_folder: true }),
                ),
                None => files.push(LooseFile { path: entry.to_owned(), is_in_loose_folder: false }),
            }
        }
        Ok(files)
    }

    fn files_in(&self, folder: &str) -> Vec<String> {
        let relative = |entry: &DirEntry| {
            Some(entry.path().strip_prefix(self.path()).ok()?.to_str()?.to_owned())
        };
        let is_listed = |entry: &DirEntry| {
            let is_cache = |it: &String| entry.path() == self.path().join(it);
            PASSED_OVER.iter().all(|name| entry.file_name() != *name)
                && !self.caches.folders.iter().any(is_cache)
        };
        let entries = WalkDir::new(self.path().join(folder))
            .follow_root_links(false)
            .into_iter()
            .filter_entry(is_listed);
        let files = entries.flatten().filter(|entry| !entry.file_type().is_dir());
        let paths: Vec<_> =
            files.take(MAX_FILES_IN_FOLDER).filter_map(|entry| relative(&entry)).collect();
        if paths.len() < MAX_FILES_IN_FOLDER { paths } else { Vec::new() }
    }

    fn list_of(&self, moment: Moment) -> PathBuf {
        self.paths.meta_dir.join(match moment {
            Moment::AfterSetUp => "loose-after-set-up",
            Moment::BeforeTurn => "loose-before-turn",
        })
    }
}
