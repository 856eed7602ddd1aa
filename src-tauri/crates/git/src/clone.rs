//! The bare clone that Nightjar keeps of each repository. Its local branches are Nightjar's own.

use std::{
    collections::{BTreeMap, HashMap},
    fs,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, PoisonError},
    time::Duration,
};

use nightjar_exec::Workspace;
use nightjar_files::{AtPath, Lock, folder, replace_file};
use nightjar_model::branch::{BranchName, CommitId};
use uuid::Uuid;
use walkdir::WalkDir;

use crate::{
    Git, GitError,
    plumbing::{Kept, Plumbing, lost},
    settings::{Reading, Settings},
    with_setting,
};

const REFS: &str = "--format=%(objectname)\t%(refname)";
const FALLBACK_NAME: &str = "Nightjar";
const FALLBACK_EMAIL: &str = "nightjar@localhost";
/// More than the commits of most runs.
const CLOSE_BEHIND: usize = 6;

#[derive(Clone)]
pub struct ManagedClone {
    /// Git with no repository chosen, from which each worktree's is made.
    pub(crate) plain: Git,
    pub(crate) git: Git,
    pub(crate) commit_timeout: Duration,
    path: PathBuf,
    pub settings: Settings,
    pub(crate) fallback_identity: Vec<(&'static str, &'static str)>,
    /// The trailer that each commit gets, if the user has asked for that.
    sign_off: Option<String>,
    kept: Kept,
}

/// What a worker keeps of its clones from one use to the next, so that it asks git less.
#[derive(Default)]
pub struct CloneCache(Mutex<HashMap<PathBuf, (Kept, Reading)>>);

impl CloneCache {
    fn all(&self) -> MutexGuard<'_, HashMap<PathBuf, (Kept, Reading)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Signing {
    AsConfigured,
    /// For commits that must not fail.
    Never,
}

impl ManagedClone {
    /// Opens the clone at `path`, making an empty one if there is none.
    pub async fn open(
        path: PathBuf,
        origin: &str,
        host: Arc<dyn Workspace>,
        commit_timeout: Duration,
        cache: &CloneCache,
    ) -> Result<Self, GitError> {
        let plain = Git::in_workspace(host, path.parent().unwrap_or(&path))?;
        let git = plain.with("GIT_DIR", &path);
        let (settings, fallback_identity, sign_off, kept) = Default::default();
        let mut clone =
            Self { plain, git, commit_timeout, path, settings, fallback_identity, sign_off, kept };
        let is_sound = clone.restore_settings()?;
        let (kept, earlier) = cache.all().get(&clone.path).filter(|_| is_sound).cloned().unzip();
        let mut reading = Reading::of(&clone.git, earlier).await?;
        if !is_sound || reading.settings.get("remote.origin.url") != Some(origin) {
            clone.set_up(origin).await?;
            reading = Reading::of(&clone.git, None).await?;
        }
        (clone.settings, clone.kept) = (reading.settings.clone(), kept.unwrap_or_default());
        cache.all().insert(clone.path.clone(), (clone.kept.clone(), reading));
        for (key, fallback) in [("user.name", FALLBACK_NAME), ("user.email", FALLBACK_EMAIL)] {
            if clone.settings.get(key).is_none_or(str::is_empty) {
                clone.fallback_identity.push((key, fallback));
                clone.plain.environment = with_setting(clone.plain.environment, key, fallback);
            }
        }
        clone.git = clone.plain.with("GIT_DIR", &clone.path);
        Ok(clone)
    }

    async fn set_up(&self, origin: &str) -> Result<(), GitError> {
        let _turn = self.turn().await?;
        self.clear_locks();
        self.git.call("init", ["--bare", "--quiet"]).run().await?;
        // Nightjar pushes by address. This makes an agent's own `git push` fail.
        self.git
            .call("config", ["remote.origin.pushurl", "nightjar-does-the-pushing"])
            .run()
            .await?;
        self.git.call("config", ["remote.origin.url", origin]).run().await?;
        let settings = self.path.join("config");
        let text = fs::read_to_string(&settings).at(&settings)?;
        Ok(replace_file(&self.path.with_extension("config"), &text)?)
    }

    /// Undoes what a program in a worktree has written to the clone's settings, where it could name
    /// a command for git to run. `false` if the clone has not been set up.
    pub fn restore_settings(&self) -> Result<bool, GitError> {
        let live = self.path.join("config");
        let own = self.path.with_extension("config");
        let Some(own) = fs::read_to_string(own).ok().filter(|_| self.path.join("HEAD").exists())
        else {
            return Ok(false);
        };
        if fs::read(&live).ok().as_deref() != Some(own.as_bytes()) {
            replace_file(&live, &own)?;
        }
        Ok(true)
    }

