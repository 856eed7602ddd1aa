//! What commits have done to a folder, in the managed clone or in a person's own.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::Duration,
};

use nightjar_exec::Environment;
use nightjar_model::{Timestamp, branch::CommitId};

use crate::{
    Git, GitError, ManagedClone,
    plumbing::{Kept, Plumbing},
    unattended,
};

/// It changes no file, index or local branch.
pub struct CommitLog {
    git: Git,
    kept: Kept,
}

/// One commit's change to one file.
pub struct Touch {
    /// The ref by which the commit was found.
    pub source: String,
    pub at: Timestamp,
    pub subject: String,
    pub path: String,
    pub is_removal: bool,
}

impl ManagedClone {
    pub fn log(&self) -> CommitLog {
        CommitLog { git: self.git.clone(), kept: self.plumbing().kept.clone() }
    }
}

impl CommitLog {
    pub fn of(folder: &Path, environment: Environment) -> Result<Self, GitError> {
        Ok(Self { git: Git::new(unattended(environment), folder)?, kept: Kept::default() })
    }

    /// `which` is a flag of `rev-parse`, such as `--git-dir`.
    pub async fn folder(&self, which: &str) -> Result<PathBuf, GitError> {
        self.git.call("rev-parse", ["--path-format=absolute", which]).text().await.map(Into::into)
    }

    /// Git's common folder, and the top of the working tree unless the repository is bare.
    pub async fn folders(&self) -> Result<(PathBuf, Option<PathBuf>), GitError> {
        let args = ["--path-format=absolute", "--git-common-dir", "--show-toplevel"];
        // In a bare repository it fails, but only after it has printed the first.
        let output = self.git.call("rev-parse", args).output().await?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let mut folders = printed.lines().map(PathBuf::from);
        let common = folders.next().ok_or_else(|| GitError::from_output("rev-parse", &output))?;
        Ok((common, folders.next()))
    }

    pub async fn current_branch(&self) -> Result<Option<String>, GitError> {
        self.git.call("symbolic-ref", ["--quiet", "--short", "HEAD"]).answer().await
    }

    pub async fn has_commits(&self) -> Result<bool, GitError> {
        Ok(self.git.call("rev-parse", ["--quiet", "--verify", "HEAD"]).answer().await?.is_some())
    }

    /// Local and fetched ones, by their bare names.
    pub async fn branches(&self) -> Result<Vec<String>, GitError> {
        let listing = self
            .git
            .call("for-each-ref", ["--format=%(refname)", "refs/heads", "refs/remotes"])
            .text()
            .await?;
        Ok(listing.lines().map(branch_of).map(Into::into).collect())
    }

    /// Those that `origin` has now. A repository with no `origin` has none.
    pub async fn branches_of_origin(&self) -> Result<Vec<String>, GitError> {
        if self.git.call("config", ["--get", "remote.origin.url"]).answer().await?.is_none() {
            return Ok(Vec::new());
        }
        let listing = self.git.call("ls-remote", ["--heads", "origin"]);
        let listing = listing.within(Duration::from_secs(15)).text().await?;
        Ok(listing
            .lines()
            .filter_map(|line| Some(branch_of(line.split_once('\t')?.1).into()))
            .collect())
    }

    pub async fn fetch_from_origin(&self, branch: &str) -> Result<(), GitError> {
        let flags = "--quiet --no-tags --no-write-fetch-head --no-auto-gc --no-recurse-submodules";
        let refspec = format!("+refs/heads/{branch}:refs/remotes/origin/{branch}");
        let fetch = self.git.call("fetch", flags.split(' ').chain(["origin", &refspec]));
        fetch.within(Duration::from_secs(60)).text().await.map(drop)
    }

    /// The newest first.
    pub async fn touches(&self, revisions: &[&str], folder: &str) -> Result<Vec<Touch>, GitError> {
        let flags = "-z --source --ignore-missing --name-status --no-renames --no-show-signature --format=%x01%S%x00%ct%x00%s";
        let folder = format!(":(top,icase){folder}");
        let log = self
            .git
            .call("log", flags.split(' ').chain(revisions.iter().copied()).chain(["--", &folder]))
            .text()
            .await?;
        let mut touches = Vec::new();
        for commit in log.split('\u{1}') {
            let fields: Vec<_> = commit.split('\0').collect();
            let [source, at, subject, ref changes @ ..] = fields[..] else { continue };
            let at =
                at.parse().ok().and_then(|at| Timestamp::from_timestamp(at, 0)).unwrap_or_default();
            let touch = |[status, path]: &[&str; 2]| Touch {
                source: source.into(),
                at,
                subject: subject.into(),
                path: (*path).into(),
                is_removal: status.trim() == "D",
            };
            touches.extend(changes.as_chunks().0.iter().map(touch));
        }
        Ok(touches)
    }

    /// When each file that `folder` ever had was last committed. `None` if that removed it.
    pub async fn commit_dates(
        &self,
        revision: &str,
        folder: &str,
    ) -> Result<HashMap<String, Option<Timestamp>>, GitError> {
        let touches = self.touches(&[revision], folder).await?.into_iter().rev();
        Ok(touches.map(|it| (it.path, (!it.is_removal).then_some(it.at))).collect())
    }

    /// It does not if the clone has lost `earlier`.
    pub(crate) async fn descends_from(&self, commit: &CommitId, earlier: &CommitId) -> bool {
        let args = ["--is-ancestor", earlier.as_str(), commit.as_str()];
        self.git.call("merge-base", args).run().await.is_ok()
    }

    pub async fn subjects(&self, commit: &CommitId, count: usize) -> Result<String, GitError> {
        self.latest(&["--format=%h %s"], commit, count).await
    }

    /// The subjects of the latest commits that are no merges.
    pub async fn recent_subjects(
        &self,
        commit: &CommitId,
        count: usize,
    ) -> Result<String, GitError> {
        self.latest(&["--no-merges", "--format=%s"], commit, count).await
    }

    async fn latest(
        &self,
        flags: &[&str],
        commit: &CommitId,
        count: usize,
    ) -> Result<String, GitError> {
        let count = format!("-{count}");
        let args = [flags, &["--no-show-signature", &count, commit.as_str(), "--"]].concat();
        Ok(String::from_utf8_lossy(&self.plumbing().lasting("log", &args).await?).trim_end().into())
    }

    /// Each of `names`, which are ids or `<ref>:<path>`, unless it is missing or larger than `limit`.
    pub async fn files(
        &self,
        names: &[String],
        limit: u64,
    ) -> Result<Vec<Option<Vec<u8>>>, GitError> {
        let facts = self.plumbing().facts(names).await?.into_iter();
        let ids =
            facts.map(|it| it.filter(|it| it.kind == "blob" && it.size <= limit).map(|it| it.id));
        let ids = Vec::from_iter(ids);
        let wanted = Vec::from_iter(ids.iter().flatten());
        let mut contents = self.plumbing().contents(&wanted).await?.into_iter();
        Ok(ids.iter().map(|id| id.as_ref().and_then(|_| contents.next())).collect())
    }

    fn plumbing(&self) -> Plumbing<'_> {
        Plumbing { git: &self.git, kept: &self.kept }
    }
}

pub fn branch_of(reference: &str) -> &str {
    let fetched = || Some(reference.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    reference.strip_prefix("refs/heads/").or_else(fetched).unwrap_or(reference)
}
