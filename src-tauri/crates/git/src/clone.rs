//! The bare clone that Nightjar keeps of each repository. Its local branches are Nightjar's own.

use std::{
    collections::BTreeMap,
    fs,
    path::{Path, PathBuf},
    sync::Arc,
    time::Duration,
};

use nightjar_exec::Workspace;
use nightjar_files::{AtPath, Lock, folder, replace_file};
use nightjar_model::branch::{BranchName, CommitId};
use walkdir::WalkDir;

use crate::{Git, GitError, settings::Settings, with_setting};

const FALLBACK_NAME: &str = "Nightjar";
const FALLBACK_EMAIL: &str = "nightjar@localhost";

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
    ) -> Result<Self, GitError> {
        let plain = Git::in_workspace(host, path.parent().unwrap_or(&path))?;
        let git = plain.with("GIT_DIR", &path);
        let (settings, fallback_identity) = Default::default();
        let mut clone =
            Self { plain, git, commit_timeout, path, settings, fallback_identity, sign_off: None };
        let is_sound = clone.restore_settings()?;
        clone.settings = Settings::read(&clone.git).await?;
        if !is_sound || clone.settings.get("remote.origin.url") != Some(origin) {
            clone.set_up(origin).await?;
            clone.settings = Settings::read(&clone.git).await?;
        }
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
        self.refs_below("refs/heads/").await
    }

    pub(crate) async fn refs_below(
        &self,
        prefix: &str,
    ) -> Result<BTreeMap<BranchName, CommitId>, GitError> {
        let listing = self
            .git
            .call("for-each-ref", ["--format=%(objectname)\t%(refname)", prefix])
            .text()
            .await?;
        Ok(branches_in(&listing, prefix))
    }

    pub async fn tip(&self, branch: &BranchName) -> Result<CommitId, GitError> {
        self.git
            .call("rev-parse", ["--verify", &format!("refs/heads/{branch}")])
            .text()
            .await
            .map(CommitId::new)
    }

    /// Points `branch` at `commit`, or with `None` deletes it.
    pub async fn set_branch(
        &self,
        branch: &BranchName,
        commit: Option<&CommitId>,
    ) -> Result<(), GitError> {
        let name = format!("refs/heads/{branch}");
        let args = commit.map_or(["-d", &name], |commit| [&name, commit.as_str()]);
        self.git.call("update-ref", args).run().await
    }

    /// A commit that this clone does not have is nobody's ancestor.
    pub async fn is_ancestor(&self, older: &CommitId, newer: &CommitId) -> Result<bool, GitError> {
        let is_here = self.git.call("cat-file", ["-e", older.as_str()]).answer().await?.is_some();
        let ask = self.git.call("merge-base", ["--is-ancestor", older.as_str(), newer.as_str()]);
        Ok(is_here && (older == newer || ask.answer().await?.is_some()))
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

    pub(crate) fn signs(&self) -> bool {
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
