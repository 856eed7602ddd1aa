//! A finished run's files, kept for the next, so that only those that differ are written again.
//!
//! Nothing of an agent's may reach the next run. So git compares the files with an index from before
//! any agent came, and all that this does not list is removed. Ignored files go too, unless the user has
//! named them as caches: they can hold anything.
//! A cache stays with the files that it was built from, so that their times tell what to build again.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use nightjar_files::{AtPath, folder};
use nightjar_model::{branch::CommitId, ids::Revision};
use walkdir::{DirEntry, WalkDir};

use super::generated_files::pattern_of;
use crate::{Git, GitError, Worktree};

const FILES: &str = "files";
const INDEX: &str = "index";
/// A digest of the git settings and the caches that the files were written under.
const SETTINGS: &str = "settings";
const EXTENSION: &str = "spare";

/// The ignored folders that a worktree may hand on to the next.
#[derive(Default)]
pub struct Caches {
    pub folders: Vec<String>,
    /// Stands for the code and the secrets that can get into them. A secret that Nightjar no longer
    /// knows would pass its check of a change.
    pub sources: String,
}

impl Caches {
    /// With these, `git clean` leaves only the caches and what is tracked.
    pub(crate) fn arguments_of_clean(&self) -> Vec<String> {
        let kept = self.folders.iter().map(|it| format!("--exclude={}/", pattern_of(it)));
        ["-ffdxq".into()].into_iter().chain(kept).collect()
    }
}

impl Worktree {
    /// Call before anything but git has run in it.
    pub(crate) fn note_pristine(&self) -> Result<(), GitError> {
        // `git clean` does not look into a submodule.
        if self.path().join(".gitmodules").exists() {
            return Ok(());
        }
        let index = self.paths.record.join(INDEX);
        let copy = self.paths.meta_dir.join(INDEX);
        let keep = || {
            fs::write(self.paths.meta_dir.join(SETTINGS), self.settings_digest())?;
            fs::copy(&index, &copy)?;
            // By this time git tells which files may have changed within the second that it saw them.
            fs::File::options().write(true).open(&copy)?.set_modified(index.metadata()?.modified()?)
        };
        Ok(keep().at(&copy)?)
    }

    /// Like `remove`, for a worktree whose work is committed.
    pub async fn retire(&self) -> Result<(), GitError> {
        if self.paths.meta_dir.join(INDEX).exists()
            && !self.cached().exists()
            && !self.path().is_symlink()
        {
            // What could not be kept is simply removed.
            self.keep_in_cache().await.ok();
        }
        self.remove().await
    }

    async fn keep_in_cache(&self) -> Result<(), GitError> {
        let meta_dir = &self.paths.meta_dir;
        let bin = self.paths.meta_dir.join("spare");
        let files = bin.join(FILES);
        let index = bin.join(INDEX);
        let gather = || {
            fs::create_dir(&bin)?;
            fs::rename(meta_dir.join(INDEX), &index)?;
            fs::rename(meta_dir.join(SETTINGS), bin.join(SETTINGS))?;
            fs::rename(self.path(), &files)?;
            fs::remove_file(files.join(".git"))
        };
        gather().at(&bin)?;
        let git = self.clone.git.with("GIT_WORK_TREE", &files).with("GIT_INDEX_FILE", index);
        let args = self.caches.arguments_of_clean();
        Git { folder: files.clone(), ..git }.call("clean", args).run().await?;
        if is_as_git_leaves_it(&files, &self.caches.folders, &bin.metadata().at(&bin)?) {
            fs::rename(&bin, self.cached()).at(&bin)?;
        }
        Ok(())
    }

    /// Takes the cached files for this worktree alone, if there are any.
    pub(crate) async fn take_cached(&self, start: &CommitId) -> Option<PathBuf> {
        let taken = self.paths.meta_dir.join("warm");
        fs::rename(self.cached(), &taken).ok()?;
        if !self.converts_alike(&taken, start).await
            || !self.tracked_caches(start).await.is_ok_and(|it| it.is_empty())
        {
            folder::remove(taken).await.ok();
            return None;
        }
        Some(taken)
    }