    /// Only for when no git of ours is at work in it, so that any lock is a dead one's.
    pub async fn clear_stale_locks(&self) -> Result<(), GitError> {
        self.turn().await.map(|_turn| self.clear_locks())
    }

    fn clear_locks(&self) {
        let is_content = |path: &Path| {
            path.parent() == Some(&self.path.join("objects"))
                && path.is_dir()
                && !path.ends_with("info")
        };
        let files = WalkDir::new(&self.path).into_iter().filter_entry(|it| !is_content(it.path()));
        for lock in
            files.flatten().filter(|it| it.path().extension().is_some_and(|it| it == "lock"))
        {
            fs::remove_file(lock.path()).ok();
        }
    }

    /// Fetches and worktree changes go one at a time, between processes too.
    pub(crate) async fn turn(&self) -> Result<Lock, GitError> {
        Ok(Lock::wait_for(&self.path.with_extension("lock")).await?)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn plumbing(&self) -> Plumbing<'_> {
        Plumbing { git: &self.git, kept: &self.kept }
    }

    /// It is another after each change to the clone's copy of the remote's refs, by whichever process.
    pub(crate) fn version_of_remote_refs(&self) -> String {
        fs::read_to_string(self.path.with_extension("version"))
            .unwrap_or_else(|_| Uuid::new_v4().to_string())
    }

    /// Makes `change` to those refs. The caller has the turn. No version holds meanwhile, even after a crash.
    pub(crate) async fn changing_remote_refs<T>(&self, change: impl Future<Output = T>) -> T {
        let file = self.path.with_extension("version");
        fs::remove_file(&file).ok();
        let outcome = change.await;
        fs::write(&file, Uuid::new_v4().to_string()).ok();
        outcome
    }

    /// `Name <address>`.
    async fn author(&self) -> Result<String, GitError> {
        let with_date = self.git.call("var", ["GIT_AUTHOR_IDENT"]).text().await?;
        Ok(with_date.split_inclusive('>').next().unwrap_or_default().to_owned())
    }

    /// From now on, every commit that it makes has the author's `Signed-off-by`.
    pub async fn sign_off_commits(&mut self) -> Result<(), GitError> {
        self.sign_off = Some(format!("Signed-off-by: {}", self.author().await?));
        Ok(())
    }

    /// `message` with that trailer, if commits are to have it.
    pub fn signed_off(&self, message: &str) -> String {
        let is_trailer =
            |line: &str| line.split_once(": ").is_some_and(|(name, _)| !name.contains(' '));
        match self.sign_off.as_ref().filter(|trailer| message.lines().all(|line| line != *trailer))
        {
            Some(trailer) => {
                let message = message.trim_end();
                let has_trailers = message
                    .rsplit_once("\n\n")
                    .is_some_and(|(_, last)| last.lines().all(is_trailer));
                format!("{message}{}{trailer}\n", if has_trailers { "\n" } else { "\n\n" })
            }
            None => message.to_owned(),
        }
    }

    /// Says so if commits will not carry the user's own identity.
    pub async fn identity_notice(&self) -> Result<Option<String>, GitError> {
        if self.fallback_identity.is_empty() {
            return Ok(None);
        }
        let author = self.author().await?;
        let is_fallback =
            self.fallback_identity.iter().any(|(_, fallback)| author.contains(fallback));
        Ok(is_fallback.then(|| format!("Commits are by {author}. To make them yours, set git's global user.name and user.email")))
    }

    pub async fn local_branches(&self) -> Result<BTreeMap<BranchName, CommitId>, GitError> {
        let listing = self.git.call("for-each-ref", [REFS, "refs/heads/"]).text().await?;
        Ok(branches_in(&listing, "refs/heads/"))
    }

    /// The clone's copy of the remote's branches and claims, as `branches_in` reads it.
    pub(crate) async fn remote_refs(&self) -> Result<String, GitError> {
        let version = self.version_of_remote_refs();
        let listing =
            self.plumbing().remembered(version, "for-each-ref", &[REFS, "refs/remotes/"]).await?;
        Ok(String::from_utf8_lossy(&listing).into_owned())
    }

    pub async fn tip(&self, branch: &BranchName) -> Result<CommitId, GitError> {
        let name = format!("refs/heads/{branch}");
        self.plumbing().id_of(&name).await?.map(CommitId::new).ok_or_else(|| lost(&name))
    }

    /// Points `branch` at `commit`, or with `None` deletes it.
    pub async fn set_branch(
        &self,
        branch: &BranchName,
        commit: Option<&CommitId>,
    ) -> Result<(), GitError> {
        self.plumbing().set_refs(&[(&format!("refs/heads/{branch}"), commit)]).await
    }

