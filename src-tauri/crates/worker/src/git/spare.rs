//! A finished run's files, kept for the next, so that only those that differ are written again.
//!
//! Nothing of an agent's may reach the next run. So git compares the files with an index from before
//! any agent came, and all that this does not list is removed. Ignored files go too, unless the user has
//! named them as caches: they can hold anything, and many stop working when their folder is renamed.
//! A cache stays with the files that it was built from, so that their times tell what to build again.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use nightjar_model::{branch::CommitId, config::Repo, ticket::Revision};
use walkdir::{DirEntry, WalkDir};

use super::{Git, GitError, Worktree, litter::pattern_of};
use crate::{Home, disk, error::AtPath};

const FILES: &str = "files";
const INDEX: &str = "index";
/// A digest of the git settings and the caches that the files were written under.
const SETTINGS: &str = "settings";
const EXTENSION: &str = "spare";

/// The ignored folders that a worktree may hand on to the next.
#[derive(Default)]
pub(crate) struct Caches {
    pub folders: Vec<String>,
    /// Stands for the code and the secrets that can get into them. A secret that Nightjar no longer
    /// knows would pass its check of a change.
    pub sources: String,
}

impl Worktree {
    /// Call before anything but git has run in it.
    pub(super) fn note_pristine(&self) -> Result<(), GitError> {
        // `git clean` does not look into a submodule.
        if self.path().join(".gitmodules").exists() {
            return Ok(());
        }
        let (index, copy) = (self.places.record.join(INDEX), self.places.kit.join(INDEX));
        let keep = || {
            fs::write(self.places.kit.join(SETTINGS), self.settings_digest())?;
            fs::copy(&index, &copy)?;
            // By this time git tells which files may have changed within the second that it saw them.
            fs::File::options().write(true).open(&copy)?.set_modified(index.metadata()?.modified()?)
        };
        Ok(keep().at(&copy)?)
    }

    /// Like `remove`, for a worktree whose work is committed and has been checked for secrets.
    pub(crate) async fn retire(&self) -> Result<(), GitError> {
        if self.places.kit.join(INDEX).exists()
            && !self.spare().exists()
            && !self.path().is_symlink()
        {
            // What could not be kept is simply removed.
            self.keep_as_spare().await.ok();
        }
        self.remove().await
    }

    async fn keep_as_spare(&self) -> Result<(), GitError> {
        let (kit, bin) = (&self.places.kit, self.places.kit.join("spare"));
        let (files, index) = (bin.join(FILES), bin.join(INDEX));
        let gather = || {
            fs::create_dir(&bin)?;
            fs::rename(kit.join(INDEX), &index)?;
            fs::rename(kit.join(SETTINGS), bin.join(SETTINGS))?;
            fs::rename(self.path(), &files)?;
            fs::remove_file(files.join(".git"))
        };
        gather().at(&bin)?;
        let git = self.clone.git.with("GIT_WORK_TREE", &files).with("GIT_INDEX_FILE", index);
        let spared = self.caches.folders.iter().map(|it| format!("--exclude={}/", pattern_of(it)));
        let args = ["-ffdxq".into()].into_iter().chain(spared);
        Git { folder: files.clone(), ..git }.call("clean", args).run().await?;
        if is_as_git_leaves_it(&files, &self.caches.folders, &bin.metadata().at(&bin)?) {
            fs::rename(&bin, self.spare()).at(&bin)?;
        }
        Ok(())
    }

    /// Takes the spare files for this worktree alone, if there are any.
    pub(super) async fn take_spare(&self, start: &CommitId) -> Option<PathBuf> {
        let taken = self.places.kit.join("warm");
        fs::rename(self.spare(), &taken).ok()?;
        if !self.converts_alike(&taken, start).await
            || !self.tracked_caches(start).await.is_ok_and(|it| it.is_empty())
        {
            disk::remove(taken).await.ok();
            return None;
        }
        Some(taken)
    }

    /// What an agent has left in such a folder could hide the next one's work from git.
    pub(crate) async fn tracked_caches(&self, commit: &CommitId) -> Result<Vec<String>, GitError> {
        let mut tracked = Vec::new();
        for folder in &self.caches.folders {
            let args = ["--verify", "--quiet", &format!("{}:{folder}", commit.as_str())];
            let found = self.clone.git.call("rev-parse", args).answer().await?;
            tracked.extend(found.map(|_| folder.clone()));
        }
        Ok(tracked)
    }

    /// Line ends and filters decide a file's bytes, and git does not write it again when they change.
    async fn converts_alike(&self, spare: &Path, start: &CommitId) -> bool {
        let git = self.clone.git.with("GIT_INDEX_FILE", spare.join(INDEX));
        let args = ["--cached", "--quiet", start.as_str(), "--", ":(glob)**/.gitattributes"];
        fs::read_to_string(spare.join(SETTINGS)).is_ok_and(|it| it == self.settings_digest())
            && matches!(git.call("diff-index", args).answer().await, Ok(Some(_)))
    }

    fn settings_digest(&self) -> String {
        let Caches { folders, sources } = &self.caches;
        let settings = self.clone.settings.for_worktree([]) + &folders.join("\n") + sources;
        Revision::of(&settings).short().to_string()
    }

    /// For a worktree that was added with no checkout.
    pub(super) async fn warm_up(&self, spare: PathBuf, start: &CommitId) -> Result<(), GitError> {
        let swap = || -> io::Result<()> {
            fs::rename(self.path().join(".git"), spare.join(FILES).join(".git"))?;
            fs::remove_dir(self.path())?;
            fs::rename(spare.join(FILES), self.path())?;
            fs::rename(spare.join(INDEX), self.places.record.join(INDEX))
        };
        swap().at(&spare)?;
        let git = self
            .clone
            .plain
            .with("GIT_DIR", &self.places.record)
            .with("GIT_WORK_TREE", self.path());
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
        Ok(disk::remove(spare.clone()).await.at(&spare)?)
    }

    fn spare(&self) -> PathBuf {
        self.clone.path().with_extension(EXTENSION)
    }
}

/// Removes the spare files of every repository but `except`.
pub(crate) fn drop_spares(home: &Home, except: &[Repo]) {
    let entries = fs::read_dir(home.clones()).into_iter().flatten().flatten();
    for spare in entries.map(|it| it.path()).filter(|it| it.extension() == Some(EXTENSION.as_ref()))
    {
        if except.iter().all(|repo| home.clone_of(&repo.name).with_extension(EXTENSION) != spare) {
            disk::remove_now(&spare).ok();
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
