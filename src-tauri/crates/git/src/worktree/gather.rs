//! Finding all of an agent's work, wherever in git it has left it.

use std::fs;

use nightjar_files::read_within;
use nightjar_model::{branch::CommitId, text::clip};

use crate::{Git, GitError, Worktree};

/// What using a library leaves in its folder, though its own `.gitignore` may not say so.
const BUILD_PRODUCTS: &str =
    "__pycache__ *.pyc *.egg-info .pytest_cache node_modules /target /build *.o";
const MAX_HEAD_BYTES: u64 = 4096;

pub struct Gathered {
    pub tip: CommitId,
    /// Why some of the work is not staged, and so would be in no commit.
    pub left_out: Option<GitError>,
}

impl Worktree {
    /// Stages all that an agent left, on top of the branch, wherever it took `HEAD`.
    /// `claim` has been pushed, so the branch must still descend from it.
    pub async fn gather(&self, claim: &CommitId) -> Result<Gathered, GitError> {
        self.clone.restore_settings()?;
        let name = format!("refs/heads/{}", self.branch);
        // The agent is gone, so a lock that its git left is stale.
        let locks = ["index.lock", "HEAD.lock"].map(|lock| self.paths.record.join(lock));
        for lock in locks.into_iter().chain([self.clone.path().join(format!("{name}.lock"))]) {
            fs::remove_file(lock).ok();
        }
        let on_branch = self.clone.plumbing().id_of(&name).await?.map(CommitId::new);
        let head = read_within(&self.paths.record, "HEAD".as_ref(), MAX_HEAD_BYTES);
        let has_head_moved = !head.is_ok_and(|it| it == format!("ref: {name}\n").as_bytes());
        let mut at_head = None;
        if has_head_moved {
            at_head = self.git.call("rev-parse", ["--verify", "--quiet", "HEAD"]).answer().await?;
        }
        let mut tip = claim.clone();
        for commit in on_branch.clone().into_iter().chain(at_head.map(CommitId::new)) {
            if commit != tip && self.clone.is_ancestor(&tip, &commit).await? {
                tip = commit;
            }
        }
        if on_branch.as_ref() != Some(&tip) {
            self.clone.set_branch(&self.branch, Some(&tip)).await?;
        }
        if has_head_moved {
            self.git.call("symbolic-ref", ["HEAD", &name]).run().await?;
        }
        let unreadable = self.stage_all().await?;
        self.stage_changed_generated_files().await?;
        let nested = self.unstage_nested_work(&tip).await?.map(GitError::NestedWork);
        Ok(Gathered { left_out: unreadable.or(nested), tip })
    }

    /// Stages all that git can read. Of a folder that it cannot, git only warns.
    async fn stage_all(&self) -> Result<Option<GitError>, GitError> {
        let output = self.git.call("add", ["--all", "--ignore-errors"]).output().await?;
        let said = String::from_utf8_lossy(&output.stderr);
        let is_about_reading = |line: &&str| {
            line.contains("could not open directory")
                || (line.ends_with("Permission denied") && !line.contains("unable to access"))
        };
        match said.lines().find(is_about_reading) {
            Some(line) => Ok(Some(GitError::Unreadable(clip(line, 300)))),
            None if output.status.success() => Ok(None),
            None => Err(GitError::from_output("add", &output)),
        }
    }

    /// A commit holds only a pointer to a repository inside this one, and none of its files. Without an
    /// entry in `.gitmodules`, as for a clone that an agent has made to read, that pointer is of no use.
    async fn unstage_nested_work(&self, tip: &CommitId) -> Result<Option<String>, GitError> {
        let listing = self.git.call("ls-files", ["--stage", "-z"]).text().await?;
        let links = listing.split('\0').filter(|entry| entry.starts_with("160000 "));
        let mut found = None;
        for (_, path) in links.filter_map(|entry| entry.split_once('\t')) {
            let nested = Git { folder: self.path().join(path), ..self.git.clone() };
            let has_work = holds_work(&nested).await?;
            if has_work || !self.is_submodule(path).await? {
                self.git
                    .call("reset", ["--quiet", tip.as_str(), "--", &format!(":(literal){path}")])
                    .run()
                    .await?;
            }
            found = has_work.then(|| path.to_owned()).or(found);
        }
        Ok(found)
    }

    async fn is_submodule(&self, path: &str) -> Result<bool, GitError> {
        let args = ["--file=.gitmodules", "--fixed-value", "--get-regexp", r"\.path$", path];
        Ok(self.git.call("config", args).output().await?.status.success())
    }
}

async fn holds_work(nested: &Git) -> Result<bool, GitError> {
    if !nested.folder.join(".git").exists() {
        return Ok(fs::read_dir(&nested.folder).is_ok_and(|mut files| files.next().is_some()));
    }
    let products = BUILD_PRODUCTS.split(' ').flat_map(|pattern| ["--exclude", pattern]);
    for question in [
        nested.call("status", ["--porcelain", "--untracked-files=no"]),
        nested.call("ls-files", ["--others", "--exclude-standard"].into_iter().chain(products)),
        nested.call("rev-list", ["-1", "HEAD", "--not", "--remotes"]),
    ] {
        if !question.text().await?.is_empty() {
            return Ok(true);
        }
    }
    Ok(false)
}
