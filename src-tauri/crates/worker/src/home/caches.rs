//! What a repository's runs keep for the next: the downloads of package managers, and the last
//! worktree. Nothing outside the sandbox runs any of it.

use std::{
    fs,
    path::{Path, PathBuf},
};

use nightjar_files::{AtPath, Lock, PathError, folder};
use nightjar_model::{config::Config, ids::RepoName};
use tempfile::TempDir;

use super::{Home, disk};

/// Begins the name of a folder that goes as soon as no run can be using it.
const LEFTOVER: &str = "leftover-";

pub(crate) struct Caches {
    folder: PathBuf,
    last_worktree: PathBuf,
}

impl Caches {
    pub(crate) fn of(home: &Home, repo: &RepoName) -> Self {
        Self::at(home.caches().join(repo.as_str()), &home.clone_of(repo))
    }

    pub(crate) fn at(folder: PathBuf, clone: &Path) -> Self {
        Self { folder, last_worktree: nightjar_git::cached_worktree_of(clone) }
    }

    pub(crate) fn packages(&self) -> PathBuf {
        self.folder.join("packages")
    }

    /// The agents' conversations. Clearing leaves them, because a review round resumes one.
    pub(crate) fn agents(&self) -> PathBuf {
        self.folder.join("agents")
    }

    /// Keeps them from being cleared while the lock lasts.
    pub(crate) async fn hold(&self) -> Result<Lock, PathError> {
        fs::create_dir_all(&self.folder).at(&self.folder)?;
        Lock::wait_to_share(&self.in_use_lock()).await
    }

    /// Ends when no other run is finding out what the base needs.
    pub(crate) async fn wait_for_turn(&self) -> Result<Lock, PathError> {
        Lock::wait_for(&self.folder.join("base.lock")).await
    }

    /// An empty folder, which `replace_packages` can put in the place of `packages`.
    pub(crate) fn new_packages(&self) -> Result<TempDir, PathError> {
        TempDir::with_prefix_in(LEFTOVER, &self.folder).at(&self.folder)
    }

    /// The old ones stay for now, since another run's command may be using them.
    pub(crate) fn replace_packages(&self, new: TempDir) -> Result<(), PathError> {
        let packages = self.packages();
        let old = self.new_packages()?.keep().join("packages");
        fs::rename(&packages, old).and_then(|()| fs::rename(new.keep(), &packages)).at(&packages)
    }

    pub(crate) async fn bytes(&self) -> u64 {
        folder::size_of(self.packages()).await + folder::size_of(self.last_worktree.clone()).await
    }

    /// Returns whether they could be cleared, which is only while no run uses them.
    pub(crate) async fn clear(&self) -> Result<bool, PathError> {
        self.trim_to(0).await
    }

    /// Removes what is left over, and then the packages and the last worktree for as long as they
    /// take more than `limit` bytes. Returns `false` if a run uses them.
    pub(crate) async fn trim_to(&self, limit: u64) -> Result<bool, PathError> {
        fs::create_dir_all(&self.folder).at(&self.folder)?;
        let Some(_alone) = Lock::try_take(&self.in_use_lock())? else { return Ok(false) };
        let is_leftover = |it: &PathBuf| {
            it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(LEFTOVER))
        };
        for leftover in folder::entries(&self.folder).filter(is_leftover) {
            folder::remove(leftover.clone()).await.at(&leftover)?;
        }
        // The packages go last, because only a registry can give them again.
        for part in
            [self.last_worktree.clone(), self.packages()].into_iter().filter(|it| it.exists())
        {
            if limit > 0 && self.bytes().await <= limit {
                break;
            }
            folder::remove(part.clone()).await.at(&part)?;
        }
        Ok(true)
    }

    fn in_use_lock(&self) -> PathBuf {
        self.folder.join("in-use.lock")
    }
}

/// Removes those of repositories that have left the workspace, and on a low disk everyone's.
pub(crate) async fn drop_unwanted(home: &Home, config: &Config) {
    let is_low =
        disk::free_bytes(home).is_some_and(|free| free < config.worker.min_free_disk_mb.bytes());
    let wanted: Vec<_> = config.repos.iter().filter(|_| !is_low).map(|repo| &repo.name).collect();
    let clones: Vec<_> = wanted.iter().map(|name| home.clone_of(name)).collect();
    nightjar_git::drop_cached_worktrees(&home.clones(), &clones);
    let names = folder::entries(&home.caches())
        .filter_map(|it| RepoName::try_from(it.file_name()?.to_str()?.to_owned()).ok());
    for name in names.filter(|name| !wanted.contains(&name)) {
        let caches = Caches::of(home, &name);
        // Its `agents` has a copy of a login.
        if caches.clear().await.unwrap_or(false) && config.repo(&name).is_none() {
            folder::remove(caches.folder).await.ok();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn they_are_trimmed_to_their_limit_but_never_under_a_run() {
        let root = tempfile::tempdir().unwrap();
        let caches = Caches::at(root.path().join("app"), &root.path().join("app.git"));
        for folder in [caches.packages(), caches.agents(), caches.last_worktree.clone()] {
            fs::create_dir_all(&folder).unwrap();
            fs::write(folder.join("file"), [0; 100]).unwrap();
        }
        let new = caches.new_packages().unwrap();
        fs::write(new.path().join("file"), [0; 10]).unwrap();
        caches.replace_packages(new).unwrap();

        let run = caches.hold().await.unwrap();
        assert!(!caches.clear().await.unwrap());
        drop(run);
        for (limit, left) in [(110, 110), (109, 10), (0, 0)] {
            assert!(caches.trim_to(limit).await.unwrap());
            assert_eq!((caches.bytes().await, folder::bytes_in(root.path())), (left, left + 100));
        }
    }
}