    /// What an agent has left in such a folder could hide the next one's work from git.
    pub async fn tracked_caches(&self, commit: &CommitId) -> Result<Vec<String>, GitError> {
        let mut tracked = Vec::new();
        for folder in &self.caches.folders {
            let found =
                self.clone.plumbing().id_of(&format!("{}:{folder}", commit.as_str())).await?;
            tracked.extend(found.map(|_| folder.clone()));
        }
        Ok(tracked)
    }

    /// Line ends and filters decide a file's bytes, and git does not write it again when they change.
    async fn converts_alike(&self, cached: &Path, start: &CommitId) -> bool {
        let git = self.clone.git.with("GIT_INDEX_FILE", cached.join(INDEX));
        let args = ["--cached", "--quiet", start.as_str(), "--", ":(glob)**/.gitattributes"];
        fs::read_to_string(cached.join(SETTINGS)).is_ok_and(|it| it == self.settings_digest())
            && matches!(git.call("diff-index", args).answer().await, Ok(Some(_)))
    }

    fn settings_digest(&self) -> String {
        let Caches { folders, sources } = &self.caches;
        let settings = self.clone.settings.for_worktree([]) + &folders.join("\n") + sources;
        Revision::of(&settings).short().to_string()
    }

    /// For a worktree that was added with no checkout.
    pub(crate) async fn warm_up(&self, cached: PathBuf, start: &CommitId) -> Result<(), GitError> {
        let swap = || -> io::Result<()> {
            fs::rename(self.path().join(".git"), cached.join(FILES).join(".git"))?;
            fs::remove_dir(self.path())?;
            fs::rename(cached.join(FILES), self.path())?;
            fs::rename(cached.join(INDEX), self.paths.record.join(INDEX))
        };
        swap().at(&cached)?;
        let git =
            self.clone.plain.with("GIT_DIR", &self.paths.record).with("GIT_WORK_TREE", self.path());
        let git = Git { folder: self.path().into(), ..git };
        // Whatever the user's settings, a file's change time counts: no program can set that back.
        let git = git
            .setting("core.trustCtime", "true")
            .setting("core.checkStat", "default")
            .setting("core.ignoreStat", "false");
        git.call("reset", ["--hard", "--quiet", "--no-recurse-submodules", start.as_str()])
            .run()
            .await?;
        if !self.caches.folders.is_empty() {
            // What git does not ignore would be committed as the next agent's work.
            git.call("clean", ["-ffdq"]).run().await?;
        }
        Ok(folder::remove(cached.clone()).await.at(&cached)?)
    }

    fn cached(&self) -> PathBuf {
        cached_worktree_of(self.clone.path())
    }
}

/// Where the clone at `clone` keeps the last run's files.
pub fn cached_worktree_of(clone: &Path) -> PathBuf {
    clone.with_extension(EXTENSION)
}

/// Removes the cached worktree of every clone in the folder `clones`, other than those in `except`.
pub fn drop_cached_worktrees(clones: &Path, except: &[PathBuf]) {
    for cached in folder::entries(clones).filter(|it| it.extension() == Some(EXTENSION.as_ref())) {
        if except.iter().all(|clone| cached_worktree_of(clone) != cached) {
            folder::remove_now(&cached).ok();
        }
    }
}

/// Git passes over whatever is called `.git`, and sees no pipes, links between files or permissions.
fn is_as_git_leaves_it(folder: &Path, caches: &[String], new_folder: &fs::Metadata) -> bool {
    let is_cache = |entry: &DirEntry| caches.iter().any(|it| folder.join(it) == entry.path());
    WalkDir::new(folder).into_iter().filter_entry(|it| !is_cache(it)).all(|entry| {
        entry.is_ok_and(|it| {
            !it.file_name().eq_ignore_ascii_case(".git")
                && it.metadata().is_ok_and(|it| it.is_symlink() || is_plain(&it, new_folder))
        })
    })
}

#[cfg(unix)]
fn is_plain(entry: &fs::Metadata, new_folder: &fs::Metadata) -> bool {
    use std::os::unix::fs::MetadataExt;
    let [mode, usual] = [entry, new_folder].map(|it| it.mode() & 0o777);
    if entry.is_dir() {
        return mode == usual;
    }
    entry.is_file() && entry.nlink() == 1 && [usual, usual & 0o666].contains(&mode)
}

#[cfg(not(unix))]
fn is_plain(entry: &fs::Metadata, _new_folder: &fs::Metadata) -> bool {
    !entry.permissions().readonly()
}