    /// A commit that this clone does not have is nobody's ancestor.
    pub async fn is_ancestor(&self, older: &CommitId, newer: &CommitId) -> Result<bool, GitError> {
        let is_here = self.plumbing().id_of(older.as_str()).await?.is_some();
        let ask = self.git.call("merge-base", ["--is-ancestor", older.as_str(), newer.as_str()]);
        Ok(is_here && (self.is_close_behind(older, newer).await? || ask.answer().await?.is_some()))
    }

    /// Whether `older` is `newer`, or among its last few first parents. That is the usual case, and
    /// takes no start of git to see.
    pub(crate) async fn is_close_behind(
        &self,
        older: &CommitId,
        newer: &CommitId,
    ) -> Result<bool, GitError> {
        let mut next = Some(newer.clone());
        for _ in 0..CLOSE_BEHIND {
            let Some(commit) = next.take_if(|it| it != older) else { break };
            let parents = self.plumbing().object(commit.as_str()).await?.map(|it| it.parents());
            next = parents.into_iter().flatten().next();
        }
        Ok(next.as_ref() == Some(older))
    }

    /// Commits on top of `parent`, with each path given its text or with `None` removed. It runs no
    /// hook, and moves no branch.
    pub async fn commit_edits(
        &self,
        parent: &CommitId,
        files: &[(&str, Option<&str>)],
        message: &str,
        signing: Signing,
    ) -> Result<CommitId, GitError> {
        let edits = self.write_texts(files).await?;
        let tree =
            self.plumbing().edited_tree(&format!("{}^{{tree}}", parent.as_str()), &edits).await?;
        self.commit_tree(&tree, &[parent], message, signing).await
    }

    /// Returns each path with the id of its text.
    pub(crate) async fn write_texts<'a>(
        &self,
        files: &[(&'a str, Option<&str>)],
    ) -> Result<Vec<(&'a str, Option<String>)>, GitError> {
        let mut written = Vec::new();
        for (path, text) in files {
            written.push(match text {
                Some(text) => (*path, Some(self.write_blob(text.as_bytes()).await?)),
                None => (*path, None),
            });
        }
        Ok(written)
    }

    /// Merges `theirs` into `branch`, with no worktree.
    pub async fn merge_into(
        &self,
        branch: &BranchName,
        theirs: &CommitId,
        message: &str,
    ) -> Result<(), GitError> {
        let ours = self.tip(branch).await?;
        let merge = self.git.call("merge-tree", ["--write-tree", ours.as_str(), theirs.as_str()]);
        // Git before 2.38 cannot do this, which comes to the same as a conflict.
        let tree = merge.text().await.map_err(|_| GitError::Diverged(branch.clone()))?;
        let commit =
            self.commit_tree(&tree, &[&ours, theirs], message, Signing::AsConfigured).await?;
        self.set_branch(branch, Some(&commit)).await
    }

    /// Whether git itself may have a hook to run: by the user's settings, or from their template.
    pub fn has_hooks(&self) -> bool {
        self.settings.get("core.hookspath").is_some()
            || self.settings.names_hooks()
            || self.own_hooks().is_some()
    }

    /// The folder of those from the user's template, if there are any and they count.
    pub fn own_hooks(&self) -> Option<PathBuf> {
        let is_hook = |file: PathBuf| file.extension().is_none_or(|it| it != "sample");
        let hooks = self.path.join("hooks");
        let count = self.settings.get("core.hookspath").is_none();
        (count && folder::entries(&hooks).any(is_hook)).then_some(hooks)
    }

    pub fn signs(&self) -> bool {
        self.settings.is_on("commit.gpgsign")
    }

    /// Makes a commit without running hooks. It moves no branch.
    pub async fn commit_tree(
        &self,
        tree: &str,
        parents: &[&CommitId],
        message: &str,
        signing: Signing,
    ) -> Result<CommitId, GitError> {
        let signs = signing == Signing::AsConfigured && self.signs();
        let mut args = vec![tree, if signs { "--gpg-sign" } else { "--no-gpg-sign" }];
        args.extend(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        let message = format!("{}\n", self.signed_off(message).trim_end());
        let call = self.git.call("commit-tree", args).input(message.as_bytes());
        call.within(self.commit_timeout).text().await.map(CommitId::new)
    }
}

/// Reads lines of `<commit>\t<prefix><branch>`.
pub(crate) fn branches_in(listing: &str, prefix: &str) -> BTreeMap<BranchName, CommitId> {
    let read = |line: &str| {
        let (commit, name) = line.split_once('\t')?;
        Some((BranchName::existing(name.strip_prefix(prefix)?), CommitId::new(commit)))
    };
    listing.lines().filter_map(read).collect()
}
