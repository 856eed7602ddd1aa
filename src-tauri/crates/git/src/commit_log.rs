//! What commits have done to a folder, in the managed clone or in a person's own.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    time::Duration,
};

use nightjar_exec::Environment;
use nightjar_model::Timestamp;

use crate::{Git, GitError, ManagedClone, unattended};

/// It changes no file, index or local branch.
pub struct CommitLog(Git);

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
        CommitLog(self.git.clone())
    }
}

impl CommitLog {
    pub fn of(folder: &Path, environment: Environment) -> Result<Self, GitError> {
        Git::new(unattended(environment), folder).map(Self)
    }

    /// `which` is a flag of `rev-parse`, such as `--git-common-dir`.
    pub async fn folder(&self, which: &str) -> Result<PathBuf, GitError> {
        self.0.call("rev-parse", ["--path-format=absolute", which]).text().await.map(Into::into)
    }

    pub async fn current_branch(&self) -> Result<Option<String>, GitError> {
        self.0.call("symbolic-ref", ["--quiet", "--short", "HEAD"]).answer().await
    }

    pub async fn has_commits(&self) -> Result<bool, GitError> {
        Ok(self.0.call("rev-parse", ["--quiet", "--verify", "HEAD"]).answer().await?.is_some())
    }

    /// Local and fetched ones, by their bare names.
    pub async fn branches(&self) -> Result<Vec<String>, GitError> {
        let listing = self
            .0
            .call("for-each-ref", ["--format=%(refname)", "refs/heads", "refs/remotes"])
            .text()
            .await?;
        Ok(listing.lines().map(branch_of).map(Into::into).collect())
    }

    /// Those that `origin` has now. A repository with no `origin` has none.
    pub async fn branches_of_origin(&self) -> Result<Vec<String>, GitError> {
        if self.0.call("config", ["--get", "remote.origin.url"]).answer().await?.is_none() {
            return Ok(Vec::new());
        }
        let listing = self.0.call("ls-remote", ["--heads", "origin"]);
        let listing = listing.within(Duration::from_secs(15)).text().await?;
        Ok(listing
            .lines()
            .filter_map(|line| Some(branch_of(line.split_once('\t')?.1).into()))
            .collect())
    }

    pub async fn fetch_from_origin(&self, branch: &str) -> Result<(), GitError> {
        let flags = "--quiet --no-tags --no-write-fetch-head --no-auto-gc --no-recurse-submodules";
        let refspec = format!("+refs/heads/{branch}:refs/remotes/origin/{branch}");
        let fetch = self.0.call("fetch", flags.split(' ').chain(["origin", &refspec]));
        fetch.within(Duration::from_secs(60)).text().await.map(drop)
    }

    /// The newest first.
    pub async fn touches(&self, revisions: &[&str], folder: &str) -> Result<Vec<Touch>, GitError> {
        let flags = "-z --source --ignore-missing --name-status --no-renames --no-show-signature --format=%x01%S%x00%ct%x00%s";
        let folder = format!(":(top,icase){folder}");
        let log = self
            .0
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

    pub async fn subjects(&self, revision: &str, count: usize) -> Result<String, GitError> {
        self.0
            .call(
                "log",
                ["--no-show-signature", "--format=%h %s", &format!("-{count}"), revision, "--"],
            )
            .text()
            .await
    }

    /// The subjects of the latest commits that are no merges.
    pub async fn recent_subjects(&self, revision: &str, count: usize) -> Result<String, GitError> {
        let args = [
            "--no-show-signature",
            "--no-merges",
            "--format=%s",
            &format!("-{count}"),
            revision,
            "--",
        ];
        self.0.call("log", args).text().await
    }

    /// Each of `names`, which are ids or `<ref>:<path>`, unless it is missing or larger than `limit`.
    pub async fn files(
        &self,
        names: &[String],
        limit: u64,
    ) -> Result<Vec<Option<Vec<u8>>>, GitError> {
        if names.is_empty() {
            return Ok(Vec::new());
        }
        let facts = self
            .0
            .call("cat-file", ["--batch-check"])
            .input(names.join("\n").as_bytes())
            .text()
            .await?;
        let blobs: Vec<_> = facts
            .lines()
            .map(|line| {
                line.split_once(" blob ").and_then(|(id, size)| {
                    Some((id, size.parse().ok().filter(|size| *size <= limit)?))
                })
            })
            .collect();
        let mut contents = self.0.blobs(blobs.iter().flatten().copied()).await?.into_iter();
        Ok(blobs.iter().map(|blob| blob.and_then(|_| contents.next())).collect())
    }
}

pub fn branch_of(reference: &str) -> &str {
    let fetched = || Some(reference.strip_prefix("refs/remotes/")?.split_once('/')?.1);
    reference.strip_prefix("refs/heads/").or_else(fetched).unwrap_or(reference)
}
